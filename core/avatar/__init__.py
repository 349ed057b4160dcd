"""The frozen document."""
