"""Looking words up in a corpus."""
