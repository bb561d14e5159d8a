"""The public functions. Each command is one of these and a way to print its result."""
