"""Which of the body and the parts lies under which: what is hidden, and what must be kept from poking through."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..base.arrays import Bools, Floats, Ints, compiled, smoothstep
from ..body import anatomy
from ..body.model import load_body
from .parts import CROTCH, ON_HEAD, Part
from .patterns import load_pattern

BODY = "body"
# Metres within a part's edge, beyond which nothing under it can be seen. Hair and hats hide nothing.
_OVERLAP = {"top": 0.035, "outer": 0.08, "trousers": 0.04, "skirt": 0.04, "shoes": 0.015, "hair": 9, "hat": 9}
_UP_A_SKIRT = 0.14  # the same, where it hangs clear of the legs
_FADE, _GATHERED = 0.02, 0.16  # metres beyond an edge, over which what goes under it is gathered in
_GATHERING = 12.0  # of a skirt that is wider than its coat
_ON_CLOTH = 0.012  # metres between cloth and the hair on it
_CLEARANCE = 0.005, 0.02  # metres between layers, and more where the outer one hangs in folds


@dataclass(frozen=True, eq=False)
class Cover:
    """The vertices of one layer that lie just under another."""

    inner: str
    outer: str
    vertices: Ints
    over: Ints  # the outer layer's vertex over each
    weights: Floats  # from 1 under it to 0 a little beyond its edge
    clearance: Floats
    side: int = 1  # -1 keeps the inner layer over the outer one instead
    gathering: float = 0.0  # the share by which a vertex is also drawn towards `over`, for each metre that it pokes out

    def tuck(self, inner: Floats, outer: Floats, outward: Floats) -> None:
        """Move the inner layer's vertices, in place, under the outer one's."""
        _tuck(inner, outer, outward, self.vertices, self.over, self.weights, self.clearance, self.side, self.gathering)


@compiled
def _tuck(
    inner: Floats, outer: Floats, outward: Floats, vertices: Ints, over: Ints, weights: Floats, clearance: Floats,
    side: int, gathering: float,
) -> None:  # fmt: skip
    for n in range(len(vertices)):
        v, o, poking = vertices[n], over[n], clearance[n]
        for k in range(3):
            poking += side * (inner[v, k] - outer[o, k]) * outward[o, k]
        for k in range(3 * (poking > 0)):
            aside = inner[v, k] - outer[o, k] - side * outward[o, k] * (poking - clearance[n])
            inner[v, k] -= weights[n] * (side * outward[o, k] * poking + min(gathering * poking, 1) * aside)


def covered(inner: str, part: Part) -> tuple[Floats, Ints]:
    """For each vertex of a layer: the metres by which it lies within a part's edge, and the part's vertex over it."""
    over, reached = _vertices_over(inner, part.name)
    return np.where(reached, part.inside()[over], -1), over


def depth_under(inner: str, parts: tuple[Part, ...]) -> Floats:
    """The same, for whichever of `parts` reaches furthest over each vertex."""
    count = load_body().vertex_count if inner == BODY else len(load_pattern(inner).points)
    return np.max([np.full(count, -1, np.float32), *(covered(inner, part)[0] for part in parts)], axis=0)


def cover(inner: str, part: Part) -> tuple[Cover, Bools]:
    """Also which of the inner layer's vertices the part hides."""
    depth, over = covered(inner, part)
    # Legs swing about inside a skirt, so there the skirt gives way to them instead.
    swings = inner == BODY or not load_pattern(inner).hanging.any()
    clear = swings & (part.pattern.hanging[over] > 0.5) & (part.pattern.points[over, 1] < CROTCH - 0.03)
    overlap = np.where(clear, 9 if part.cut.get("opening") else _UP_A_SKIRT, _OVERLAP[part.name])
    gathered = inner != BODY and (part.name == "shoes" or (inner == "skirt" and part.name == "outer"))
    fade = _GATHERED if gathered else _FADE
    near = np.flatnonzero((depth > -fade) & (depth < overlap + 2 * fade + 0.02) & ~clear)
    weights = smoothstep(-fade, 0, depth[near]).astype(np.float32)
    clearance = (part.name != "hair") * (
        _CLEARANCE[0] + _CLEARANCE[1] * part.pattern.hanging[over[near]] * (not swings)
    )
    gathering = _GATHERING * (gathered and not swings)
    return Cover(inner, part.name, near, over[near], weights, clearance.astype("f4"), 1, gathering), depth > overlap


def resting_on(part: Part) -> Cover:
    """Long hair lies on a garment, however thick that is."""
    hair, over = load_pattern("hair").points, _under_hair(part.name)
    weights = smoothstep(1.53, 1.47, hair[:, 1]) * smoothstep(-0.05, 0, part.inside()[over])
    near = np.flatnonzero(weights)
    return Cover(
        "hair", part.name, near, over[near], weights[near].astype("f4"), np.full(len(near), _ON_CLOTH, "f4"), -1
    )


@cache
def _under_hair(name: str) -> Ints:
    return load_pattern(name).tree.query(load_pattern("hair").points)[1]


@cache
def _vertices_over(inner: str, outer: str) -> tuple[Ints, Bools]:
    body, pattern = load_body(), load_pattern(outer)
    points = body.mean_vertices if inner == BODY else load_pattern(inner).points
    on_arm = anatomy.IS_ARM[body.vertex_part] if inner == BODY else load_pattern(inner).reach > 0
    reached = np.ones(len(points), bool) if (pattern.reach > 0).any() else ~on_arm
    if inner == BODY:
        head = np.isin(body.vertex_part, anatomy.HEAD) & (
            (points[:, 1] > 1.52) | (points[:, 2] > 0.085)
        )  # and the chin
        reached &= head if outer in ON_HEAD else ~head & ~np.isin(body.vertex_part, anatomy.HANDS)
    low, high = pattern.points[:, 1].min() - 0.02, pattern.points[:, 1].max() + 0.02
    reached &= (
        (points[:, 1] > low) & (points[:, 1] < high) & (inner == BODY or (outer in ON_HEAD) == (inner in ON_HEAD))
    )
    over = np.zeros(len(points), np.intp)
    over[reached] = pattern.tree.query(points[reached])[1]
    return over, reached
