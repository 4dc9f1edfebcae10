"""Documents on a scale between two lists of words."""
