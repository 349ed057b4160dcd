"""What fitting a head and fitting a hand share: how far points are from their landmarks."""

import numpy as np

from ..avatar.landmarks import Landmarks
from ..base.arrays import Floats
from ..render.camera import Camera

_OUTLIER = 2.5  # expected errors, beyond which a landmark counts for less


def landmark_rows(
    found: Landmarks, camera: Camera, points: Floats, slopes: Floats, trust: tuple[float, float], robust: bool
) -> Floats:
    """(3K, unknowns + 1): the weighted derivatives of pixel x, y and depth, and lastly the residuals.

    `points` (K, 3) and `slopes` (K, 3, unknowns) are in the world. `trust` scales the weights of places and of depths.
    """
    view, slopes = camera.to_view(points), camera.rotation @ slopes
    depth = -view[:, 2:]
    scale = camera.focal / depth * (1, -1)
    rows = np.empty((len(points), 3, slopes.shape[2] + 1))
    rows[:, :2, :-1] = scale[..., None] * (slopes[:, :2] + (view[:, :2] / depth)[..., None] * slopes[:, 2:])
    rows[:, :2, -1] = camera.centre + scale * view[:, :2] - found.points[:, :2]
    rows[:, 2] = camera.focal / depth.mean() * np.column_stack([-slopes[:, 2], depth])
    rows[:, 2, -1] -= found.points[:, 2]
    rows[:, 2] -= np.average(rows[:, 2], axis=0, weights=found.error[:, 1] ** -2)  # depths are relative
    weights = 1 / found.error[:, [0, 0, 1]]
    if robust:
        weights /= np.sqrt(1 + (weights * rows[..., -1] / _OUTLIER) ** 2)
    return (rows * (weights * (trust[0], trust[0], trust[1]))[..., None]).reshape(3 * len(points), -1)


def turning(axes: Floats, levers: Floats) -> Floats:
    """(K, 3, A) how points move when turned about each of `axes` (A, 3), given their `levers` (K, 3) from the pivot."""
    return np.cross(axes[None], levers[:, None]).mT
