"""Manikin's Python API, which __init__.pyi lists. Each name loads on first use, so this brings in no torch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
