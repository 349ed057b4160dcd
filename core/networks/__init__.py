"""The networks, their weights, and running them on a photo."""
