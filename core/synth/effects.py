"""What a camera does to a picture."""

import cv2
import numpy as np

from ..base.arrays import Bytes, to_bytes
from ..formats.photo import decode, encode_jpeg
from .rng import Rng


class Grade:
    """Exposure, white balance, contrast and saturation. The true texture gets the same as its picture."""

    def __init__(self, rng: Rng) -> None:
        saturation = 0.0 if rng.happens(0.04) else rng.uniform(0.7, 1.2)
        self._mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        balance = 1 + rng.normal(0, 0.04, 3) * (saturation > 0)
        exposure = rng.log_uniform(0.55, 0.9) if rng.happens(0.08) else rng.uniform(0.9, 1.3)
        levels = np.clip((np.arange(256)[:, None] / 255) ** rng.uniform(0.68, 1.1) * exposure * balance, 0, 1)
        levels += rng.uniform(-0.1, 0.6) * (levels * levels * (3 - 2 * levels) - levels)
        haze = rng.pick((0, 0, rng.uniform(0, 0.1)))
        self._table = to_bytes(haze + (1 - haze) * levels)[None]

    def __call__(self, picture: Bytes) -> Bytes:
        return cv2.LUT(cv2.transform(picture, self._mix), self._table)


def through_lens(rng: Rng, picture: Bytes, carelessness: float = 1.0) -> Bytes:
    """Softness, shake, colour fringes, vignetting, low resolution or sharpening, and the sensor's noise.

    `carelessness` scales the odds of shake and of low resolution.
    """
    size = picture.shape[1::-1]
    picture = cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.5, 0.8))
    if rng.happens(0.1 * carelessness):
        streak, reach = np.zeros((9, 9), np.float32), rng.integers(-4, 5, 2)
        cv2.line(streak, (4 - reach).tolist(), (4 + reach).tolist(), (1,))
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    if rng.happens(0.15):
        spread = cv2.getRotationMatrix2D(np.divide(size, 2).tolist(), 0, 1 + rng.normal(0, 0.003))
        picture[..., 0] = cv2.warpAffine(picture[..., 0], spread, size, borderMode=cv2.BORDER_REPLICATE)
    if rng.happens(0.2):
        off_centre = np.linspace(-1, 1, 16) ** 2
        falloff = to_bytes(1 - rng.uniform(0.05, 0.25) * (off_centre[:, None] + off_centre))
        picture = cv2.multiply(picture, cv2.merge([cv2.resize(falloff, size)] * 3), scale=1 / 255)
    if rng.happens(0.3 * carelessness):
        scale = rng.uniform(0.2, 0.65)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        small = decode(encode_jpeg(small, int(rng.integers(60, 96))))
        picture = cv2.resize(small, size, interpolation=cv2.INTER_CUBIC)
    elif rng.happens(0.5):
        picture = cv2.addWeighted(picture, 1.7, cv2.GaussianBlur(picture, (7, 7), 1.3), -0.7, 0)
    noise = rng.standard_normal(picture.shape[:2], np.float32) * rng.log_uniform(0.6, 6)
    return cv2.add(picture, cv2.merge([noise.round().astype(np.int8)] * 3), dtype=cv2.CV_8U)
