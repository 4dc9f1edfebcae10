"""Where text comes from: paths, archives, compression and URLs."""
