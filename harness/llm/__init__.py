"""Cached, retried, costed calls to language models."""
