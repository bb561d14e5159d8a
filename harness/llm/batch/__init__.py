"""Calls sent through a provider's discounted batch API."""
