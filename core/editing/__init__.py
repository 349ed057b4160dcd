"""Functions from one avatar to the next."""
