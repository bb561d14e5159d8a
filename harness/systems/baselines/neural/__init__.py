"""Rankers on a transformer. PyTorch is imported only when a ranking is not in the cache."""
