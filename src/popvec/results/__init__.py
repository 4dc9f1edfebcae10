"""What studies return, and how it becomes a table, a file or a plot."""
