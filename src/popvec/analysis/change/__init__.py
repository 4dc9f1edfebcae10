"""Words whose use differs between groups, or changes over time."""
