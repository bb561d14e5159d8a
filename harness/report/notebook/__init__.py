"""What a run and the insights of a corpus show in a notebook."""
