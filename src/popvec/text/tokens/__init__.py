"""Text into tokens: normalising, tokenisers, phrases and word lists."""
