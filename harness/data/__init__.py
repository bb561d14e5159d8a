"""Posts, predictions and schemas, and reading them from files."""
