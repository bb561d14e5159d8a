"""Reading a reply that gives each of its phrases a theme."""
