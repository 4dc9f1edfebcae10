"""Models and vectors into files and back."""
