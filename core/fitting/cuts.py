"""Which parts a person wears, and where each ends, from the labels of the photo's pixels.

Each whole pattern is laid over the photo. A vertex on its own label speaks for being inside the part's edge, and one on
whatever would be under the part speaks against it. The parameters are those that the vertices agree with best.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Observation
from ..base.arrays import Bools, Bytes, Floats, unit
from ..body import anatomy, skeleton
from ..body.anatomy import CUT_VALUES, EDGES, IS_ARM, Garment
from ..body.model import load_body
from ..outfit.dressing import Draped, drape
from ..outfit.parts import CROTCH, KINDS, LABELS, SHOULDERS, WAIST, Part, layered
from ..outfit.patterns import Pattern, load_pattern
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import Raster
from ..render.sampling import sample
from .agreement import from_the_front
from .predictions import Prediction, predicted_cuts

_G = Garment
_UNDER = {  # what shows where a part ends
    "top": (_G.SKIN, _G.TROUSERS, _G.SKIRT, _G.SHOES),
    "outer": (_G.SKIN, _G.TOP, _G.TROUSERS, _G.SKIRT, _G.SHOES),
    "trousers": (_G.SKIN, _G.TOP, _G.SHOES),
    "skirt": (_G.SKIN, _G.TOP, _G.TROUSERS, _G.SHOES),
    "shoes": (_G.SKIN, _G.TROUSERS),
}
_FINER_EDGES = {"top": ("neck_width",), "outer": ("aside", "neck_width")}  # which the network does not predict
# A narrow opening and a deep neckline explain the same shirt.
_CUT_AWAY = {"opening": 0.0, "cutaway": 16.0, "neckline": 30.0, "neck_width": -3.0}
_KNEES, _FEW_VOTES = 0.5, 0.01  # metres up the mean body; and a share of all votes
_LEAST_SHARE = {"top": 0.015, "outer": 0.09, "trousers": 0.03, "skirt": 0.045}  # of the person's pixels
_DOUBT = 2.0  # times as many, for a part that the network is sure is not worn
_OVER_TROUSERS = 0.25  # the least chance of a skirt that is labelled beside trousers or tights
_LEAST_AREA = 0.03  # square metres of a generated part that show
_ENOUGH_THIGH = 0.24  # of the person's pixels, in a photo that stops above the knees
_VOTES, _TRIES = 600, 22  # vertices that vote, and values tried of each parameter
_FRONT, _FRONT_ODDS = 0.09, 4  # metres from the middle, within which a vertex is so much likelier to vote
_SOFTNESS = 0.006  # metres to each side of an edge, within which a vote counts less
_PRIOR = 0.001  # the share of all votes that it takes to move a parameter by its likely error
_UNPREDICTED = 0.25  # the likely error of a parameter's usual value, as a share of its range
_VAGUE = 0.7  # of that error
_HIGH_COLLAR = {"top": 2.0, "outer": 0.6}  # centimetres
_LAPEL = 6.5  # centimetres, of a collared front that opens
_UNDER_A_HEM = 0.25  # metres between trousers and shoes; a longer gap with no skin in it is tights or out of sight
_TIGHTS = {"ease": -3.0, "hem_ease": -4.0}  # what trousers under a skirt are, until the outline says otherwise
_OVERLAP = 7.0  # centimetres by which one garment goes on under the next


@dataclass(frozen=True, eq=False)
class _Votes:
    points: Floats  # (n, 3) on the pattern
    reach: Floats
    weights: Floats  # (n,) above 0 for being inside the edge
    labels: Bytes

    @classmethod
    def among(cls, pattern: Pattern, weights: Floats, labels: Bytes) -> "_Votes":
        """A sample of the vertices, with more of them down the front, where edges are narrow."""
        (x, _, z), keys = pattern.points.T, np.random.default_rng(0).random(len(weights))
        odds = np.where((abs(x) < _FRONT) & (z > 0.02), _FRONT_ODDS, 1)
        odds = np.minimum(odds * _VOTES / max(odds[weights != 0].sum(), 1), 1)
        chosen = np.flatnonzero((weights != 0) & (keys < odds))
        shares = (weights / odds)[chosen].astype(np.float32)
        shares /= max(abs(shares).sum(), 0.02)
        return cls(pattern.points[chosen], pattern.reach[chosen], shares, labels[chosen])


def fit_cuts(views: Sequence[tuple[Figure, Observation]]) -> tuple[Part, ...]:
    """The parts, with their edges and their usual ease. The hips are always dressed."""
    with_legs = [observation.dense_pose for _, observation in views if _shows_legs(observation.dense_pose)]
    tried = tuple(map(Part.usual, _worn(with_legs or [observation.dense_pose for _, observation in views])))
    ballots = [_ballot(tried, *view) for view in views]
    votes = {part.name: _pooled([ballot[part.name] for ballot in ballots]) for part in tried}
    # From behind, the network can only guess at a neckline or an opening.
    expected = predicted_cuts([each.dense_pose for each in from_the_front([each for _, each in views])])
    parts = {part.name: _best_cut(part, votes[part.name], expected.get(part.name, {})) for part in tried}
    if not with_legs:  # they are not guessed to be bare
        parts["trousers"] = Part.usual("trousers", waist=parts["trousers"].cut["waist"])
        parts |= {"shoes": Part.usual("shoes")} if "shoes" in parts else {}
    return layered(_collared(part, expected.get(part.name, {})) for part in _overlapping(parts, votes))


def true_cuts(garments: Bytes) -> Floats:
    """CUT_VALUES of a generated person, from the Garment at each texel of the body's layout. NaN is unknown."""
    values = {}
    for name, edges in EDGES.items():
        part, label = Part.usual(name), sample(garments, load_pattern(name).query * len(garments), cv2.INTER_NEAREST)
        own = label == LABELS[name]
        values[name, "worn"] = worn = part.pattern.areas[own].sum() > _LEAST_AREA
        weights = (own - np.isin(label, (_G.NONE, *_UNDER[name])).astype(np.float32)) * part.pattern.areas
        cut = _best_cut(part, _Votes.among(part.pattern, weights, label), {}).cut if worn else {}
        for edge in edges:
            _, least, most, _ = part.kind.parameters[edge]
            values[name, edge] = (cut.get(edge, np.nan) - least) / (most - least)
    return np.array([values[each] for each in CUT_VALUES], np.float32)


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
    """A view counts for less if it shows little of the part. Many views count for more than one, against a prior."""
    total, step = max(sum(len(each.weights) for each in views), 1), (len(views) + 2) // 3
    views = [
        replace(each, weights=each.weights * (step * len(views) ** 0.5 * len(each.weights) / total)) for each in views
    ]
    return _Votes(*(np.concatenate([getattr(each, f.name)[::step] for each in views]) for f in fields(_Votes)))


