"""A folder for each analysis: its method, the type of its rows, and its plot."""
