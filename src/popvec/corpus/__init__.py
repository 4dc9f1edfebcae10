"""A text that has been read: its tokens, fields, units, repeats and passages, and the vectors that studies share."""
