"""What a picture of a garment shows that is not its fabric: buttons, straps, lapels, pockets and creases."""

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats

_ODD, _RARE = 3.6, 0.08  # deviations from the fabric's colour; the share of it beyond which they are its pattern
_LINE, _MOST_LINES = 2.6, 0.15  # the same of its edges; the greatest share of it that is left out for them
_BUSY = 24.0  # the usual strength of edges, from which they are all the pattern's
_NOISE = 3.0  # levels of 255
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def share_of_light(picture: Floats, clean: Bools, shade: Floats) -> float:
    """How much of the fine detail that is left the garment network also took for shading: much in folds and pockets."""
    within = cv2.erode(clean.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    grey = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) + 25)
    left, taken = ((each - cv2.blur(each, (5, 5)))[within] for each in (grey, shade))
    return float(left @ taken / (left @ left + 1e-6))


def without_oddities(picture: Floats, clean: Bytes) -> Bytes:
    """Less the spots of a colour that the fabric does not have, such as buttons and straps."""
    odd = _deviations(cv2.blur(picture, (3, 3)), clean) > _ODD
    return clean & ~cv2.dilate(odd.view(np.uint8), _NEIGHBOURS) if odd.sum() < _RARE * clean.sum() else clean


def without_lines(picture: Floats, clean: Bytes) -> Bytes:
    """Less the edges that are stronger than the fabric's, or run another way: a lapel's, a pocket's or a strap's."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    x, y = (cv2.Sobel(grey, -1, *way, scale=1 / 4) * cv2.erode(clean, _NEIGHBOURS) for way in ((1, 0), (0, 1)))
    upright, slanting, energy = (cv2.blur(each, (5, 5)) for each in (x * x - y * y, 2 * x * y, x * x + y * y))
    strength = np.sqrt(np.maximum(energy, 0)) + 1
    if np.median(strength[clean > 0]) > _BUSY:
        return clean
    deviations = _deviations(cv2.merge([upright / strength, slanting / strength]), clean)
    return clean & (deviations <= max(_LINE, float(np.quantile(deviations[clean > 0][::3], 1 - _MOST_LINES))))


def _deviations(maps: Floats, clean: Bytes) -> Floats:
    """Each clean texel's Mahalanobis distance from the most usual nine tenths of them; 0 elsewhere."""
    values, distances = maps[clean > 0], np.zeros(clean.shape, np.float32)
    offsets = values - np.median(values[::7], axis=0)
    usual = offsets[::7][np.argsort(np.square(offsets[::7]).sum(axis=1))[: len(offsets) * 9 // 70 + 1]]
    covariance = usual.T @ usual / len(usual) + _NOISE**2 * np.eye(maps.shape[2])
    whitened = offsets @ np.linalg.cholesky(np.linalg.inv(covariance))
    distances[clean > 0] = np.sqrt(np.vecdot(whitened, whitened))
    return distances
