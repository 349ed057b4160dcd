"""Quarter turns of a picture, anticlockwise, and where they take what is in it. A `size` is (width, height) before."""

import cv2
import numpy as np

from ..base.arrays import Array, Floats

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def turn_picture(picture: Array, turns: int) -> Array:
    return cv2.rotate(picture, _ROTATIONS[turns % 4]) if turns % 4 else picture


def turn_points(points: Floats, size: tuple[int, ...], turns: int) -> Floats:
    """Pixels (..., 2)."""
    for turn in range(turns % 4):
        points = np.stack([points[..., 1], size[turn % 2] - points[..., 0]], axis=-1)
    return points


def turn_boxes(boxes: Floats, size: tuple[int, ...], turns: int) -> Floats:
    """Boxes (..., 4) as x, y, w, h."""
    if not turns % 4:
        return boxes
    first, second = (turn_points(corner, size, turns) for corner in (boxes[..., :2], boxes[..., :2] + boxes[..., 2:]))
    return np.concatenate([np.minimum(first, second), abs(second - first)], axis=-1)
