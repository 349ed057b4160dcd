"""The hair as a photo shows it: where each column of its shell ends, how far it stands off, and how it is worn."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening

from ..base.arrays import Bools, Floats, Ints, compiled, smoothstep, unit
from ..body.anatomy import Garment
from ..outfit.head.grid import ARCS, BROWS, COLUMNS, CROWN, FROM_FRONT, GRID, SHELL, SKULL, baked, height_at
from ..outfit.head.hair import LONGEST, ZONES, ends_of, fullness, hair_points, roots
from ..outfit.head.hat import above_band
from ..outfit.parts import Part
from ..outfit.patterns import load_pattern
from ..render.sampling import sample
from .head_view import GRAZING, PIXEL, UNKNOWN, HeadView
from .outline import spread

_PLACES = np.r_[0.0025:0.24:0.005, 0.245 : ARCS[-2] : 0.01]  # the arcs at which a column may end
_BETWEEN_ROWS = np.array([np.interp(_PLACES, ARCS, row) for row in np.eye(len(ARCS))], np.float32).T
# What a pixel says for hair being there, by its label.
_VOTES = np.full(UNKNOWN + 1, -1, np.float32)
_VOTES[[Garment.NONE, Garment.HAIR, Garment.HAT, Garment.GLASSES, UNKNOWN]] = -0.8, 1, 0, -0.3, 0
_PRIOR = 0.12  # of a vote, for the usual roots
_UNEVEN, _MOST_UNEVEN = 0.3, 0.035  # the cost of each metre between neighbouring ends, and the metres that count
_TWIN = -np.arange(COLUMNS) % COLUMNS
_HIDDEN = 0.05  # metres by which hair goes on behind the shoulders
_BUN_WIDTH, _LEAST_BUN = 15, 0.027  # a bump on the outline: at most this many 5 degree steps wide, and metres high
_RELIEF = -0.06, 0.05  # metres
_LEAST_LOOSE = 0.9  # centimetres of volume
_CROPPED, _BUSHY, _FULL = 0.3, 1.7, 4.5  # centimetres of volume at the sides
_STRAIGHT, _TANGLED = (0.68, 0.5), 0.43  # coherence: from straight hair to waves, and under which it is coiled


def fit_hair(view: HeadView, hat: Part | None) -> Part:
    pattern = load_pattern("hair")
    free = np.ones(len(pattern.points), bool) if hat is None else above_band(hat.cut, pattern.points) < -0.01
    ends, seen, coverage = _column_ends(view, free)
    cut = _lengths(ends, seen)
    if max(cut["side"], cut["front"] - 5) < 14 and cut["back"] > 26 and coverage < 0.62:
        cut |= {"ponytail": min(cut["back"] - 6, 50), "back": Part.usual("hair").cut["back"]}
        seen = seen & (FROM_FRONT < 105)
    usual = ends_of(cut)
    missed = np.where(seen, ends - usual, np.where(seen[_TWIN], ends[_TWIN] - usual, 0))
    missed[FROM_FRONT > 110] = missed[FROM_FRONT > 110].clip(-0.04, 0.04)  # a hem is fairly even
    missed = gaussian_filter1d(missed + usual, 0.7, mode="wrap") - usual
    return _filled(view, Part("hair", cut, lengths=tuple(missed.round(4).tolist())), free)


def _column_ends(view: HeadView, free: Bools) -> tuple[Floats, Bools, float]:
    """The arc at which each column ends, whether the photo shows that, and how much of what hangs behind is hair."""
    pattern = load_pattern("hair")
    clear = 0.002 + 0.8 * baked("hair.ears") - baked("hair.slack") * np.tile(smoothstep(70, 45, FROM_FRONT), len(ARCS))
    points = pattern.points.copy()
    points[SHELL] += pattern.outward[SHELL] * clear[:, None]
    vertices, outward = view.posed(pattern, points)
    rows = np.column_stack([view.camera.project(vertices), view.facing(vertices, outward), free])[SHELL]
    x, y, depth, facing, bare = (_BETWEEN_ROWS @ rows.reshape(len(ARCS), -1)).reshape(-1, COLUMNS, 5).transpose(2, 0, 1)
    pixels, arcs, shortest = np.dstack([x, y]), _PLACES[:, None], roots(5.5)
    label = sample(view.labels, pixels, cv2.INTER_NEAREST)
    shown = (depth < sample(view.depth, pixels, cv2.INTER_NEAREST) + 0.015) * bare
    votes = _VOTES[label]
    # Cropped hair is often labelled as skin, whose colour it has not.
    on_scalp = (label == Garment.SKIN) & (arcs < shortest - 0.005)
    votes[on_scalp] = _more_like_hair(view, pixels[on_scalp])
    # A collar or a shoulder may stand in front of the hair behind it, and the skull may be smaller than ours.
    shown *= ~((label > Garment.HAIR) & (facing < 0.15) & (FROM_FRONT > 87))
    shown *= ~((label == Garment.NONE) & (arcs < shortest)) * (label != UNKNOWN) * (label != Garment.HAT)
    shown *= (facing > -0.25) | (arcs > shortest)
    votes = votes * shown + _PRIOR * np.sign(shortest - arcs) * np.where(arcs < shortest, 1, 0.5 + 0.5 * shown)
    worth = np.cumsum(votes * np.gradient(_PLACES)[:, None], axis=0)
    worth[(arcs > LONGEST) | ((arcs < shortest - 0.02) & (FROM_FRONT > 60))] = -9
    start = COLUMNS // 2
    last = np.roll(_best_path(np.ascontiguousarray(np.roll(worth, -start, axis=1).T), _PLACES), start)
    ends, after = _PLACES[last] + 0.0025, np.arange(len(_PLACES))[:, None] - last
    seen = (shown * (abs(after - 2) < 3)).sum(axis=0) > 2.5
    lost = ~seen & (ends > shortest + 0.03) & (FROM_FRONT > 87)  # it goes on where the body hides it
    below = shown * (arcs > 0.24) * (after <= 8) * (FROM_FRONT > 95) * (arcs < ends[FROM_FRONT > 95].max())
    coverage = float((below * (label == Garment.HAIR)).sum() / max(below.sum(), 1))
    behind = (FROM_FRONT > 87) & (facing[np.searchsorted(_PLACES, 0.2)] < 0)
    ends = np.where(behind, np.minimum(ends + lost * _HIDDEN, max(ends[~behind].max() + _HIDDEN, 0.42)), ends)
    return ends, seen, coverage


def _more_like_hair(view: HeadView, pixels: Floats) -> Floats:
    """From -1 for the face's colour to 1 for the hair's."""
    skin, hair = (view.colour_of(view.around & (view.labels == each)) for each in (Garment.SKIN, Garment.HAIR))
    along = (sample(view.picture, pixels) - skin) @ (hair - skin) / max(float((hair - skin) @ (hair - skin)), 900)
    return 2 * smoothstep(0.25, 0.7, along) - 1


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
    return _within_limits(cut)


def _filled(view: HeadView, hair: Part, free: Bools) -> Part:
    """With the volume, the bun and the relief that take it to the photo's outline."""
    pattern, inside, flat = hair.pattern, hair.inside(), hair.whole_cut | {"volume": 0}
    vertices, outward = view.posed(pattern, hair_points(flat, inside, np.zeros(len(inside), np.float32)))
    on_shell = np.arange(len(inside)) < SHELL.stop
    rim, metres = view.gaps(vertices, outward, on_shell & free & (inside > 0.008), Garment.HAIR)
    # Where an arm or the photo's edge hides one side, it is like the other.
    twin, gaps = np.add.outer(np.arange(len(ARCS)) * COLUMNS, _TWIN).ravel(), np.zeros(len(inside))
    hidden = ~rim & (abs(view.facing(vertices, outward)) < GRAZING) & on_shell & (inside > 0.008)
    hidden[SHELL] &= rim[twin] & (cv2.blur(rim[SHELL].reshape(GRID).astype(np.float32), (9, 3)).ravel() < 0.01)
    gaps[rim] = metres
    gaps[hidden] = gaps[twin[hidden[SHELL]]]
    rim |= hidden
    metres = gaps[rim]
    if len(metres) < 8:
        return Part("hair", {**hair.cut, "volume": 0.8}, lengths=hair.lengths)
    arcs = ARCS.repeat(COLUMNS)[rim[SHELL]]
    bun, metres = _bun(view, vertices[rim], metres, arcs < 0.22) if free.all() else ({}, metres)
    share = fullness(flat, inside)[rim[SHELL]]
    on_head = (arcs < 0.24) | (arcs.min() >= 0.24)
    # Rows are close together at the crown, which would otherwise decide.
    volume = 100 * float(np.average((metres / np.maximum(share, 0.6))[on_head], weights=arcs[on_head].clip(max=0.1)))
    if hair.cut["hairline"] < 4 or hair.cut["back"] > 21:  # not cropped, even if the skull alone fills the outline
        volume = max(volume, _LEAST_LOOSE)
    at_sides = 100 * float(np.median(metres[beside])) if (beside := on_head & (arcs > 0.07)).any() else 0
    curl = _curl(_coherence(view), hair.cut["back"] > 21, at_sides) * (not bun)
    cut = _within_limits({**hair.cut, **bun, "volume": volume, "curl": curl})
    shares = np.zeros(len(inside), np.float32)
    shares[SHELL] = fullness(flat | cut, inside)
    left = metres - cut["volume"] / 100 * shares[rim]
    relief = spread(pattern.points, pattern.outward, pattern.grain, np.flatnonzero(rim), left, (0.03, 0.06))
    relief = relief.clip(*_RELIEF) * on_shell * smoothstep(0, 0.45, shares)
    # Hair that hangs out to one side does so because the head is tilted, or the wind blows.
    swing = np.zeros(len(inside), np.float32)
    swing[SHELL] = (relief[SHELL] - relief[twin].clip(0) - 0.005).clip(0) * smoothstep(0.13, 0.21, ARCS.repeat(COLUMNS))
    return Part("hair", cut, (relief - swing).astype(np.float32), swing, lengths=hair.lengths)


