"""The words and phrases that one group uses more than the others do."""
