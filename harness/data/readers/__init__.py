"""One reader per file format. Each yields plain records with their place in the file."""
