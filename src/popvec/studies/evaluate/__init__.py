"""Scoring a model on people's ratings and on analogies."""
