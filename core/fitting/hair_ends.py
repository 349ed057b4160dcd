"""Where hair ends in the photos. Places down each column of its shell vote by their labels, and the best edge wins."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from ..base.arrays import Bools, Floats, Ints, compiled, smoothstep
from ..body.anatomy import Garment
from ..outfit.head.grid import ARCS, BROWS, COLUMNS, CROWN, FROM_FRONT, SHELL, TWIN, baked, height_at
from ..outfit.head.hair import LONGEST, ZONES, ends_of, roots
from ..outfit.parts import Part
from ..outfit.patterns import load_pattern
from ..render.sampling import sample
from .head_view import UNKNOWN, HeadView

_PLACES = np.r_[0.0025:0.24:0.005, 0.245 : ARCS[-2] : 0.01]  # the arcs at which a column may end
_BETWEEN_ROWS = np.array([np.interp(_PLACES, ARCS, row) for row in np.eye(len(ARCS))], np.float32).T
# What a pixel says for hair being there, by its label.
_VOTES = np.full(UNKNOWN + 1, -1, np.float32)
_VOTES[[Garment.NONE, Garment.HAIR, Garment.HAT, Garment.GLASSES, UNKNOWN]] = -0.8, 1, 0, -0.3, 0
_PRIOR = 0.12  # of a vote, for the usual roots
_UNEVEN, _MOST_UNEVEN = 0.3, 0.035  # the cost of each metre between neighbouring ends, and the metres that count
_NARROWEST = 5  # columns
_HIDDEN = 0.05  # metres by which hair goes on behind the shoulders
_HALVES = slice(COLUMNS // 2), slice(COLUMNS // 2, None)
_GATHERED = 0.45  # the share of either side of the back, under which long hair, with both ears free, is a ponytail
_ARCS, _ROOTS = _PLACES[:, None], roots(5.5)


class Ends(NamedTuple):
    hair: Part  # with its lengths, and the usual volume
    scalp_shows: float  # the share of it, over the skull, that is labelled as skin


class _Ballot(NamedTuple):
    """Maps of (places, columns)."""

    votes: Floats  # above 0 for hair
    shown: Floats  # from 0 to 1
    facing: Floats
    label: Ints


def fit_ends(views: Sequence[HeadView], free: Bools) -> Ends:
    """`free` are the pattern's vertices that no hat covers."""
    votes, shown, facing, label = map(np.array, zip(*(_ballot(view, free) for view in views), strict=True))
    weights = shown * facing.clip(0.2)
    pooled, seen = (votes * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-6), shown.max(axis=0)
    last = _last_places(pooled * seen, seen)
    ends, after = _PLACES[last] + 0.0025, np.arange(len(_PLACES))[:, None] - last
    known, behind = (seen * (abs(after - 2) < 3)).sum(axis=0) > 2.5, FROM_FRONT > 95
    below = seen * (_ARCS > 0.24) * (after <= 8) * behind * (ends[behind].max() > _ARCS)
    halves = (
        (below * (pooled > 0))[:, half].sum() / below[:, half].sum() for half in _HALVES if below[:, half].sum() > 5
    )
    coverage = float(min(halves, default=1))
    # Behind, long hair goes on where the body hides it; but what is seen of it from in front proves little.
    turned = facing.max(axis=0)[np.searchsorted(_PLACES, 0.2)]
    behind &= turned < 0
    lost = ~known & (ends > _ROOTS + 0.03)
    ends = np.where(behind, np.minimum(ends + lost * _HIDDEN, max(ends[~behind].max() + _HIDDEN, 0.42)), ends)
    for half in _HALVES:  # what is not seen behind a covered ear is at least as long
        ear, hidden = abs(FROM_FRONT[half] - 82) < 4, (FROM_FRONT[half] > 87) & (turned[half] < 0.1)
        if (least := ends[half][ear].min()) > _ROOTS[half][ear].max() + 0.03:
            known[half] |= hidden & (ends[half] < least) & (FROM_FRONT[half] < 125)
            ends[half] = np.maximum(ends[half], least * hidden)
    cut = _lengths(ends, known)
    if max(cut["side"], cut["front"] - 5) < 14 and cut["back"] > 25 and coverage < _GATHERED:
        cut |= {"ponytail": min(cut["back"] - 4, 50), "back": Part.usual("hair").cut["back"]}
        known &= FROM_FRONT < 105
    usual = ends_of(cut)
    missed = np.where(known, ends - usual, np.where(known[TWIN], ends[TWIN] - usual, 0))
    missed[FROM_FRONT > 110] = missed[FROM_FRONT > 110].clip(-0.04, 0.04)  # a hem is fairly even
    even = median_filter(missed + usual, _NARROWEST, mode="wrap")  # a wisp or a highlight must not notch the edge
    missed = gaussian_filter1d(even, 0.7, mode="wrap") - usual
    scalp = label[(shown > 0) & (facing > 0.2) & (np.minimum(ends, _ROOTS) - 0.012 > _ARCS)] == Garment.SKIN
    return Ends(Part("hair", cut, lengths=tuple(missed.round(4).tolist())), scalp.sum() / max(len(scalp), 50))


