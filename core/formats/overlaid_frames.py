"""A video's frame with its dense pose, small and compressed, so that the window can hold a whole video."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Bytes, to_bytes
from ..pictures.colours import PART_COLOURS
from ..pictures.dense_pose import DensePosePicture
from .photo import decode, encode_jpeg, encode_png
from .video import Frame

OVERLAYS = ("Parts", "IUV colour", "People", "No overlay")
_LONGEST_SIDE = 800  # pixels


@dataclass(frozen=True)
class OverlaidFrame:
    seconds: float
    people: int
    _jpeg: bytes
    _png: bytes  # V, U, the part and the person

    @classmethod
    def of(cls, frame: Frame, found: DensePosePicture) -> "OverlaidFrame":
        picture, maps = frame.pixels(_LONGEST_SIDE), np.dstack([found.iuv, found.person.astype(np.uint8)])
        maps = cv2.resize(maps, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return cls(found.seconds, len(found.boxes), encode_jpeg(picture, 80), encode_png(maps))

    def picture(self, overlay: str, opacity: float) -> Bytes:
        picture = decode(self._jpeg)
        if overlay == "No overlay":
            return picture
        maps = decode(self._png)
        on_body = maps[..., 2] > 0
        found = maps[on_body]
        if overlay == "IUV colour":
            colours = np.column_stack([found[:, :2], to_bytes(found[:, 2] / 24)])
        else:
            colours = PART_COLOURS[found[:, 2] if overlay == "Parts" else found[:, 3].astype(int) * 7 % 24 + 1]
        picture[on_body] = picture[on_body] * (1 - opacity) + colours * opacity
        return picture
