"""Words that groups use differently, and words whose use moves with time."""
