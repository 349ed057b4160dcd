"""The hair as photos show it: its edge, how far it stands off, a bun, and its curl."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening

from ..base.arrays import Bools, Floats, Ints, smoothstep, unit
from ..body.anatomy import Garment
from ..outfit.head.grid import ARCS, COLUMNS, GRID, SHELL, SKULL, TWIN
from ..outfit.head.hair import COILED, STUBBLE, fullness, hair_points
from ..outfit.head.hat import above_band
from ..outfit.head.kinds import HAIR_STYLES
from ..outfit.kind import Cut
from ..outfit.parts import Part
from ..outfit.patterns import load_pattern
from .hair_ends import fit_ends, within_limits
from .head_view import GRAZING, PIXEL, HeadView
from .outline import spread

_ARCS, _TWINS = ARCS.repeat(COLUMNS), np.add.outer(np.arange(len(ARCS)) * COLUMNS, TWIN).ravel()  # over the shell
_SHAVED = 0.35, 0.65  # the share of hair labelled as skin from which it is stubble; and under a quiff
_GRAINY = 0.52  # the coherence under which flat hair is stubble
_BUN_WIDTH, _LEAST_BUN = 15, 0.027  # a bump on the outline: at most this many 5 degree steps wide, and metres high
_TIED, _SURELY_LOOSE, _MAY_BE_COILED = 0.5, 0.1, 0.1  # the network's probabilities
_EARS_FREE, _PULLED_BACK = 13, 2.6  # the most centimetres of length at the sides, and of volume, that tied hair has
_FEMININE, _MASCULINE = 0.35, 0.75  # builds, which decide where the network is unsure that hair is tied
_BARE_BROW, _LARGEST_QUIFF = 4.4, 8.5  # centimetres: of hairline, under which it is a short cut's fringe; and of a bump
_HIDDEN_BUN = {"bun": 7.5, "knot": 16.0}
_RELIEF = -0.06, 0.05  # metres
_NONE_SHOWS = 0.05  # of the pixels round the skull
_MOST_RIM = 220  # vertices
_LEAST_LOOSE = 0.9  # centimetres of volume
_CROPPED, _BUSHY, _FULL = 0.3, 1.7, 4.5  # centimetres of volume at the sides
_STRAIGHT, _TANGLED = (0.68, 0.5), 0.43  # coherence: from straight hair to waves, and under which it is coiled


def fit_hair(views: Sequence[HeadView], hat: Part | None) -> Part:
    """The first view is the main one."""
    pattern = load_pattern("hair")
    free = np.ones(len(pattern.points), bool) if hat is None else above_band(hat.cut, pattern.points) < -0.01
    hair, scalp_shows = fit_ends(views, free)
    inside, flat, long = hair.inside(), {**hair.whole_cut, "volume": 0}, hair.cut["back"] > 21
    points, among = hair_points(flat, inside, np.zeros(len(inside), np.float32)), free & (inside > 0.008)
    among[SHELL.stop :] = False
    rims, gaps, buns = zip(*(_outline(view, points, among, hat is None) for view in views), strict=True)
    rim, metres = np.concatenate(rims), np.concatenate(gaps)
    if hat and not long and views[0].share_of(Garment.HAIR) < _NONE_SHOWS:  # locks would be invented
        return Part.usual("hair", **HAIR_STYLES["cropped"])
    if len(rim) < 8:
        return replace(hair, cut={**hair.cut, "volume": _LEAST_LOOSE})
    bun = max(buns, key=lambda each: each.get("bun", 0)) if 4 * sum(map(bool, buns)) >= len(buns) else {}
    masculinity, tied = views[0].masculinity, views[0].chance_of("tied") > _TIED
    loose = views[0].chance_of("tied") < (_TIED if masculinity > _MASCULINE else _SURELY_LOOSE)
    if bun and loose and bun["bun"] < _LARGEST_QUIFF:
        rims, gaps, _ = zip(*(_outline(view, points, among, bare=False) for view in views), strict=True)
        rim, metres, bun = np.concatenate(rims), np.concatenate(gaps), {}
    if bun and tied and long and len(views) == 1:  # what seems to hang behind it is a collar, or a shadow
        hair, long = Part.usual("hair", hairline=hair.cut["hairline"]), False
        inside, flat = hair.inside(), {**hair.whole_cut, "volume": 0}
    arcs = _ARCS[rim]
    on_head = (arcs < 0.24) | (arcs.min() >= 0.24)
    # Rows are close together at the crown, which would otherwise decide.
    full = (metres / np.maximum(fullness(flat, inside)[rim], 0.6))[on_head]
    volume = 100 * float(np.average(full, weights=arcs[on_head].clip(max=0.1)))
    at_sides = 100 * float(np.median(metres[beside])) if (beside := on_head & (arcs > 0.07)).any() else 0
    coherence, quiff = _coherence(views[0]), metres[arcs < 0.04].max(initial=0) > 0.022
    sleek = hair.cut["side"] < _EARS_FREE and volume < _PULLED_BACK
    pulled_back = hair.cut["hairline"] > _BARE_BROW and (tied or masculinity < _FEMININE)
    if sleek and pulled_back and not (bun or hat or long or hair.cut["ponytail"]):
        # From behind or the side, a knot would have shown.
        bun = _HIDDEN_BUN if all(abs(view.observation.keypoints.heading) < 50 for view in views) else {}
    cropped = scalp_shows > _SHAVED[int(quiff)] or (volume < _LEAST_LOOSE and coherence < _GRAINY)
    curl = _curl(coherence, long, 1 if hat else at_sides) * (not bun)
    curl *= curl < COILED or views[0].chance_of("coiled") > _MAY_BE_COILED  # short, tousled hair is as incoherent
    if hat:  # what little shows says nothing of the rest
        volume = min(max(volume, _LEAST_LOOSE), 3 if long else 1.2)
    elif hair.cut["hairline"] < 4 or long or bun:  # not cropped, even if the skull alone fills the outline
        volume = max(volume, _LEAST_LOOSE)
    elif cropped:
        volume, curl = 0, 2.6
    elif curl < 2:  # combed flat
        volume = max(volume, STUBBLE + 0.1)
    cut = within_limits({**hair.cut, **bun, "volume": volume, "curl": curl})
    return Part("hair", cut, *_relief(flat | cut, inside, rim, metres), lengths=hair.lengths)


def _outline(view: HeadView, points: Floats, among: Bools, bare: bool) -> tuple[Ints, Floats, dict[str, float]]:
    """The shell's vertices on the outline, their gaps to the photo's, and a bun's parameters if there is one."""
    vertices, outward = (each[SHELL] for each in view.posed(load_pattern("hair"), points))
    rim, metres = view.gaps(vertices, outward, among[SHELL], Garment.HAIR)
    gaps, bun = np.zeros(len(rim)), dict[str, float]()
    if bare:
        bun, metres = _bun(view, vertices[rim], metres, _ARCS[rim] < 0.22)
    gaps[rim] = metres
    # Where an arm or the photo's edge hides one side, it is like the other.
    alone = cv2.blur(rim.reshape(GRID).astype(np.float32), (9, 3)).ravel() < 0.01
    hidden = alone & rim[_TWINS] & among[SHELL] & (abs(view.facing(vertices, outward)) < GRAZING)
    gaps[hidden] = gaps[_TWINS[hidden]]
    return np.flatnonzero(rim | hidden), gaps[rim | hidden], bun


