"""What a camera does to a picture."""

import cv2
import numpy as np

from ..arrays import Bytes, to_bytes
from .chance import Chance


class Grade:
    """Exposure, white balance, contrast and saturation. The true texture gets the same as its picture."""

    def __init__(self, chance: Chance) -> None:
        saturation = 0.0 if chance.happens(0.04) else chance.uniform(0.7, 1.2)
        self._mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        balance = 1 + chance.normal(0, 0.04, 3) * (saturation > 0)
        exposure = chance.log_uniform(0.55, 0.9) if chance.happens(0.08) else chance.uniform(0.9, 1.3)
        levels = np.clip((np.arange(256)[:, None] / 255) ** chance.uniform(0.68, 1.1) * exposure * balance, 0, 1)
        levels += chance.uniform(-0.1, 0.6) * (levels * levels * (3 - 2 * levels) - levels)
        haze = chance.pick((0, 0, chance.uniform(0, 0.1)))
        self._table = to_bytes(haze + (1 - haze) * levels)[None]

    def __call__(self, picture: Bytes) -> Bytes:
        return cv2.LUT(cv2.transform(picture, self._mix), self._table)


def degrade(chance: Chance, picture: Bytes) -> Bytes:
    """Low resolution, sharpening or noise."""
    size = picture.shape[1::-1]
    if chance.happens(0.3):
        scale = chance.uniform(0.25, 0.8)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, size, interpolation=cv2.INTER_CUBIC)
    elif chance.happens(0.4):
        picture = cv2.addWeighted(picture, 1.6, cv2.GaussianBlur(picture, (0, 0), 1), -0.6, 0)
    noise = chance.standard_normal(picture.shape[:2], np.float32) * chance.log_uniform(0.5, 5)
    return cv2.add(picture, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
