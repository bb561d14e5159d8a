"""Searching for a better system on development data, and proving it on the test split."""
