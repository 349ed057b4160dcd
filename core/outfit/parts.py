"""The parts of an outfit, and what their parameters mean. Lengths are centimetres on the mean body."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from ..base.arrays import Floats, smoothstep
from ..body.anatomy import Garment
from .head.kinds import HEAD_KINDS
from .kind import Cut, Kind, Parameter
from .patterns import PART_NAMES, Pattern, load_pattern

SHOULDERS, WAIST, HIPS, CROTCH, CROWN = 1.45, 1.06, 0.9, 0.79, 1.71  # metres up the mean body
_NECK_BASE, _NECK_AXIS = np.array([0, 1.447, 0.02], np.float32), np.array([0, 0.94, 0.34], np.float32)
LAST_BUTTON, NECKLINE = 1.1, 1.425
_HEM_DROP = 0.025  # metres by which a hem is lower behind
_BOOT = 17.0  # centimetres of shaft, from which shoes are worn over trousers
_EASES = ("ease", "sleeve_ease", "hem_ease", "flare", "heel")  # which move no edge
LABELS = {name: Garment[name.upper()] for name in PART_NAMES}
ON_HEAD = tuple(HEAD_KINDS)


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    cut: Mapping[str, float]
    relief: Floats | None = None  # (N,) metres outwards: what the photo shows beyond the cut, such as folds
    swing: Floats | None = field(default=None, repr=False)  # (N,) the same, in the photo's pose only
    steps: Floats | None = field(default=None, repr=False)  # (N, 3) metres at rest, by which the user dragged it
    lengths: tuple[float, ...] = ()  # what the photo adds to each column of hair, or to each radius of a lens

    @classmethod
    def usual(cls, name: str, **cut: float) -> "Part":
        return cls(name, {key: parameter.usual for key, parameter in KINDS[name].parameters.items()} | cut)

    @property
    def pattern(self) -> Pattern:
        return load_pattern(self.name)

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    def inside(self) -> Floats:
        """For each vertex of the pattern, the metres by which it lies within the part's edge."""
        return _inside(self.name, (*self.edges, ("lengths", self.lengths)) if self.lengths else self.edges)

    @property
    def whole_cut(self) -> Cut:
        return {**self.cut, "lengths": self.lengths}

    @property
    def edges(self) -> tuple[tuple[str, float], ...]:
        """The parameters that decide where it ends, and which layer it is."""
        return tuple((name, value) for name, value in self.cut.items() if name not in _EASES)


@lru_cache(maxsize=16)
def _inside(name: str, edges: tuple[tuple[str, Any], ...]) -> Floats:
    pattern = load_pattern(name)
    return KINDS[name].inside(pattern.points, pattern.reach, dict(edges)).astype(np.float32)


def layered(parts: Iterable[Part]) -> tuple[Part, ...]:
    """From the innermost to the outermost."""

    def depth(part: Part) -> float:
        moved = {"top": 3.5 * part.cut.get("tucked", 0), "shoes": -2.5 * (part.cut.get("shaft", 0) >= _BOOT)}
        return ("shoes", "", "trousers", "skirt", "top", "outer", *ON_HEAD).index(part.name) - moved.get(part.name, 0)

    return tuple(sorted(parts, key=depth))


def _least(*terms: Floats) -> Floats:
    return reduce(np.minimum, terms)


def upper_edges(points: Floats, reach: Floats, cut: Cut) -> dict[str, Floats]:
    """The metres by which points lie within each edge of a top or an outer layer."""
    x, y, z = abs(points[:, 0]), points[:, 1], points[:, 2]
    hem = np.where(reach > 0, 1, y - SHOULDERS + cut["length"] / 100 + _HEM_DROP * smoothstep(0.1, -0.1, z))
    up_neck = (points - _NECK_BASE) @ _NECK_AXIS - np.maximum(x - 0.075, 0)
    up_neck = up_neck + 0.003 * np.maximum(cut["neck_width"], 0) * smoothstep(0.02, 0.07, x)
    if "aside" in cut:
        x = abs(points[:, 0] - cut["aside"] / 100 * smoothstep(1.5, 1.15, y))
    depth = cut["neckline"] / 100
    width = np.minimum(0.06 + 0.3 * depth, 0.085) + cut["neck_width"] / 100
    bluntness = 1.1 if "opening" in cut else 2.8 - 1.5 * smoothstep(0.08, 0.2, depth)
    scoop = (NECKLINE - depth + (depth + 0.03) * (x / width) ** bluntness - y) * width / np.hypot(width, depth)
    scoop = np.where(depth > 0.005, scoop, 1)
    if "opening" in cut:
        gap = cut["opening"] / 200 + cut["cutaway"] / 200 * np.tanh(np.maximum(LAST_BUTTON - y, 0) / 0.14)
        scoop = np.minimum(scoop, np.where(gap > 0.003, x - gap, np.where(cut["cutaway"] > 1, x + y - LAST_BUTTON, 1)))
    front = np.maximum(scoop, 3 * (0.025 - z))
    return {"hem": hem, "sleeve": cut["sleeve"] / 100 - reach, "collar": cut["collar"] / 100 - up_neck, "front": front}


