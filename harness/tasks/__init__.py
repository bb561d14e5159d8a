"""What systems are asked for: keyphrases, or class labels."""