def _shows_legs(dense: DensePose) -> bool:
    return dense.shows(anatomy.LEGS[4:] + anatomy.FEET, 0.01) or dense.shows(anatomy.LEGS, _ENOUGH_THIGH)


def _worn(views: Sequence[DensePose]) -> list[str]:
    labels = np.concatenate([dense.labels[::2, ::2].ravel() for dense in views])
    part = np.concatenate([dense.body_part.ravel() for dense in views])

    def share(wanted: Garment, among: Bools, unseen: float) -> float:
        among = among & (labels > 0)
        return float((labels[among] == wanted).mean()) if among.sum() > 25 else unseen

    chances = {name: each["worn"].value for name, each in predicted_cuts(views).items()}
    # The surer the network is of a part, the fewer pixels it takes.
    worn = {
        name: share(LABELS[name], labels > 0, 0) > least * _DOUBT ** (1 - 2 * chances.get(name, 0.5))
        for name, least in _LEAST_SHARE.items()
    }
    worn["skirt"] &= not worn["trousers"] or chances.get("skirt", 1) > _OVER_TROUSERS
    bare_chest = share(_G.SKIN, np.isin(part, anatomy.TORSO), 0) > 0.6
    worn["top"] |= worn["outer"] or not bare_chest
    # Of tights under a long skirt little shows, but more than of skin.
    on_legs = np.isin(part, anatomy.LEGS) & np.isin(labels, (_G.SKIN, _G.TROUSERS))
    worn["trousers"] |= share(_G.TROUSERS, on_legs, 0) > 0.6 or not (worn["skirt"] and _shows_legs(views[0]))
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
    return _Votes.among(pattern, weights * shown * pattern.areas, label)