def lower_edges(points: Floats, cut: Cut) -> dict[str, Floats]:
    y = points[:, 1]
    return {"waist": WAIST + (cut["waist"] / 100 - 0.12 * points[:, 2]) - y, "hem": y - WAIST + cut["length"] / 100}


def _upper_inside(points: Floats, reach: Floats, cut: Cut) -> Floats:
    return _least(*upper_edges(points, reach, cut).values())


def _lower_inside(points: Floats, reach: Floats, cut: Cut) -> Floats:
    return _least(*lower_edges(points, cut).values())


def _shoe_inside(points: Floats, reach: Floats, cut: Cut) -> Floats:
    _, y, z = points.T
    heel = 0.02 * smoothstep(0.02, -0.04, z) * smoothstep(12, 6, cut["shaft"])
    return np.maximum(cut["shaft"] / 100 + heel - y, np.minimum(z - 0.125, 0.1 - y))


def _around(pattern: Pattern) -> Floats:
    """Loose cloth stands off more at the sides than in front and behind."""
    return 0.55 + 0.45 * np.sin(pattern.angle) ** 2


def _upper_ease(pattern: Pattern) -> dict[str, Floats]:
    on_arm, y = smoothstep(-0.08, 0.1, pattern.reach), pattern.points[:, 1]
    amount = 1 - 0.65 * smoothstep(1.26, 1.44, y) * (
        0.4 + 0.6 * pattern.outward[:, 1].clip(0)
    )  # it rests on the shoulders
    return {
        "ease": (1 - on_arm) * amount * (1 + pattern.tubular * (_around(pattern) - 1)),
        "sleeve_ease": on_arm * amount * (1 - 0.45 * smoothstep(0.36, 0.48, pattern.reach)),
        "flare": (1 - on_arm) * _around(pattern) * np.maximum(WAIST - y, 0) / 0.5,
    }


def _trouser_ease(pattern: Pattern) -> dict[str, Floats]:
    y = pattern.points[:, 1]
    low, free = smoothstep(0.65, 0.1, y), (0.6 + 0.4 * smoothstep(1.05, 0.8, y)) * (0.75 + 0.25 * pattern.tubular)
    return {"ease": free * (1 - low), "hem_ease": low}


def _skirt_ease(pattern: Pattern) -> dict[str, Floats]:
    y, around = pattern.points[:, 1], 0.4 + 0.6 * _around(pattern)
    return {
        "ease": _around(pattern) * smoothstep(1.17, CROTCH - 0.05, y),
        "flare": around * np.maximum(WAIST - y, 0) / 0.5,
    }


def _upper(length: Parameter, **more: Parameter) -> dict[str, Parameter]:
    return {
        "length": length,
        "sleeve": Parameter(46, -5, 47),
        "neckline": Parameter(0, 0, 36),
        "neck_width": Parameter(0, -4, 8),
        "collar": Parameter(0, -2, 3.5),
        "turned_down": Parameter(0, 0, 1, True),
        "hood": Parameter(0, 0, 7),
        "ease": Parameter(1, -3, 9),
        "sleeve_ease": Parameter(0.8, -2, 6),
        "flare": Parameter(0, -3, 14),
        **more,
    }


_WAIST = Parameter(-3, -11, 8)
KINDS = {
    "top": Kind(
        _upper(Parameter(53, 24, 82), tucked=Parameter(0, 0, 1, True)), _upper_inside, _upper_ease, 0.005, 0.14
    ),
    "outer": Kind(
        _upper(
            Parameter(62, 28, 126),
            opening=Parameter(0, 0, 28),
            cutaway=Parameter(0, 0, 34),
            aside=Parameter(0, -9, 9),
            lapel=Parameter(0, 0, 11),
        ),
        _upper_inside,
        _upper_ease,
        0.012,
        0.07,
    ),
    "trousers": Kind(
        {
            "length": Parameter(97, 27, 99),
            "waist": _WAIST,
            "ease": Parameter(0.7, -3, 7),
            "hem_ease": Parameter(0.5, -4, 9),
        },
        *(_lower_inside, _trouser_ease, 0.003, 0.075),
    ),
    "skirt": Kind(
        {
            "length": Parameter(55, 29, 100),
            "waist": _WAIST,
            "ease": Parameter(0.5, -3, 9),
            "flare": Parameter(3, -4, 22),
        },
        *(_lower_inside, _skirt_ease, 0.006, 0.03),
    ),
    "shoes": Kind({"shaft": Parameter(8, 3.5, 58), "heel": Parameter(0, 0, 10)}, _shoe_inside, lambda _: {}, 0.001, 0),
    **HEAD_KINDS,
}
