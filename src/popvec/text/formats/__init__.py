"""A reader for each format of text, and one reader of tables."""
