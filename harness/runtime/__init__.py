"""Plumbing that knows nothing about keyphrases."""
