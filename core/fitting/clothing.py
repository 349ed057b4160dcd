"""Dressing the fitted body as the photo shows: the parts and their edges, then their ease, then what is left over."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import Surface, surface_and_patterns
from ..base.arrays import Bools, Bytes, Floats, Ints, smoothstep
from ..base.processes import in_parallel
from ..body import anatomy, skeleton
from ..body.head import expression_of, expression_steps
from ..body.model import load_body
from ..outfit.dressing import Draped, gathered
from ..outfit.last import to_last
from ..outfit.layers import BODY, depth_under
from ..outfit.parts import ON_HEAD, Part
from ..outfit.patterns import Pattern
from ..outfit.tailoring import ease_of
from .arms import fit_arms
from .folds import with_folds
from .headwear import fit_headwear
from .outline import Gaps, Outline, spread
from .steps import bounded_step

_EASE_PRIOR = 2.5  # how many vertices of the rim it takes to move an ease half way from what it was
_EASE_ERROR = 0.012, 0.03  # metres: beyond these, cloth that stands further out, or further in, counts for less
_BESIDE_AN_ARM = 0.015  # metres between it and the trunk, which the mask fills
_STANDS_OUT = 5.0  # centimetres of ease, beyond which cloth cannot come in again below, but flares
_RELIEF = -0.018, 0.022  # metres that a part may keep in every pose
_SWING = -0.03, 0.3  # and that it may have in the photo's
_BROAD, _NARROW = (0.04, 0.08), (0.018, 0.04)  # the reach of the first correction, and of the second
_EVENING = 12  # passes over the relief, since a local bulge is a hand or a bag, and not the garment's
_BULGE = 0.08, 0.3  # metres further down, between which cloth must stand out too
_HELD_IN = 0.35  # cloth that a waistband gathers by more cannot reach the outline, and would only inflate the rest
_SKIN = -0.012, 0.01
_LIPS_MEET = {"mouthClose": 0.05}  # the body's own leave a slit, through which the teeth glint


def fit_clothing(figure: Figure, observation: Observation, colours: Floats, materials: Bytes) -> Figure:
    """The figure's parts have their edges. `colours` and `materials` are Texformer's maps."""
    parts = tuple(Part(part.name, part.cut) for part in figure.parts if part.name not in ON_HEAD)
    figure = replace(figure, parts=parts, offsets=under_clothes(parts))
    headed, dressed = in_parallel(
        lambda: fit_headwear(figure, observation), lambda: _fit_garments(figure, observation, colours, materials)
    )
    return replace(dressed, parts=dressed.parts + headed.parts[len(parts) :])


def _fit_garments(figure: Figure, observation: Observation, colours: Floats, materials: Bytes) -> Figure:
    surface, patterns = surface_and_patterns(figure)
    gaps = _gaps(figure, surface, patterns, observation)
    figure = fit_arms(figure, surface, observation, colours, materials)
    figure = replace(figure, parts=tuple(_eased(part, gaps[part.name]) for part in figure.parts), swung_in=figure.pose)
    gaps = _gaps(figure, *surface_and_patterns(figure), observation)
    figure = replace(figure, parts=tuple(_corrected(part, gaps[part.name], refit_ease=True) for part in figure.parts))
    surface, patterns = surface_and_patterns(figure)
    gaps = _gaps(figure, surface, patterns, observation)
    parts = tuple(_corrected(part, gaps[part.name], refit_ease=False) for part in figure.parts)
    parts = with_folds(parts, surface, patterns, observation)
    return replace(figure, parts=parts, offsets=figure.offsets + _bare_skin(gaps[BODY]))


def under_clothes(parts: tuple[Part, ...]) -> Floats:
    """A trunk with no detail, lips that meet, and feet that fit their shoes."""
    body = load_body()
    plain = body.draped + expression_steps(expression_of(_LIPS_MEET))
    if not any(part.name == "shoes" for part in parts):
        return plain
    _, y, z = body.mean_vertices.T
    shorter_toes = np.outer(-0.2 * smoothstep(0.1, 0.06, y) * np.maximum(z - 0.04, 0), (0, 0, 1))
    shod = plain + body.shod + shorter_toes
    return (shod + to_last(body.mean_vertices + shod)).astype(np.float32)


def _gaps(figure: Figure, surface: Surface, patterns: dict[str, Draped], observation: Observation) -> dict[str, Gaps]:
    body, outline = load_body(), Outline(surface, observation)

    def of(draped: Draped, worn: Bools, on_arm: Bools, points: Floats, name: str = BODY) -> Gaps:
        return outline.gaps(draped.vertices, draped.outward, worn, on_arm, points[:, 1] > anatomy.ARMPIT, name)

    outward = skeleton.skin(body.outward, *skeleton.four_bone_skin(), surface.transforms * (1, 1, 1, 0))
    skin, bare = Draped(surface.vertices[: body.vertex_count], outward), depth_under(BODY, figure.parts) < 0
    gaps = {BODY: of(skin, bare & _limbs(), anatomy.IS_ARM[body.vertex_part], body.mean_vertices)}
    for number, part in enumerate(figure.parts):
        shown = (part.inside() > 0.005) & (depth_under(part.name, figure.parts[number + 1 :]) < 0)
        shown &= gathered(part, figure.parts) < _HELD_IN
        gaps[part.name] = of(patterns[part.name], shown, part.pattern.reach > 0, part.pattern.points, part.name)
    return gaps


def _eased(part: Part, gaps: Gaps) -> Part:
    """The ease that brings the rim nearest to the outline. Cloth that is held out or blown counts for little."""
    # Shoulders alone, as in a portrait, do not tell how loose it is.
    if not (amounts := ease_of(part.name)) or not (part.pattern.points[gaps.rim, 1] < anatomy.ARMPIT).any():
        return part
    basis = np.column_stack([amount[gaps.rim] for amount in amounts.values()])
    change: Floats = np.zeros(len(amounts))
    metres = gaps.metres - _BESIDE_AN_ARM * gaps.at_least
    room = np.array([np.subtract(part.kind.parameters[name][1:3], part.cut[name]) / 100 for name in amounts]).T
    for _ in range(6):
        missed = metres - basis @ change
        weights = 1 / (1 + (missed / np.where(missed > 0, *_EASE_ERROR)) ** 2) ** 0.5 * ~(gaps.at_least & (missed < 0))
        normal = (basis.T * weights) @ basis + _EASE_PRIOR * np.eye(len(amounts))
        change = bounded_step(normal, -basis.T @ (weights * metres), *room)
    eased = {name: round(float(part.cut[name] + 100 * step), 1) for name, step in zip(amounts, change, strict=True)}
    if "flare" in eased:
        eased["flare"] = max(eased["flare"], eased["ease"] - _STANDS_OUT)
    return replace(part, cut={**part.cut, **eased})


def _corrected(part: Part, gaps: Gaps, refit_ease: bool) -> Part:
    """What both sides have in common is the garment's own shape. The rest is the moment's."""
    pattern, metres = part.pattern, gaps.metres
    if refit_ease:
        before, part = part.cut, _eased(part, gaps)
        metres = metres - sum(
            (part.cut[n] - before[n]) / 100 * each[gaps.rim] for n, each in ease_of(part.name).items()
        )
    metres = _hanging(pattern, gaps.rim, np.where(gaps.at_least, np.maximum(metres, 0), metres))
    whole = spread(
        pattern.points,
        pattern.outward,
        pattern.grain,
        gaps.rim,
        metres,
        _BROAD if refit_ease else _NARROW,
    )
    if part.relief is not None and part.swing is not None:
        whole += part.relief + part.swing
    twin, snug = whole[pattern.mirror], 0.4 if part.name == "shoes" else 1
    relief = snug * np.where(whole * twin > 0, np.sign(whole) * np.minimum(abs(whole), abs(twin)), 0).clip(*_RELIEF)
    for _ in range(_EVENING):
        relief = pattern.mean_of_neighbours @ relief
    most = snug * (2 * _RELIEF[1] + pattern.hanging * _SWING[1])
    return replace(part, relief=relief, swing=whole.clip(snug * _SWING[0], most) - relief)


def _hanging(pattern: Pattern, rim: Ints, metres: Floats) -> Floats:
    """Loose cloth falls from its widest place, so a bulge with none below it is a bag, or what lies behind."""
    y, outward = pattern.points[rim, 1], pattern.outward[rim]
    fall = np.subtract.outer(y, y)
    below = (fall > _BULGE[0]) & (fall < _BULGE[1]) & (outward @ outward.T > 0.7) & (pattern.hanging[rim] > 0.5)
    widest = np.where(below, metres, -np.inf).max(axis=1, initial=-np.inf)
    return np.where(below.any(axis=1), np.minimum(metres, np.maximum(widest, 0) + _RELIEF[1]), metres)


def _bare_skin(gaps: Gaps) -> Floats:
    body, limbs = load_body(), np.flatnonzero(_limbs())
    points, outward, offsets = body.mean_vertices[limbs], body.outward[limbs], np.zeros_like(body.outward)
    down = np.tile(np.array((0, -1, 0), np.float32), (len(limbs), 1))
    thickness = spread(points, outward, down, np.searchsorted(limbs, gaps.rim), gaps.metres.clip(*_SKIN), _BROAD)
    ends = smoothstep(0.08, 0.14, points[:, 1]) * smoothstep(0.47, 0.42, abs(points[:, 0]))
    offsets[limbs] = outward * (thickness * ends)[:, None]
    return offsets


@cache
def _limbs() -> Bools:
    return np.isin(load_body().vertex_part, anatomy.ARMS + anatomy.LEGS)
