"""The square of a photo in which the landmark network sees a face or a hand: upright, and of one size in metres."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Array, Bytes, Floats
from .crop import OUTSIDE, PATCH, Crop

CLOSE_UP_CELLS = 16  # pixels a side of one token
LABEL_STEP = 4  # of those pixels, a side of one label


@dataclass(frozen=True)
class Framing:
    tokens: int
    metres: float

    @property
    def pixels(self) -> int:
        return self.tokens * CLOSE_UP_CELLS


FRAMINGS = {"face": Framing(14, 0.26), "hand": Framing(10, 0.28)}
FACE_DROP = 0.012  # metres from the mean of nose, eyes and ears down to the middle of a face's close-up


@dataclass(frozen=True, eq=False)
class CloseUp:
    centre: Floats  # (2,) in the photo
    axes: Floats  # (2, 2) whose rows are its whole width and its whole height, in the photo's pixels

    @classmethod
    def of(cls, centre: Floats, up: Floats, side: float, mirrored: bool = False) -> "CloseUp":
        x, y = up / max(float(np.linalg.norm(up)), 1e-9) if up.any() else (0, -1)
        return cls(centre, side * np.array([(y, -x) if mirrored else (-y, x), (-x, -y)]))

    @property
    def side(self) -> float:
        return float(np.linalg.norm(self.axes[0]))

    def to_photo(self, shares: Floats) -> Floats:
        """From places (..., 2) that run from 0 to 1 across and down it."""
        return self.centre + (shares - 0.5) @ self.axes

    def to_shares(self, pixels: Floats) -> Floats:
        return (pixels - self.centre) @ np.linalg.inv(self.axes) + 0.5

    def cut(self, photo: Bytes, size: int) -> Bytes:
        reach = abs(self.axes).sum(axis=0).max() / 2 + 2 * self.side / size
        token = max(self.side / size, 1.0)  # a small face is resampled only once
        corner = np.floor(self.centre - reach)
        upright = Crop(corner, token, (int(2 * reach / token) + 3,) * 2)
        steps = self.axes.T / size / token
        first = upright.to_tokens(self.to_photo(np.full(2, 0.5 / size))) - 0.5
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        matrix = np.column_stack([steps, first])
        return cv2.warpAffine(upright.cut(photo, 1), matrix, (size, size), flags=flags, borderValue=OUTSIDE)


def for_backbone(picture: Array) -> Array:
    size = [side // CLOSE_UP_CELLS * PATCH for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
