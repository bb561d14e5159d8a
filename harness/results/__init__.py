"""The results of a run: scores, tables, the run folder, and comparisons between runs."""
