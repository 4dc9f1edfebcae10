"""Embedding regression."""
