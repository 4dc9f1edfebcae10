"""The model, and the jobs that make one: build, update, merge and refit."""
