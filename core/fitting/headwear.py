"""The hair and the hat, from the labels of the photo's pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import surface_and_patterns
from ..base.arrays import Bools, Bytes, Floats, unit
from ..body import anatomy, skeleton
from ..body.anatomy import IS_ARM, Garment
from ..body.model import load_body
from ..outfit.dressing import Draped, drape
from ..outfit.head.kinds import beyond_hat_band
from ..outfit.parts import CROTCH, KINDS, LABELS, ON_HEAD, Part, layered
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import Raster
from ..render.sampling import sample
from .outline import Outline, spread

_G = Garment
_UNDER = {  # what shows where a part ends
    "hair": (_G.SKIN, _G.TOP, _G.OUTER, _G.GLASSES),
    "hat": (_G.SKIN, _G.HAIR, _G.TOP, _G.OUTER, _G.GLASSES),
}
_EDGES = {
    "hair": ("hairline", "side", "front", "swept", "back"),
    "hat": ("brim", "peak"),
}
# An open front and a short hem explain the same legs, and hair over one shoulder is neither long nor short on both.
_OTHER_STARTS = {
    "hair": ({"front": 26.0, "swept": 15.0}, {"front": 26.0, "swept": -15.0}),
}
_LOOSE_HAIR = {"back": 58, "side": 26, "front": 52, "volume": 1.2}  # laid over the photo, so that any length can show
_LEAST_HAIR, _LEAST_HAT = 0.07, 0.15  # of the head's
_ENOUGH_THIGH = 0.24  # of the person's pixels, in a photo that stops above the knees
_VOTES, _TRIES = 600, 22  # vertices that vote, and values tried of each parameter
_SOFTNESS = 0.012  # metres to each side of an edge, within which a vote counts less
_PRIOR, _HEAD_PRIOR = 0.004, 0.015  # the share of all votes that it takes to move a parameter across its range
_OVERLAP = 7.0  # centimetres by which one garment goes on under the next
_HIDDEN_HAIR = 4.0  # centimetres by which long hair hangs lower behind than it is seen to


@dataclass(frozen=True, eq=False)
class _Votes:
    points: Floats  # (n, 3) on the pattern
    reach: Floats
    weights: Floats  # (n,) above 0 for being inside the edge
    labels: Bytes


def _fit_cuts(figure: Figure, observation: Observation) -> tuple[Part, ...]:
    """The parts, with their edges and their usual ease. The hips are always dressed."""
    dense, rest = observation.dense_pose, figure.rest[0]
    transforms = skeleton.bone_transforms(figure.rest[1], figure.pose)
    transforms[..., 3] += figure.position
    posed = skeleton.skin(rest, *skeleton.four_bone_skin(), transforms)
    camera = dense.crop.camera(observation.camera, GARMENT_CELLS)
    body_depth = Raster(camera.size).draw(camera.project(posed), load_body().faces).depth
    tried = tuple(map(Part.usual, _worn(observation)))
    loosest = tuple(replace(part, cut={**part.cut, **_LOOSE_HAIR}) if part.name == "hair" else part for part in tried)
    draped = drape(loosest, figure.shape, rest, posed, transforms)
    votes = {part.name: _votes(part, draped[part.name], observation, body_depth) for part in tried}
    parts = {part.name: _best_cut(part, votes[part.name]) for part in tried}
    return layered(_overlapping(parts, votes))


def _worn(observation: Observation) -> list[str]:
    dense = observation.dense_pose
    labels = dense.labels[::2, ::2]

    def share(wanted: Garment, among: Bools, unseen: float) -> float:
        among = among & (labels > 0)
        return float((labels[among] == wanted).mean()) if among.sum() > 25 else unseen

    worn = {}
    worn["hat"] = share(_G.HAT, np.isin(dense.body_part, anatomy.HEAD), 0) > _LEAST_HAT
    worn["hair"] = worn["hat"] or share(_G.HAIR, np.isin(dense.body_part, anatomy.HEAD), 1) > _LEAST_HAIR
    return [name for name in worn if worn[name]]


def _votes(part: Part, draped: Draped, observation: Observation, body_depth: Floats) -> _Votes:
    dense, pattern, hair = observation.dense_pose, part.pattern, part.name in ON_HEAD
    camera = dense.crop.camera(observation.camera, GARMENT_CELLS)
    seen = camera.project(draped.vertices)
    pixels, at_labels = seen[:, :2], seen[:, :2] * (LABEL_CELLS / GARMENT_CELLS)
    label, body_part = (
        sample(dense.labels, pixels, cv2.INTER_NEAREST),
        sample(dense.body_part, at_labels, cv2.INTER_NEAREST),
    )
    in_photo = sample(dense.crop.on_photo(observation.photo, LABEL_CELLS).view(np.uint8), at_labels, cv2.INTER_NEAREST)
    facing = np.einsum("ni,ni->n", draped.outward, unit(camera.position - draped.vertices))
    # The inside of long hair, or of an open coat, is seen too. But only hair is told by it.
    shown = (
        (seen[:, 2] < sample(body_depth, pixels, cv2.INTER_NEAREST) + 0.02) & ((facing > 0.2) | hair) & (in_photo > 0)
    )
    shown &= (IS_ARM[body_part] == (pattern.reach > 0)) | (abs(pattern.reach) < 0.08) | (body_part == 0) | hair
    weights: Floats = (label == LABELS[part.name]) - np.isin(label, _UNDER[part.name]).astype(np.float32)
    free = pattern.points[:, 1] < ({"hair": 1.6, "hat": 9}[part.name] if hair else CROTCH * bool(pattern.hanging.any()))
    weights -= 0.5 * (free & (label == 0) & (body_part == 0) & (hair | (facing > 0.7)))
    if part.name == "outer":  # a front that swings open shows what is under it, however long it is
        weights[weights < 0] *= 0.6
    if part.name == "hair":  # a collar may stand in front of the hair behind it
        weights *= (pattern.points[:, 2] > 0.07) | ~np.isin(label, (_G.TOP, _G.OUTER))
    if part.name == "hat":  # in front of its own crown, only its slope tells a brim from it
        clear = sample(cv2.erode(body_depth, np.ones((5, 5))), pixels, cv2.INTER_NEAREST) > 1e8
        level = abs(sample(dense.garments.normal, pixels)[:, 1]) > 0.4 if dense.garments else clear
        weights *= (weights < 0) | clear | level
    weights *= shown * pattern.areas
    chosen = np.flatnonzero(weights)
    chosen = np.random.default_rng(0).permutation(chosen)[:_VOTES]
    weights = weights[chosen] / max(abs(weights[chosen]).sum(), 0.02)
    return _Votes(pattern.points[chosen], pattern.reach[chosen], weights, label[chosen])


def _best_cut(part: Part, votes: _Votes) -> Part:
    """One parameter at a time, from each start."""
    kind, found, prior = KINDS[part.name], [], _HEAD_PRIOR if part.name in ON_HEAD else _PRIOR
    starts: list[dict[str, float]] = [{}, *_OTHER_STARTS.get(part.name, ())]
    for start in starts:
        cut, best = {**part.cut, **start}, 0.0
        for name in _EDGES[part.name] * 2:
            usual, least, most, _ = kind.parameters[name]
            values = np.append(np.linspace(least, most, _TRIES, dtype=np.float32), np.float32(usual))
            values = np.append(
                values, (cut[name] + (most - least) / _TRIES * np.linspace(-0.5, 0.5, 5, dtype="f4")).clip(least, most)
            )
            inside = kind.inside(votes.points, votes.reach, cut | {name: values[:, None]})
            scores = (inside / _SOFTNESS).clip(-1, 1) @ votes.weights / 2 - prior * abs(values - usual) / (most - least)
            cut[name], best = round(float(values[scores.argmax()]), 1), float(scores.max())
        found.append((best - prior * bool(start), cut))
    return replace(part, cut=max(found, key=lambda each: each[0])[1])


def _overlapping(parts: dict[str, Part], votes: dict[str, _Votes]) -> list[Part]:
    """Where two parts meet with no skin between them, the inner one goes on under the other."""
    cuts = {name: dict(part.cut) for name, part in parts.items()}

    if hair := cuts.get("hair"):
        longest = max(hair["front"] + abs(hair["swept"]) / 2, hair["side"])
        hair["side"] = max(hair["side"], min(longest, hair["back"] + 8) * (longest > 22))
        hair["back"] = max(hair["back"], longest + _HIDDEN_HAIR * (longest > 22))
    return [
        Part(name, {key: float(np.clip(value, *KINDS[name].parameters[key][1:3])) for key, value in cut.items()})
        for name, cut in cuts.items()
    ]


def fit_headwear(figure: Figure, observation: Observation, worn: tuple[Part, ...] = ()) -> Figure:
    """The dressed figure with its hair and hat. If the parts are known from another photo, they are `worn`."""
    if worn:
        return replace(figure, parts=figure.parts + tuple(part for part in worn if part.name in ON_HEAD))
    clothes, parts = figure.parts, _fit_cuts(figure, observation)
    surface, patterns = surface_and_patterns(replace(figure, parts=clothes + parts))
    outline = Outline(surface, observation)

    def filled(part: Part) -> Part:
        pattern, draped = part.pattern, patterns[part.name]
        high = pattern.points[:, 1] > anatomy.ARMPIT
        gaps = outline.gaps(draped.vertices, draped.outward, part.inside() > 0.005, pattern.reach > 0, high, part.name)
        whole = spread(pattern.points, pattern.outward, pattern.grain, gaps.rim, gaps.metres, (0.04, 0.08))
        whole *= part.name == "hair" or beyond_hat_band(pattern.points) < -0.002
        return replace(part, relief=whole.clip(-0.03, 0.09))

    return replace(figure, parts=clothes + tuple(map(filled, parts)))