def _ballot(view: HeadView, free: Bools) -> _Ballot:
    pattern = load_pattern("hair")
    clear = 0.002 + 0.8 * baked("hair.ears") - baked("hair.slack") * np.tile(smoothstep(70, 45, FROM_FRONT), len(ARCS))
    points = pattern.points.copy()
    points[SHELL] += pattern.outward[SHELL] * clear[:, None]
    vertices, outward = view.posed(pattern, points)
    rows = np.column_stack([view.camera.project(vertices), view.facing(vertices, outward), free])[SHELL]
    x, y, depth, facing, bare = (_BETWEEN_ROWS @ rows.reshape(len(ARCS), -1)).reshape(-1, COLUMNS, 5).transpose(2, 0, 1)
    pixels = np.dstack([x, y])
    label = sample(view.labels, pixels, cv2.INTER_NEAREST)
    shown = (depth < sample(view.depth, pixels, cv2.INTER_NEAREST) + 0.015) * bare
    votes = _VOTES[label]
    # Cropped hair is often labelled as skin, whose colour it has not.
    on_scalp = (label == Garment.SKIN) & (_ARCS < _ROOTS - 0.005)
    votes[on_scalp] = _more_like_hair(view, pixels[on_scalp])
    # A collar or a shoulder may stand in front of the hair behind it, and the skull may be smaller than ours.
    shown *= ~((label > Garment.HAIR) & (facing < 0.15) & (FROM_FRONT > 87))
    shown *= ~((label == Garment.NONE) & (_ARCS < _ROOTS)) * (label != UNKNOWN) * (label != Garment.HAT)
    shown *= (facing > -0.25) | (_ARCS > _ROOTS)
    # Hair below the chin has come round the face, and must not draw a column down over an eye to reach it.
    shown *= (FROM_FRONT > 42) | (_ARCS < 0.23) | (votes < 0)
    votes[(FROM_FRONT < 42) & (votes < 0) & (_ARCS > _ROOTS)] *= 2
    return _Ballot(votes, shown, facing, label)


def _last_places(votes: Floats, shown: Floats) -> Ints:
    votes = votes + _PRIOR * np.sign(_ROOTS - _ARCS) * np.where(_ARCS < _ROOTS, 1, 0.5 + 0.5 * shown)
    worth = np.cumsum(votes * np.gradient(_PLACES)[:, None], axis=0)
    worth[(_ARCS > LONGEST) | ((_ARCS < _ROOTS - 0.02) & (FROM_FRONT > 60))] = -9
    behind = COLUMNS // 2  # where the ring of columns is opened
    return np.roll(_best_path(np.ascontiguousarray(np.roll(worth, -behind, axis=1).T), _PLACES), behind)


def _more_like_hair(view: HeadView, pixels: Floats) -> Floats:
    """From -1 for the face's colour to 1 for the hair's."""
    skin, hair = (view.colour_of(view.around & (view.labels == each)) for each in (Garment.SKIN, Garment.HAIR))
    along = (sample(view.picture, pixels) - skin) @ (hair - skin) / max(float((hair - skin) @ (hair - skin)), 900)
    return 2 * smoothstep(0.1, 0.5, along) - 1


@compiled
def _best_path(worth: Floats, places: Floats) -> Ints:
    """A place for each column (Viterbi), given the `worth` (columns, places) of each."""
    total, before = worth.copy(), np.zeros(worth.shape, np.int64)
    for column in range(1, len(worth)):
        leader = total[column - 1].argmax()
        for place in range(len(places)):
            best, before[column, place] = total[column - 1, leader] - _UNEVEN * _MOST_UNEVEN, leader
            for other in range(max(place - 7, 0), min(place + 8, len(places))):
                value = total[column - 1, other] - _UNEVEN * abs(places[other] - places[place])
                if value > best:
                    best, before[column, place] = value, other
            total[column, place] += best
    path = np.full(len(worth), total[-1].argmax())
    for column in range(len(worth) - 1, 0, -1):
        path[column - 1] = before[column, path[column]]
    return path


def _lengths(ends: Floats, seen: Bools) -> dict[str, float]:
    """The parameters that come nearest to these ends. Hair that is not seen behind is as long as it is in front."""
    cut, centimetres = dict(Part.usual("hair").cut), 100 * (CROWN - height_at(ends))
    for name, (first, last) in ZONES.items():
        own = (first <= FROM_FRONT) & (last >= FROM_FRONT)
        if name == "back":
            own = FROM_FRONT > 104
            longer = centimetres[own & (ends > roots(0) + 0.025)]
            cut[name] = float(np.quantile(longer, 0.75)) if len(longer) > 2 else cut[name]
        elif (own & seen).any():
            cut[name] = float(np.median(centimetres[own & seen]))
    if (brow := seen & (FROM_FRONT < 25)).any():
        cut["hairline"] = float(np.median(100 * (height_at(ends[brow]) - BROWS)))
    if (longest := float(np.sort(centimetres[(FROM_FRONT > 45) & (FROM_FRONT < 104)])[-4])) > 19:
        cut["back"] = max(cut["back"], longest + 100 * _HIDDEN * (longest > 27))
    return within_limits(cut)


def within_limits(cut: dict[str, float]) -> dict[str, float]:
    limits = Part.usual("hair").kind.parameters
    return {name: round(float(np.clip(value, *limits[name][1:3])), 1) for name, value in cut.items()}
