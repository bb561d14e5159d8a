"""What systems are asked for: keyphrases, keyphrases with their themes, or class labels."""
