"""Alignment of predictions with gold, and the metrics and statistics over it."""
