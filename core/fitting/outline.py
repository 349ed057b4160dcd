"""How far the figure's outline is from the person's, and smooth corrections that close the gap."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.observation import Observation
from ..avatar.surface import Surface
from ..base.arrays import Bools, Floats, Ints, compiled
from ..body import anatomy
from ..body.anatomy import Garment
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import Raster

_MARCH = np.r_[-0.036:0.06:0.004, 0.06:0.3:0.012].astype(np.float32)  # metres along a vertex's outward direction
_START = int(np.searchsorted(_MARCH, 0.006))
_INSET = 0.005  # metres; the outline's own pixels are part background
_GRAZING = 0.3  # the cosine under which a vertex may lie on the outline
_MOST_RIM = 700
_VISIBLE, _HIDDEN, _ON_ARM, _ARMS_DRAWN, _REST_DRAWN, _HAIR, _HAT, _OUTER = (1 << np.arange(8)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Gaps:
    rim: Ints  # the vertices on the outline
    metres: Floats  # from each, outwards, to the person's
    at_least: Bools  # where an arm hides the person's outline


class Outline:
    """The person and the figure in the garment maps' pixels. The arms have an outline of their own."""

    def __init__(self, surface: Surface, observation: Observation) -> None:
        dense = observation.dense_pose
        self._camera = dense.crop.camera(observation.camera, GARMENT_CELLS)

        def enlarged(values: Floats | Bools) -> Bools:
            return cv2.resize(values.astype(np.float32), self._camera.size) > 0.5

        hidden = ((dense.part > 0) & (dense.visibility < 0.5)) | ~dense.crop.on_photo(observation.photo, LABEL_CELLS)
        of_arm, points = surface.assembly.on_arm, self._camera.project(surface.vertices)
        arms, rest = (
            Raster(self._camera.size).draw(points, surface.faces.compress(own, 0)).face >= 0
            for own in (of_arm, ~of_arm)
        )
        maps = [enlarged(dense.visibility), enlarged(hidden), enlarged(anatomy.IS_ARM[dense.part]), arms, rest]
        maps += [dense.labels == each for each in (Garment.HAIR, Garment.HAT, Garment.OUTER)]
        self._under_outer = ("body", "top", "trousers", "skirt") if "outer" in surface.parts else ()
        self._flags = np.zeros(arms.shape, np.uint8)
        for bit, each in enumerate(maps):
            self._flags |= each.view(np.uint8) << bit

    def gaps(self, vertices: Floats, outward: Floats, worn: Bools, on_arm: Bools, high: Bools, name: str) -> Gaps:
        """Of a layer's `worn` vertices. `high` ones are above the armpit, where arm and trunk are one outline."""
        rim = np.flatnonzero(worn & (abs(outward @ self._camera.rotation[2]) < _GRAZING))
        rim = rim[:: len(rim) // _MOST_RIM + 1]
        pixels = self._camera.project(vertices[rim, None] + outward[rim, None] * _MARCH[:, None])
        x, y = (pixels[..., k].clip(0, self._camera.size[k] - 1).astype(np.intp) for k in (0, 1))
        flags, of_arm = self._flags[y, x], on_arm[rim, None]
        visible, hidden, arm_seen, arms, rest = (
            flags & flag > 0 for flag in (_VISIBLE, _HIDDEN, _ON_ARM, _ARMS_DRAWN, _REST_DRAWN)
        )
        on_head = {"hair": _HAIR, "hat": _HAT}.get(name, 0)
        covered = np.where(of_arm, arms, rest)
        other = visible & ((flags & (_HAIR | _HAT) != on_head) | ((arm_seen != of_arm) & np.where(of_arm, rest, arms)))
        other |= (flags & _OUTER > 0) & (name in self._under_outer)
        other[:, : _START - 3] &= not on_head  # from within, hair's rim is reached across the face
        inside = (visible | hidden) & ~other
        leaves = np.where(inside.all(axis=1), len(_MARCH) - 1, inside.argmin(axis=1))
        ahead = covered[:, _START + 1 :]
        # Cloth that fills the space between two legs belongs half to each.
        meets = np.where(ahead.any(axis=1), _START + ahead.argmax(axis=1), len(_MARCH) - 1)
        gap = np.where(ahead.any(axis=1) & (meets <= leaves), _MARCH[meets] / 2, _MARCH[leaves] - _INSET)
        unknown = (hidden & (np.arange(len(_MARCH)) < leaves[:, None] - 2)).any(axis=1)
        behind = other[np.arange(len(rim)), leaves] & ~of_arm[:, 0]
        in_armpit = high[rim] & (arms | rest)[:, _START]
        usable = ~covered[:, _START] & ~unknown & (leaves > 0) & ~(behind & (gap < 0)) & ~in_armpit
        return Gaps(rim[usable], gap[usable], behind[usable])


def spread(
    points: Floats, outward: Floats, grain: Floats, rim: Ints, metres: Floats, reach: tuple[float, float]
) -> Floats:
    """For every vertex: the mean of nearby `metres` on the rim, fading to 0 where the surface turns away from it.

    `reach` is the metres over which they spread: along the grain, and round the body.
    """
    points, outward, grain, metres = (
        np.ascontiguousarray(a.T, np.float32) for a in (points, outward, grain[rim], metres)
    )
    return _spread(rim.astype(np.int64), points, outward, grain, metres, np.array(reach, np.float32) ** -2 / 9)


@compiled
def _spread(rim: Ints, points: Floats, outward: Floats, grain: Floats, metres: Floats, steepness: Floats) -> Floats:
    """Vectors are (3, N) and the inner loop has no branch, so that it runs on eight vertices at once."""
    x, y, z, u, v, w = points[0], points[1], points[2], outward[0], outward[1], outward[2]
    total, turned = np.zeros(len(x), np.float32), np.zeros(len(x), np.float32)
    weight, zero, one = np.full(len(x), 0.25, np.float32), np.float32(0), np.float32(1)
    for n, r in enumerate(rim):
        rim_x, rim_y, rim_z, rim_u, rim_v, rim_w = x[r], y[r], z[r], u[r], v[r], w[r]
        grain_x, grain_y, grain_z, gap = grain[0, n], grain[1, n], grain[2, n], metres[n]
        lengthwise, across = steepness[0] - steepness[1], steepness[1]
        for i in range(len(x)):
            dx, dy, dz = x[i] - rim_x, y[i] - rim_y, z[i] - rim_z
            along = dx * grain_x + dy * grain_y + dz * grain_z
            near = max(one - along * along * lengthwise - (dx * dx + dy * dy + dz * dz) * across, zero)
            facing = max(u[i] * rim_u + v[i] * rim_v + w[i] * rim_w, zero)
            share = near * near * near * near * facing * facing * facing * np.float32(abs(dy) <= np.float32(0.14))
            total[i] += share * gap
            weight[i] += share
            turned[i] += share * facing
    return total / weight * turned / weight
