"""A word's neighbours as a tree."""
