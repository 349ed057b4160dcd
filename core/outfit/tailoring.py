"""A part's shape on one body in the rest pose: taut over hollows, hanging from above, with ease and folds."""

from functools import cache, lru_cache

import numpy as np

from ..base.arrays import Floats, smoothstep
from ..body.model import load_body
from .head.shaping import shape_on_head
from .last import to_last
from .parts import CROTCH, HIPS, KINDS, ON_HEAD, WAIST, Part, lower_edges
from .patterns import load_pattern, load_tubes
from .spanning import smoothed, span
from .tubes import Sections
from .wrinkles import large_folds

_TAUT = 0.6  # the taper of cloth that clings
_FLUTES = ((7, 0.5, 1.3), (11, 0.7, 4.1), (15, 0.45, 0.4))  # round a skirt: how many, how deep, and their phase
_FLUTE_DEPTH = 0.005, 0.14  # metres in straight cloth, and more for each metre of flare
_TAKEN_IN = 0.2  # of a negative ease, that acts in front and behind
_FLAT_FROM = 0.04  # metres, the most ease that a top or a coat has in front and behind
_UNDER_THE_ARM = 0.18  # metres from the armhole, over which the trunk's cloth comes to hang free
_SNUG = 0.1  # metres below a waistband, from where cloth has all its relief
_GATHERED = (0.01, 0.06, 0.14), (0.2, 0.7, 1)  # metres below it, and the share of its ease that cloth has there
_FORK = 0.04, 0.13  # metres from the fork of trousers, between which they come to have it
_LEG_ROOM = 0.017  # metres more inside hanging cloth, since the fit may thicken bare legs and nothing tucks them in


def tailor(part: Part, shape: Floats) -> Floats:
    """The steps (N, 3) from the pattern, as it follows a body of this shape, to the part."""
    if part.name in ON_HEAD:
        return shape_on_head(part)
    ease = {name: part.cut[name] / 100 * amount for name, amount in ease_of(part.name).items()}
    relief: Floats | float = 0 if part.relief is None else part.relief * _may_fold(part.name)
    free: Floats | float = 1
    if "waist" in part.cut:  # a waistband is snug, however low it sits
        below = lower_edges(part.pattern.points, part.cut)["waist"]
        relief, free = relief * smoothstep(-0.02, _SNUG, below), np.interp(below, *_GATHERED).astype(np.float32)
    pattern, (to_taut, slack, rays) = part.pattern, _hung(part.name, shape.astype(float).tobytes())
    eased = sum(ease.values(), 0 * slack)
    # Taking a garment in narrows its sides. In front and behind it still spans the body's hollows.
    eased = np.where(eased < 0, eased * (_TAKEN_IN + (1 - _TAKEN_IN) * np.sin(pattern.angle) ** 2), eased)
    if "sleeve" in part.cut:  # very wide cloth hangs flat, and does not stand off all round
        eased /= 1 + np.maximum(eased, 0) / _FLAT_FROM * np.cos(pattern.angle) ** 2 * (pattern.reach < 0)
    height = free * np.maximum(slack + eased, 0) + part.kind.gap + relief + large_folds(part)
    least = part.kind.gap + _LEG_ROOM * smoothstep(HIPS - 0.1, 0.55, pattern.points[:, 1])
    height += pattern.hanging * np.maximum(least - height, 0)
    if "flare" in ease:
        height += (_FLUTE_DEPTH[0] + _FLUTE_DEPTH[1] * np.maximum(ease["flare"], 0)) * _flutes(part.name)
    return (to_taut + rays * height[:, None]).astype(np.float32)


def taut(name: str, shape: Floats) -> Floats:
    """As `tailor`, for cloth that is pulled tight."""
    return _hung(name, shape.astype(float).tobytes())[0]


@cache
def ease_of(name: str) -> dict[str, Floats]:
    return KINDS[name].ease(load_pattern(name))


@lru_cache(maxsize=12)
def _hung(name: str, shape: bytes) -> tuple[Floats, Floats, Floats]:
    """The steps to where cloth is taut, the metres by which it hangs clear of there, and the direction of those."""
    pattern, (steps, sections) = load_pattern(name), _body(shape)
    if name == "shoes":
        return to_last(pattern.points), np.zeros(len(pattern.points), np.float32), pattern.outward
    place, share = (pattern.ring, pattern.angle), pattern.tubular[:, None]
    (centres, rays), taut = sections.rays(*place), sections.radii(*place, _TAUT)
    out = taut - np.einsum("ni,ni->n", pattern.points + pattern.binding @ steps - centres, rays)
    slack = sections.radii(*place, KINDS[name].taper, rounded=True) - taut
    slack *= np.where(pattern.reach < 0, smoothstep(0, -_UNDER_THE_ARM, pattern.reach), 1)
    if "waist" in KINDS[name].parameters:  # a waistband holds it in
        slack *= smoothstep(WAIST, HIPS, pattern.points[:, 1])
    slack, rays, to_taut = (
        pattern.tubular * slack,
        pattern.outward + share * (rays - pattern.outward),
        share * rays * out[:, None],
    )
    hung = pattern.points + pattern.binding @ steps + to_taut + rays * slack[:, None]
    to_taut += smoothed(name, hung) - hung
    to_taut[:, 2] += span(name, hung)
    return to_taut, slack, rays


@lru_cache(maxsize=2)
def _body(shape: bytes) -> tuple[Floats, Sections]:
    body = load_body()
    vertices, joints = body.rest(np.frombuffer(shape))
    return vertices - body.mean_vertices, Sections.of(load_tubes(), vertices + body.draped, joints)


@cache
def _may_fold(name: str) -> Floats:
    """From 0 to 1. Relief would pinch the fork of trousers into a lump."""
    from_fork = np.linalg.norm(load_pattern(name).points[:, :2] - (0, CROTCH + 0.01), axis=1)
    return smoothstep(*_FORK, from_fork).astype(np.float32) if name == "trousers" else np.ones(1, np.float32)


@cache
def _flutes(name: str) -> Floats:
    """From 0 to about 2: the upright folds that hanging cloth falls into, with round ridges and sharp valleys."""
    pattern = load_pattern(name)
    y = pattern.points[:, 1]
    waves = sum(
        depth * np.sin(count * pattern.angle + phase + 0.9 * np.sin(3 * y + phase)) for count, depth, phase in _FLUTES
    )
    return (
        (np.sqrt(0.15 + np.maximum(waves + 1.1, 0)) * 1.7 - 0.65) * smoothstep(HIPS + 0.08, 0.55, y) * pattern.hanging
    )
