"""A small corpus on top of other vectors."""
