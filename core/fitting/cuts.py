"""Which parts a person wears, and where each ends, from the labels of the photo's pixels.

Each whole pattern is laid over the photo. A vertex on its own label speaks for being inside the part's edge, and one on
whatever would be under the part speaks against it. The parameters are those that the vertices agree with best.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Observation
from ..base.arrays import Bools, Bytes, Floats, unit
from ..body import anatomy, skeleton
from ..body.anatomy import IS_ARM, Garment
from ..body.model import load_body
from ..outfit.dressing import Draped, drape
from ..outfit.parts import CROTCH, KINDS, LABELS, SHOULDERS, WAIST, Part, layered
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import Raster
from ..render.sampling import sample

_G = Garment
_UNDER = {  # what shows where a part ends
    "top": (_G.SKIN, _G.TROUSERS, _G.SKIRT, _G.SHOES),
    "outer": (_G.SKIN, _G.TOP, _G.TROUSERS, _G.SKIRT, _G.SHOES),
    "trousers": (_G.SKIN, _G.TOP, _G.SHOES),
    "skirt": (_G.SKIN, _G.TOP, _G.TROUSERS, _G.SHOES),
    "shoes": (_G.SKIN, _G.TROUSERS),
}
_EDGES = {
    "top": ("length", "sleeve", "neckline", "collar"),
    "outer": ("length", "opening", "cutaway", "sleeve", "neckline", "collar"),
    "trousers": ("length", "waist"),
    "skirt": ("length", "waist"),
    "shoes": ("shaft",),
}
# An open front and a short hem explain the same legs.
_OTHER_STARTS = {
    "outer": ({"opening": 14.0, "length": 100.0}, {"cutaway": 22.0, "length": 80.0, "neckline": 25.0}),
}
_LEAST_SHARE = {"top": 0.015, "outer": 0.09, "trousers": 0.03, "skirt": 0.045}  # of the person's pixels
_ENOUGH_THIGH = 0.24  # of the person's pixels, in a photo that stops above the knees
_VOTES, _TRIES = 600, 22  # vertices that vote, and values tried of each parameter
_SOFTNESS = 0.012  # metres to each side of an edge, within which a vote counts less
_PRIOR = 0.004  # the share of all votes that it takes to move a parameter across its range
_OVERLAP = 7.0  # centimetres by which one garment goes on under the next


@dataclass(frozen=True, eq=False)
class _Votes:
    points: Floats  # (n, 3) on the pattern
    reach: Floats
    weights: Floats  # (n,) above 0 for being inside the edge
    labels: Bytes


def fit_cuts(views: Sequence[tuple[Figure, Observation]]) -> tuple[Part, ...]:
    """The parts, with their edges and their usual ease. The hips are always dressed."""
    with_legs = [observation.dense_pose for _, observation in views if _shows_legs(observation.dense_pose)]
    tried = tuple(map(Part.usual, _worn(with_legs or [observation.dense_pose for _, observation in views])))
    ballots = [_ballot(tried, *view) for view in views]
    votes = {part.name: _pooled([ballot[part.name] for ballot in ballots]) for part in tried}
    parts = {part.name: _best_cut(part, votes[part.name]) for part in tried}
    if not with_legs:  # they are not guessed to be bare
        parts["trousers"] = Part.usual("trousers", waist=parts["trousers"].cut["waist"])
    return layered(_overlapping(parts, votes))


def _ballot(tried: tuple[Part, ...], figure: Figure, observation: Observation) -> dict[str, _Votes]:
    dense, rest = observation.dense_pose, figure.rest[0]
    transforms = skeleton.bone_transforms(figure.rest[1], figure.pose)
    transforms[..., 3] += figure.position
    posed = skeleton.skin(rest, *skeleton.four_bone_skin(), transforms)
    camera = dense.crop.camera(observation.camera, GARMENT_CELLS)
    body_depth = Raster(camera.size).draw(camera.project(posed), load_body().faces).depth
    draped = drape(tried, figure.shape, rest, posed, transforms)
    return {part.name: _votes(part, draped[part.name], observation, body_depth) for part in tried}


def _pooled(views: list[_Votes]) -> _Votes:
    """A view counts for less if it shows little of the part."""
    total, step = max(sum(len(each.weights) for each in views), 1), (len(views) + 2) // 3
    views = [replace(each, weights=each.weights * (step * len(each.weights) / total)) for each in views]
    return _Votes(*(np.concatenate([getattr(each, f.name)[::step] for each in views]) for f in fields(_Votes)))


def _shows_legs(dense: DensePose) -> bool:
    return dense.shows(anatomy.LEGS[4:] + anatomy.FEET, 0.01) or dense.shows(anatomy.LEGS, _ENOUGH_THIGH)


def _worn(views: Sequence[DensePose]) -> list[str]:
    labels = np.concatenate([dense.labels[::2, ::2].ravel() for dense in views])
    part = np.concatenate([dense.body_part.ravel() for dense in views])

    def share(wanted: Garment, among: Bools, unseen: float) -> float:
        among = among & (labels > 0)
        return float((labels[among] == wanted).mean()) if among.sum() > 25 else unseen

    worn = {name: share(LABELS[name], labels > 0, 0) > least for name, least in _LEAST_SHARE.items()}
    bare_chest = share(_G.SKIN, np.isin(part, anatomy.TORSO), 0) > 0.6
    worn["top"] |= worn["outer"] or not bare_chest
    worn["trousers"] |= not (worn["skirt"] and _shows_legs(views[0]))
    worn["shoes"] = share(_G.SKIN, np.isin(part, anatomy.FEET), 0) < 0.8
    return [name for name in worn if worn[name]]


def _votes(part: Part, draped: Draped, observation: Observation, body_depth: Floats) -> _Votes:
    dense, pattern = observation.dense_pose, part.pattern
    camera = dense.crop.camera(observation.camera, GARMENT_CELLS)
    seen = camera.project(draped.vertices)
    pixels, at_labels = seen[:, :2], seen[:, :2] * (LABEL_CELLS / GARMENT_CELLS)
    label = sample(dense.labels, pixels, cv2.INTER_NEAREST)
    body_part = sample(dense.body_part, at_labels, cv2.INTER_NEAREST)
    in_photo = sample(dense.crop.on_photo(observation.photo, LABEL_CELLS).view(np.uint8), at_labels, cv2.INTER_NEAREST)
    facing = np.einsum("ni,ni->n", draped.outward, unit(camera.position - draped.vertices))
    shown = (seen[:, 2] < sample(body_depth, pixels, cv2.INTER_NEAREST) + 0.02) & (facing > 0.2) & (in_photo > 0)
    shown &= (IS_ARM[body_part] == (pattern.reach > 0)) | (abs(pattern.reach) < 0.08) | (body_part == 0)
    weights: Floats = (label == LABELS[part.name]) - np.isin(label, _UNDER[part.name]).astype(np.float32)
    free = pattern.points[:, 1] < CROTCH * bool(pattern.hanging.any())
    weights -= 0.5 * (free & (label == 0) & (body_part == 0) & (facing > 0.7))
    if part.name == "outer":  # a front that swings open shows what is under it, however long it is
        weights[weights < 0] *= 0.6
    weights *= shown * pattern.areas
    chosen = np.flatnonzero(weights)
    chosen = np.random.default_rng(0).permutation(chosen)[:_VOTES]
    weights = weights[chosen] / max(abs(weights[chosen]).sum(), 0.02)
    return _Votes(pattern.points[chosen], pattern.reach[chosen], weights, label[chosen])


def _best_cut(part: Part, votes: _Votes) -> Part:
    """One parameter at a time, from each start."""
    kind, found, prior = KINDS[part.name], [], _PRIOR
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

    def skin_at(name: str, height: float) -> bool:
        near = (abs(votes[name].points[:, 1] - height) < 0.03) & (votes[name].reach < 0)
        return bool((votes[name].labels[near] == _G.SKIN).sum() > 0.3 * near.sum())

    lower = "skirt" if "skirt" in cuts else "trousers"
    if top := cuts.get("top"):
        hem = SHOULDERS - top["length"] / 100
        if not skin_at("top", hem - 0.02):
            top["tucked"] = float(hem > WAIST - 0.1)
            if top["tucked"]:
                cuts[lower]["waist"] = 100 * (hem - WAIST)
                top["length"] = max(top["length"], 100 * (SHOULDERS - WAIST) - 4) + _OVERLAP
            else:
                cuts[lower]["waist"] = max(cuts[lower]["waist"], KINDS[lower].parameters["waist"].usual)
    if "skirt" in cuts and "trousers" in cuts:
        cuts["trousers"]["waist"] = cuts["skirt"]["waist"] - 3
    if (shoes := cuts.get("shoes")) and (trousers := cuts.get("trousers")):
        hem = WAIST - trousers["length"] / 100
        if hem < shoes["shaft"] / 100 + 0.06 and not skin_at("shoes", (hem + shoes["shaft"] / 100) / 2):
            boots = layered([replace(parts["shoes"], cut=shoes), parts["trousers"]])[-1].name == "shoes"
            trousers["length"] = 100 * WAIST - shoes["shaft"] + (_OVERLAP if boots else 0.5)
            shoes["shaft"] += 0 if boots else min(2.5, 16.5 - shoes["shaft"])
    return [
        Part(name, {key: float(np.clip(value, *KINDS[name].parameters[key][1:3])) for key, value in cut.items()})
        for name, cut in cuts.items()
    ]