def _best_cut(part: Part, votes: _Votes, expected: Mapping[str, Prediction]) -> Part:
    """One parameter at a time, from each start. The network's prediction decides what the votes leave open."""
    kind, found, names = KINDS[part.name], [], EDGES[part.name] + _FINER_EDGES.get(part.name, ())
    priors = {
        name: Prediction(each.usual, (each.most - each.least) * _UNPREDICTED) for name, each in kind.parameters.items()
    }
    # A vague prediction is a mean of long and short, which nobody wears.
    priors |= {
        name: each for name, each in expected.items() if name in priors and each.error < _VAGUE * priors[name].error
    }

    def cost(name: str, values: Floats) -> Floats:
        return _PRIOR * abs(values - priors[name].value) / priors[name].error

    for start in [{}, _cut_away(votes)] if part.name == "outer" else [{}]:
        cut, agreement = {**part.cut, **{name: priors[name].value for name in names}, **start}, 0.0
        for name in names * 2:
            _, least, most, _ = kind.parameters[name]
            nearby = cut[name] + (most - least) / _TRIES * np.linspace(-0.5, 0.5, 5)
            values = np.r_[np.linspace(least, most, _TRIES), priors[name].value, nearby].clip(least, most).astype("f4")
            inside = kind.inside(votes.points, votes.reach, cut | {name: values[:, None]})
            scores = (inside / _SOFTNESS).clip(-1, 1) @ votes.weights / 2
            best = (scores - cost(name, values)).argmax()
            cut[name], agreement = round(float(values[best]), 1), float(scores[best])
        found.append((agreement - sum(float(cost(name, np.array(cut[name]))) for name in names), cut))
    return replace(part, cut=max(found, key=lambda each: each[0])[1])


def _cut_away(votes: _Votes) -> dict[str, float]:
    """Another start for a coat, whose fronts part where the votes are against it."""
    x, y, z = votes.points.T
    against = -np.minimum(votes.weights, 0) * (z > 0.05) * (y < WAIST) * (y > _KNEES) * (votes.reach < 0)
    aside = 100 * float(against @ x) / (float(against.sum()) + _FEW_VOTES)
    return _CUT_AWAY | {"aside": float(np.clip(aside, *KINDS["outer"].parameters["aside"][1:3]))}


def _collared(part: Part, expected: Mapping[str, Prediction]) -> Part:
    """A collar is turned down if the votes and the network both find it high. Where its front opens, it has lapels."""
    if "collar" not in expected:
        return part
    cut, turned_down = part.cut, part.cut["collar"] + expected["collar"].value > 2 * _HIGH_COLLAR[part.name]
    opens = part.name == "outer" and (cut["opening"] > 1 or cut["neckline"] > 12)
    return replace(
        part, cut={**cut, "turned_down": float(turned_down)} | ({"lapel": _LAPEL} if turned_down and opens else {})
    )


def _overlapping(parts: dict[str, Part], votes: dict[str, _Votes]) -> list[Part]:
    """Where two parts meet with no skin between them, the inner one goes on under the other."""
    cuts = {name: dict(part.cut) for name, part in parts.items()}

    def skin_at(name: str, height: float, within: float = 0.03) -> bool:
        near = (abs(votes[name].points[:, 1] - height) < within) & (votes[name].reach < 0)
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
        cuts["trousers"] |= _TIGHTS | {"waist": cuts["skirt"]["waist"] - 3}
    if (shoes := cuts.get("shoes")) and (trousers := cuts.get("trousers")):
        hem = WAIST - trousers["length"] / 100
        middle, gap = (hem + shoes["shaft"] / 100) / 2, hem - shoes["shaft"] / 100
        if gap < _UNDER_A_HEM and not skin_at("shoes", middle, max(gap / 2, 0.03)):
            boots = layered([replace(parts["shoes"], cut=shoes), parts["trousers"]])[-1].name == "shoes"
            trousers["length"] = 100 * WAIST - shoes["shaft"] + (_OVERLAP if boots else 0.5)
            shoes["shaft"] += 0 if boots else min(2.5, 16.5 - shoes["shaft"])
    return [
        Part(name, {key: float(np.clip(value, *KINDS[name].parameters[key][1:3])) for key, value in cut.items()})
        for name, cut in cuts.items()
    ]
