"""Phrases and words: normal forms, stems, spelling, tags and candidates."""