def _bun(view: HeadView, rim: Floats, metres: Floats, on_head: Bools) -> tuple[dict[str, float], Floats]:
    """A bump on the outline, over the middle of the head: its parameters, and the outline without it."""
    middle, turns = view.camera.project(view.carried(SKULL))[:2], np.arange(72) * np.pi / 36
    x, y = (view.camera.project(rim)[:, :2] - middle).T
    angles = np.arctan2(x, y) % (2 * np.pi)
    if on_head.sum() < 20:
        return {}, metres
    outline = gaussian_filter1d(np.interp(turns, angles[on_head], metres[on_head], period=2 * np.pi), 0.8, mode="wrap")
    smooth = grey_opening(outline, _BUN_WIDTH, mode="wrap")
    bump, knots = outline - smooth, np.arange(0.03, 0.19, 0.01)
    back = load_pattern("hair").points[SHELL].reshape(*GRID, 3)[np.searchsorted(ARCS, knots), COLUMNS // 2]
    places = (view.camera.project(view.carried(back))[:, :2] - middle) * PIXEL
    peak = gaussian_filter1d(bump, 2, mode="wrap").argmax()
    towards = np.array([np.sin(turns[peak]), np.cos(turns[peak])])
    knot = int((places @ towards).argmax())
    if (
        bump.max() < max(_LEAST_BUN, smooth[peak])
        or unit(places[knot]) @ towards < 0.88
        or places[knot] @ towards < 0.06
    ):
        return {}, metres
    # Its middle is 0.55 of its radius off the hair, and it is 0.85 as tall as it is wide.
    size = 200 * (float(bump.max()) + 0.095 - float(places[knot] @ towards)) / 1.4
    without = np.minimum(metres, np.interp(angles, turns, smooth, period=2 * np.pi) + 0.003)
    return {"bun": max(size, 6), "knot": 100 * float(knots[knot])}, np.where(on_head, without, metres)


def _curl(coherence: float, long: bool, at_sides: float) -> float:
    """Centimetres. `at_sides` is the hair's volume there."""
    if coherence < _TANGLED and not _CROPPED < at_sides < _BUSHY + 1.5 * long:
        return 2.6
    if coherence < _STRAIGHT[1] and at_sides > _FULL:
        return 3
    return 1.4 * float(smoothstep(*_STRAIGHT, coherence)) * long


def _coherence(view: HeadView) -> float:
    """From 0 to 1: how well the directions of neighbouring strands agree, by their structure tensor."""
    hair = cv2.erode((view.labels == Garment.HAIR).view(np.uint8), np.ones((5, 5), np.uint8))
    if hair.sum() < 120:
        return 1
    left, top, width, height = cv2.boundingRect(hair)
    window = slice(top, top + height), slice(left, left + width)
    grey = np.log(cv2.cvtColor(view.picture[window], cv2.COLOR_RGB2GRAY) + np.float32(25))
    grey -= cv2.GaussianBlur(grey, (0, 0), 2)
    x, y = (cv2.Sobel(grey, -1, *order) * hair[window] for order in ((1, 0), (0, 1)))
    tensor = cv2.GaussianBlur(cv2.merge([x * x - y * y, 2 * x * y, x * x + y * y]), (0, 0), 4)[hair[window] > 0]
    return float(np.hypot(tensor[:, 0], tensor[:, 1]).sum() / (tensor[:, 2].sum() + 1e-6))


def _within_limits(cut: dict[str, float]) -> dict[str, float]:
    limits = Part.usual("hair").kind.parameters
    return {name: round(float(np.clip(value, *limits[name][1:3])), 1) for name, value in cut.items()}
