"""Between heights and normals, in a picture."""

import cv2
import numpy as np
from scipy import fft

from ..base.arrays import Bytes, Floats

FLAT = (128, 128, 255)
_STEEPEST = 0.35  # the least cosine that a normal is taken to have with the view


def slopes_of(normals: Floats) -> Floats:
    """(2, h, w) rightwards and downwards, of a surface whose normals have x right, y up and z towards the viewer."""
    return np.array([-normals[..., 0], normals[..., 1]]) / np.maximum(normals[..., 2], _STEEPEST)


def integrate(slopes: Floats, reach: float) -> Floats:
    """The heights, in pixels, that have these slopes, less whatever is much broader than `reach` pixels."""
    divergence = np.gradient(slopes[0], axis=1) + np.gradient(slopes[1], axis=0)
    down, across = (2 - 2 * np.cos(np.pi * np.arange(size, dtype=np.float32) / size) for size in divergence.shape)
    return fft.idctn(-fft.dctn(divergence) / (down[:, None] + across + np.float32(reach**-2)))


def normal_map(heights: Floats) -> Bytes:
    """Of heights in texels: +X along the rows and +Y up the picture, as glTF has it."""
    x, y = cv2.Sobel(heights, -1, 1, 0, scale=-1 / 8), cv2.Sobel(heights, -1, 0, 1, scale=1 / 8)
    z = 1 / np.sqrt(1 + x * x + y * y)
    return cv2.convertScaleAbs(cv2.merge([x * z, y * z, z]), alpha=127.5, beta=127.6)
