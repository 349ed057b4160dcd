"""The shape of glasses: two rims with lenses, a bridge, and arms that go back over the ears."""

import numpy as np

from ...base.arrays import Floats, unit
from ..kind import Cut
from ..patterns import load_pattern

EYE_LEVEL = 1.597  # metres up the mean body
RIM_POINTS = 24
_HALF_BRIDGE = 0.0075  # metres
_FRONT, _WRAP = 0.1615, 3.3  # the frame's z at the nose, and how it falls with x squared
_ARM = ((0.0765, 1.605, 0.11), (0.0775, 1.606, 0.062), (0.075, 1.602, 0.042), (0.07, 1.583, 0.028))
_SECTION = np.array([(-1, 1), (-1, -1), (1, -1), (1, 1)]) / 2


def on_frame(x: Floats, y: Floats) -> Floats:
    """Points (..., 3) of the curved surface that holds the lenses."""
    return np.stack(np.broadcast_arrays(x, y, _FRONT - _WRAP * x**2 + 0.1 * (y - EYE_LEVEL)), axis=-1)


def lens_outline(cut: Cut) -> Floats:
    """x and y (RIM_POINTS, 2) round the left lens, anticlockwise from its outer end.

    The cut's `lengths` is the share by which the photo moves each from the middle.
    """
    half, turn = np.array([cut["lens_width"], cut["lens_height"]]) / 200, np.arange(RIM_POINTS) * 2 * np.pi / RIM_POINTS
    roundness = min(cut["corners"] / 100 / half.min(), 1)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    ring = np.sign(ring) * abs(ring) ** (roundness + (1 - roundness) * np.where(ring[:, 1:] < 0, 0.5, 0.2))
    ring[:, 0] += 0.16 * (1 - roundness + 0.3) * ring[:, 1].clip(max=0) * ring[:, 0].clip(max=0)  # room for the nose
    return ring * half * (1 + np.array(cut.get("lengths") or [0]))[:, None] + (
        _HALF_BRIDGE + half[0],
        EYE_LEVEL - cut["lowered"] / 100,
    )


def glasses_pieces(cut: Cut) -> list[Floats]:
    """The left half, as grids (rows, columns, 3) whose columns close in a ring: lens, rim, bridge and arm."""
    outline, rim = lens_outline(cut), cut["rim"] / 100
    middle, depth = outline.mean(axis=0), 0.0015 + 0.5 * rim
    lens = on_frame(*(middle + np.array([0.004, 0.6, 1])[:, None, None] * (outline - middle)).transpose(2, 0, 1))
    lens[..., 2] += np.array([0.002, 0.0013, 0])[:, None]

    def bar(path: Floats, first: Floats, second: Floats) -> Floats:
        return path[:, None] + _SECTION[:, :1] * first[..., None, :] + _SECTION[:, 1:] * second[..., None, :]

    forwards, upwards = np.array([0, 0, depth]), np.array([0, 1.3 * rim, 0])
    ring = on_frame(*outline.T)[np.arange(RIM_POINTS + 1) % RIM_POINTS]
    across = unit(ring - on_frame(*middle))
    (inner, top), (outer, hinged) = outline[RIM_POINTS // 2 - 2], outline[2]
    bridge = on_frame(np.linspace(0, inner, 3), top + np.array([0.0015, 0.001, -0.001]))
    hinge = on_frame(np.array([outer - 0.001, max(outer + 0.003, 0.067)]), np.full(2, min(hinged, _ARM[0][1] + 0.004)))
    arm = np.vstack([hinge, hinge[1] + (0.003, 0, -0.008), _ARM])
    sideways = unit(np.cross(np.gradient(arm, axis=0), upwards)) * depth * 0.7
    return [lens, bar(ring, rim * across, -forwards), bar(bridge, upwards, forwards), bar(arm, upwards, sideways)]


def glasses_points(cut: Cut) -> Floats:
    left = np.vstack([piece.reshape(-1, 3) for piece in glasses_pieces(cut)])
    return np.vstack([left, left * (-1, 1, 1)])


def glasses_inside() -> Floats:
    """Nothing is cut away."""
    return np.ones(len(load_pattern("glasses").points))
