"""Numbers and arrays out of a project's zip, checked so that a damaged file raises ValueError and nothing worse."""

import io
import math
import zipfile
from typing import Any

import numpy as np

from ..base.arrays import Array, Bytes, Floats
from .photo import decode

_LARGEST = 1e6  # far beyond any real value, and far from overflowing


def numbers(values: Any, *shape: int) -> Floats:
    return np.asarray_chkfinite(values, float).reshape(shape)


def array(archive: zipfile.ZipFile, name: str, shape: tuple[int, ...]) -> Array:
    member = io.BytesIO(archive.read(f"{name}.npy"))
    np.lib.format.read_magic(member)
    # The header is checked first, because NumPy would allocate whatever size it claims.
    claimed, _, kind = np.lib.format.read_array_header_1_0(member)
    if claimed != shape or kind not in (np.uint8, np.float32, np.float64) or math.prod(shape) > len(member.getbuffer()):
        raise ValueError(f"{name} has the wrong size")
    member.seek(0)
    values = np.load(member, allow_pickle=False)
    if not (abs(values) < _LARGEST).all():
        raise ValueError(f"{name} has impossible values")
    return values


def picture(archive: zipfile.ZipFile, name: str, channels: int) -> Bytes:
    """With 1 channel it is (h, w)."""
    pixels = decode(archive.read(name))
    if pixels.dtype != np.uint8 or pixels.shape[2:] != ((channels,) if channels > 1 else ()):
        raise ValueError(f"{name} is not of a known kind")
    return pixels
