"""Landmarks drawn on their close-up."""

import cv2

from ..base.arrays import Bytes, Floats

_INK = (80, 255, 120)
_FRACTION_BITS = 3


def with_landmarks(picture: Bytes, shares: Floats) -> Bytes:
    """`shares` (K, 2) run from 0 to 1 across and down the picture."""
    picture = picture.copy()
    for place in ((shares.clip(-1, 2) * len(picture) - 0.5) * 2**_FRACTION_BITS).round().astype(int).tolist():
        cv2.circle(picture, place, 2**_FRACTION_BITS, _INK, -1, cv2.LINE_AA, _FRACTION_BITS)
    return picture
