"""A corpus with its fields, for the analyses that go back to the text."""
