"""The batch APIs of providers, each behind `BatchBackend`."""
