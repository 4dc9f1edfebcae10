"""Formats that are parsed whole into paragraphs. Helper processes import these, so they stay clear of NumPy."""
