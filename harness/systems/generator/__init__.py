"""A sequence-to-sequence model that writes keyphrases, and the labels that it learns from."""
