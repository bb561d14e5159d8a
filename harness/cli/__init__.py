"""The command line: one small file per command, each a thin skin over the Python API."""
