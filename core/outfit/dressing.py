"""Putting the parts on a posed body."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..base.arrays import Floats, smoothstep
from ..body import skeleton
from ..body.model import load_body
from .assembly import Assembly
from .hanging import rehang, wrap
from .head.features import features_on
from .heels import build_heels
from .layers import BODY
from .parts import CROTCH, ON_HEAD, WAIST, Part, lower_edges
from .patterns import FEATURES, load_pattern
from .tailoring import tailor, taut

_THICKNESS = {"outer": 0.009}  # metres
_USUAL_THICKNESS = 0.006
_BLOUSE = 0.24  # metres above a waistband, from which a top is drawn in
_DRAWN_IN = 0.8  # of its slack, at the waistband, which holds the rest
_OVER_TROUSERS = 0.012  # metres more by which a coat's tails stand off, since they hang from the bare legs


@dataclass(frozen=True, eq=False)
class Draped:
    """A part's whole pattern in a pose."""

    vertices: Floats  # (N, 3)
    outward: Floats  # (N, 3)


def drape(
    parts: tuple[Part, ...], shape: Floats, rest: Floats, posed: Floats, transforms: Floats, swing: float = 0
) -> dict[str, Draped]:
    """On a body of `shape`, whose vertices after any further change are `rest`, and `posed` by `transforms`."""
    steps, draped = rest - load_body().mean_vertices, {}
    # Tailoring is kept by all that it depends on: not the expression, and for the head's parts no shape at all.
    build = np.where(np.char.startswith(load_body().shape_names, "expression_"), 0.0, shape).tobytes()
    # In the rest pose cloth already hangs.
    hangs = any(part.pattern.hanging.any() for part in parts) and not (transforms[..., :3] == np.eye(3)).all()
    wraps = (_rest_wrap(rest.astype(np.float32).tobytes()), wrap(posed, transforms[0, :, :3])) if hangs else ()
    for part in parts:
        pattern = part.pattern
        points = pattern.points + pattern.binding @ steps + _tailored(part, b"" if part.name in ON_HEAD else build)
        if part.name == "outer" and (trousers := next((each for each in parts if each.name == "trousers"), None)):
            room = _OVER_TROUSERS + max(trousers.cut["ease"], 0) / 100
            points += pattern.outward * (room * smoothstep(WAIST + 0.1, CROTCH - 0.1, pattern.points[:, 1:2]))
        if swing and part.swing is not None:
            points += pattern.outward * (swing * part.swing[:, None])
        if part.cut.get("tucked"):
            tight = pattern.points + pattern.binding @ steps + taut(part.name, np.frombuffer(build))
            points += (tight - points) * (_DRAWN_IN * gathered(part, parts))[:, None]
        if part.cut.get("heel"):
            build_heels(points, part.cut["heel"])
        if part.steps is not None:
            points += part.steps
        skin = pattern.skin_bones, pattern.skin_weights
        vertices = skeleton.skin(points, *skin, transforms)
        if hangs and pattern.hanging.any():
            rehang(part.name, points, vertices, *wraps)
        draped[part.name] = Draped(vertices, skeleton.skin(pattern.outward, *skin, transforms * (1, 1, 1, 0)))
    features = load_pattern(FEATURES)
    vertices = skeleton.skin(features_on(rest), features.skin_bones, features.skin_weights, transforms)
    return draped | {FEATURES: Draped(vertices, features.outward)}


def dress(assembly: Assembly, body: Floats, draped: dict[str, Draped]) -> Floats:
    """The vertices of the assembly, with each layer kept under those over it."""
    layers = {BODY: body.copy()} | {name: each.vertices.copy() for name, each in draped.items()}
    for cover in assembly.covers:
        cover.tuck(layers[cover.inner], layers[cover.outer], draped[cover.outer].outward)
    pieces = [layers[BODY]]
    for name, cloth in assembly.cloths.items():
        height = cloth.lift - np.float32(_THICKNESS.get(name, _USUAL_THICKNESS)) * cloth.turned_in
        pieces.append(cloth.at(layers[name]) + draped[name].outward.take(cloth.ends[:, 0], axis=0) * height[:, None])
    if assembly.headwear:
        pieces += [piece.on(layers[name], draped[name].outward) for name, piece in assembly.headwear.pieces.items()]
        pieces.append(layers[FEATURES])
    return np.concatenate(pieces)


def gathered(part: Part, parts: tuple[Part, ...]) -> Floats:
    """From 0 to 1 for each vertex. A top that is tucked in blouses over the waistband, and is tight under it."""
    if not (part.cut.get("tucked") and (bands := [each for each in parts if "waist" in each.cut])):
        return np.zeros(len(part.pattern.points), np.float32)
    above = -lower_edges(part.pattern.points, bands[-1].cut)["waist"]
    return (1 - above / _BLOUSE).clip(0, 1) ** 1.7 * smoothstep(0, -0.04, part.pattern.reach)


@lru_cache(maxsize=12)
def _tailored(part: Part, shape: bytes) -> Floats:
    return tailor(part, np.frombuffer(shape))


@lru_cache(maxsize=2)
def _rest_wrap(vertices: bytes) -> Floats:
    return wrap(np.frombuffer(vertices, np.float32).reshape(-1, 3), np.eye(3))
