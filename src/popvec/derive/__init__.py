"""Turning rows of counts into vectors: weighting, SVD and subwords."""
