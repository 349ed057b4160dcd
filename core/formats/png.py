"""A PNG written band by band. Pillow and OpenCV need the whole picture, and one of 200 megapixels is 800 MB."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..base.arrays import Bytes
from ..base.files import replacing

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels
_SUB = 1  # the filter that stores each byte less that of the pixel to its left


def write_png_bands(path: Path, height: int, bands: Iterable[Bytes]) -> None:
    """The `bands` are grey (rows, W), RGB or RGBA, from the top down."""
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    with replacing(path) as temporary, temporary.open("wb") as file:
        for number, band in enumerate(bands):
            channels, rows = np.atleast_3d(band).shape[2], band.reshape(len(band), -1)
            if not number:
                header = struct.pack(">IIBBxxx", band.shape[1], height, 8, _COLOUR_TYPES[channels])
                file.write(_SIGNATURE + _chunk(b"IHDR", header))
            filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
            filtered[:, 0], filtered[:, 1 : 1 + channels] = _SUB, rows[:, :channels]
            np.subtract(rows[:, channels:], rows[:, :-channels], out=filtered[:, 1 + channels :])
            file.write(_chunk(b"IDAT", deflate.compress(filtered.data)))
        file.write(_chunk(b"IDAT", deflate.flush()) + _chunk(b"IEND", b""))


def _chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
