"""Searching documents by their words and their meaning."""
