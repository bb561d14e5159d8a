"""Analyses of a run's errors, by cause, theme, label and slice, and of a corpus's phrases."""
