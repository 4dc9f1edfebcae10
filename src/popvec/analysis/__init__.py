"""Models and text into findings."""
