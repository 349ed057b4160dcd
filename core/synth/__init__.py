"""The UltraPose generator."""
