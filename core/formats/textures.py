"""A texture that was edited in another program."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.edits import Paint
from ..base.arrays import to_bytes
from ..base.errors import UnreadableFileError
from ..editing.painting import paintable
from .photo import read_photo

LARGEST_TEXTURE = 4096


def load_texture(avatar: Avatar, path: str | PathLike[str]) -> Avatar:
    """Wear a texture that was edited elsewhere. Only the texels that differ count as painted."""
    picture, under = read_photo(Path(path)), avatar.edited(paint=None).texture
    height, width = picture.shape[:2]
    if height != width or width > LARGEST_TEXTURE:
        raise UnreadableFileError(
            f"{path}: it is {width} x {height}, and a texture is square, up to {LARGEST_TEXTURE}. Use Save Texture."
        )
    size = max(1 << (width - 1).bit_length(), len(under))
    picture, under = (cv2.resize(each, (size, size), interpolation=cv2.INTER_CUBIC) for each in (picture, under))
    layer = Paint.of(np.dstack([picture, to_bytes((picture != under).any(axis=2) & paintable(avatar.estimate, size))]))
    return avatar.edited(paint=layer if layer.tiles else None)
