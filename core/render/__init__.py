"""Cameras, crops and the rasteriser."""
