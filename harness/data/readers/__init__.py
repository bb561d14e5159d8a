"""Each file format has a reader, which yields plain records with their place in the file."""
