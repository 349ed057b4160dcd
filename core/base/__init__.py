"""What every layer uses: array types, errors, progress, safe writing and processes."""
