"""Scores under the verdicts that people and models give on the errors of a run."""
