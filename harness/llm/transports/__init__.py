"""The ways a request reaches a model. Nothing here retries or caches."""
