"""What a study compares, and what it may count as evidence: chosen once, and the same for every study."""
