"""What a whole corpus is about: frequencies, co-occurrence and trends of its phrases."""
