"""Applying one system to a corpus of any size."""
