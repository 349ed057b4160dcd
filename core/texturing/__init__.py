"""The photos projected on the surface, and the rest completed."""
