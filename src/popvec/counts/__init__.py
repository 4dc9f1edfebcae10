"""Token ids into sparse integer rows that add."""
