"""The uses of words as vectors, and what is made from those: clusters, transforms and extended models."""