def _relief(cut: Cut, inside: Floats, rim: Ints, metres: Floats) -> tuple[Floats, Floats]:
    """What the volume leaves of the gaps: as the part's relief, and its swing."""
    pattern, share = load_pattern("hair"), fullness(cut, inside)
    left = metres - cut["volume"] / 100 * share[rim]
    points, outward, grain = (each[SHELL] for each in (pattern.points, pattern.outward, pattern.grain))
    worn, some = inside[SHELL] > -0.02, np.random.default_rng(0).permutation(len(rim))[:_MOST_RIM]
    worn[rim] = True
    whole, places = np.zeros(len(share), np.float32), (np.cumsum(worn) - 1)[rim[some]]
    whole[worn] = spread(points[worn], outward[worn], grain[worn], places, left[some], (0.03, 0.06))
    whole = whole.clip(*_RELIEF) * smoothstep(0, 0.45, share)
    whole = whole.clip(max=0.004) if cut["volume"] < STUBBLE else whole
    # Hair that hangs out to one side does so because the head is tilted, or the wind blows.
    swing = (whole - whole[_TWINS].clip(0) - 0.005).clip(0) * smoothstep(0.13, 0.21, _ARCS)
    relief, swing = (np.pad(each, (0, len(inside) - len(each))).astype(np.float32) for each in (whole - swing, swing))
    return relief, swing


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
    size = 200 * (float(bump.max() + 0.5 * smooth[peak]) + 0.105 - float(places[knot] @ towards)) / 1.4
    without = np.minimum(metres, np.interp(angles, turns, smooth, period=2 * np.pi) + 0.003)
    return {"bun": max(size, 7), "knot": 100 * float(knots[knot])}, np.where(on_head, without, metres)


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
