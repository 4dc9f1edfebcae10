"""What a corpus is about: its documents in themes."""
