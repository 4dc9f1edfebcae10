"""A word's senses, found by clustering its uses."""
