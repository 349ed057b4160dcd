"""Handing an avatar to PyTorch3D."""
