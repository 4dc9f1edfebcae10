"""What every layer needs: settings, errors, progress, hashes, kernels and a place to work."""
