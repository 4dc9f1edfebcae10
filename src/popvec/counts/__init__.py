"""Turning token ids into sparse rows of integer counts, which can be added and subtracted."""
