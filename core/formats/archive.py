"""Numbers and arrays out of a project's zip, checked so that a damaged file raises ValueError and nothing worse."""

import io
import math
import zipfile
from typing import Any

import numpy as np

from ..base.arrays import Array, Floats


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
    return np.asarray_chkfinite(np.load(member, allow_pickle=False))
