"""The popvec command."""
