"""What each command prints in the terminal."""
