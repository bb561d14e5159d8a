"""Classifiers and taggers that are trained on the labels, and saved for reuse."""
