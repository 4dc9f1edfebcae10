"""A text that has been read: its tokens, its fields, its groups and periods, and the places and passages of words."""
