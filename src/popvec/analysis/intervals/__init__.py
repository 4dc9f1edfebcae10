"""Similarities with intervals."""
