"""The boxes file: a JSON object from a photo's file name to [x, y, width, height]."""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..base.arrays import Bytes, Floats
from ..base.errors import ManikinError, UnreadableFileError

_EXPECTED = 'It should look like {"photo.jpg": [x, y, width, height]}.'


def read_boxes(path: Path) -> dict[str, list[float]]:
    """Boxes by `box_key`."""
    try:
        boxes = json.loads(path.read_bytes(), parse_int=float)
    except OSError as error:
        raise UnreadableFileError(f"{path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(f"{path}: not valid JSON ({error}). {_EXPECTED}") from error
    if not isinstance(boxes, dict):
        raise UnreadableFileError(f"{path}: not a JSON object. {_EXPECTED}")
    for name, box in boxes.items():
        if not (isinstance(box, list) and len(box) == 4 and all(isinstance(value, float) for value in box)):
            raise UnreadableFileError(f"{path}: the box of {name!r} is not four numbers. {_EXPECTED}")
    return {box_key(name): box for name, box in boxes.items()}


def box_within(box: Sequence[float], photo: Bytes) -> Floats:
    """The part of a user's box that is on the photo."""
    values, size = np.array(box, float), photo.shape[1::-1]
    if values.shape == (4,):
        low, high = np.clip(values[:2], 0, size), np.clip(values[:2] + values[2:], 0, size)
        if (high - low >= 4).all():
            return np.concatenate([low, high - low])
    raise ManikinError(f"The box {list(box)} is not x, y, width, height within this photo of {size[0]} x {size[1]}.")


def box_key(name: str) -> str:
    """macOS stores an accented file name in other code points than an editor types."""
    return unicodedata.normalize("NFC", name)
