"""Where the camera stands, and how much of the subject it takes in."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats
from ..body.anatomy import FACE_KEYPOINTS
from ..body.skeleton import turn
from ..render.camera import Camera
from ..render.crop import Crop, head_box
from .record import SIZE
from .rng import Rng

_PHONE_SHARE = 0.35  # of pictures of whole people


@dataclass(frozen=True, eq=False)
class Shot:
    camera: Camera
    box: Floats  # round what it was framed on, with a detector's errors
    table: bool  # something hides the subject below the box


def phone_position(rng: Rng, target_height: float) -> tuple[float, float]:
    """The distance, and the degrees that it looks down, of a phone on the floor, on a table or at eye level."""
    away = rng.uniform(1.5, 2.7)
    above = rng.pick((rng.uniform(0.05, 0.3), rng.uniform(0.5, 1.2), rng.uniform(1.3, 1.75))) - target_height
    return float(np.hypot(away, above)), float(np.degrees(np.arctan2(above, away)))


def frame(rng: Rng, vertices: Floats, keypoints: Floats, extent: str, widest: float, phone: bool = False) -> Shot:
    """`extent` is `whole`, `upper` or `head`. With `widest` above 1 the view may be that many times wider."""
    head, middle = keypoints[FACE_KEYPOINTS].mean(axis=0), (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    target = {"whole": middle, "upper": (head + middle) / 2, "head": head}[extent]
    distance = rng.log_uniform(2.3, 9) if extent == "whole" else rng.log_uniform(1.3, 5)
    pitch = max(rng.normal(5, rng.pick((6, 6, 15))), -np.degrees(np.arcsin(min(0.9 * target[1] / distance, 1))))
    if phone or (extent == "whole" and rng.happens(_PHONE_SHARE)):
        distance, pitch = phone_position(rng, float(target[1]))
    rotation = turn(z=rng.normal(0, rng.pick((1.5, 1.5, 7)))) @ turn(x=pitch)
    camera = Camera(rotation, -rotation @ target - (0, 0, distance), 1000.0, np.zeros(2), (1, 1))

    points, keypoints = camera.project(vertices)[:, :2], camera.project(keypoints)
    table = extent == "upper" and rng.happens(0.3)
    touches = np.zeros(2)  # for x and y: -1 where the picture's edge cuts the subject at the start, 1 at the end
    if extent == "upper":
        shoulders = max(keypoints[5:7, 1].max(), keypoints[0, 1])
        points = points[points[:, 1] <= shoulders + max(points[:, 1].max() - shoulders, 0) * rng.uniform(0.08, 0.8)]
        touches[1] = not table
    low, high = points.min(axis=0), points.max(axis=0)
    if extent == "head":
        square = head_box(keypoints[:, :2], camera.focal / distance * rng.log_uniform(0.8, 1.25))
        low, high = square[:2], square[:2] + square[2:]
    elif rng.happens(0.1):  # the edge takes an arm, or the top of the head
        axis, end = rng.pick(((0, -1), (0, 1)) if touches[1] else ((0, -1), (0, 1), (1, -1)))
        share, touches[axis] = rng.uniform(0, 0.06), end
        (low if end < 0 else high)[axis] = np.quantile(points[:, axis], share if end < 0 else 1 - share)

    size = np.maximum(high - low, 1)
    side = Crop.around(np.concatenate([low, size])).rectangle[2:].max() * rng.uniform(0.97, 1.1)
    if widest > 1:
        side *= rng.pick((rng.uniform(1, 1.4), rng.log_uniform(1, widest)))
    spread = 2 if widest > 1 else 12
    corner = low - (side - size) * np.where(touches, (touches + 1) / 2, rng.beta(spread, spread, 2))
    errors = rng.normal(0, rng.pick((0.01, 0.03, 0.06)), (2, 2)) * size
    box = np.concatenate([low + errors[0] - corner, size + errors[1] - errors[0]]) * SIZE / side
    return Shot(camera.window(corner, SIZE / side, (SIZE, SIZE)), box, table)
