"""Vectors into answers."""
