"""Rows of counts into vectors."""
