"""Scoring models against gold sets."""
