"""Words scored between two groups of words."""
