"""Searching a corpus, and scoring the search."""
