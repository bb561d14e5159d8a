"""Files, errors, progress and parallel work. Nothing here knows about keyphrases."""
