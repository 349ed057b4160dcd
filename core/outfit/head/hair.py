"""Where hair ends, and how it stands off the head. Each column of its shell has one end: a hairline, or a hem."""

from functools import lru_cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...base.arrays import Floats, smoothstep, unit
from ...render.sampling import sample
from ..kind import Cut
from ..patterns import load_pattern
from . import grid
from .grid import ANGLES, ARCS, BROWS, COLUMNS, CROWN, FROM_FRONT, GRID, SHELL, arc_at, baked

# By degrees from the front, the height at which hair stops growing: temple, sideburn, over the ear, and nape.
_ROOTS = (
    (0, 22, 36, 48, 60, 67, 73, 79, 100, 108, 120, 140, 180),
    (1.667, 1.667, 1.658, 1.63, 1.606, 1.578, 1.578, 1.606, 1.606, 1.585, 1.555, 1.535, 1.528),
)
ZONES = {"front": (52, 72), "side": (78, 102), "back": (118, 180)}  # degrees within which a parameter is the length
LONGEST = np.interp(
    FROM_FRONT, (74, 80, 85, 90, 95, 101), (ARCS[-2], 0.32, 0.29, 0.29, 0.32, ARCS[-2])
)  # the shoulders part the hair
WAVY, COILED = 0.7, 2.0  # centimetres of curl
STUBBLE = 0.35  # centimetres of volume, under which short hair has no locks
WAVELENGTH = 0.085  # metres
_FRINGE = 2.2  # centimetres of hairline, under which hair is combed down over the forehead
_CELL, _GIRTH = 0.003, 0.085  # metres: a pixel of the map of distances, and the radius at which it is true to scale
_THINNEST = 0.0035  # metres over the scalp
_AT_EDGE = 0.7  # of its volume, that hanging hair keeps at its edge
_LEAST_TIED = 2.0  # centimetres of ponytail or bun


@lru_cache(maxsize=4)
def roots(hairline: float) -> Floats:
    """For each column, the arc at which the shortest hair ends."""
    lowered = (BROWS + hairline / 100 - _ROOTS[1][0]) * smoothstep(58, 30, FROM_FRONT)
    return arc_at(np.interp(FROM_FRONT, *_ROOTS) + lowered)


def ends_of(cut: Cut) -> Floats:
    """For each column, the arc at which it ends. The cut's `lengths` is the metres that the photo adds to each."""
    return _ends(cut["front"], cut["side"], cut["back"], cut["hairline"], cut.get("lengths", ()))


@lru_cache(maxsize=4)
def _ends(ahead: float, beside: float, behind: float, hairline: float, added: tuple[float, ...]) -> Floats:
    front, side, back = arc_at(CROWN - np.array([ahead, beside, behind]) / 100)
    lengths = np.interp(FROM_FRONT, np.ravel(list(ZONES.values())), (front, front, side, side, back, back))
    lengths -= 0.1 * (lengths - side).clip(0) * smoothstep(175, 110, FROM_FRONT) * (FROM_FRONT > 90)  # a round hem
    lengths *= smoothstep(38, 50, FROM_FRONT)
    shortest = roots(hairline) - 0.02 * smoothstep(75, 110, FROM_FRONT)
    return (np.maximum(lengths, shortest) + np.asarray(added or 0)).clip(0.01, LONGEST)


def hanging_of(cut: Cut) -> Floats:
    """For each column, from 0 where hair lies on the head to 1 where it falls past the roots."""
    beyond = smoothstep(0.012, 0.055, ends_of(cut) - roots(_FRINGE))
    return gaussian_filter1d(beyond, 1.2, mode="wrap")


def combing_of(cut: Cut) -> str:
    """Which of the baked ways for strands to run suits the cut."""
    tied, length = max(cut["ponytail"], cut["bun"]) >= _LEAST_TIED, max(cut["front"], cut["side"], cut["back"] - 8)
    if cut["volume"] < STUBBLE and length < 13 and not tied:
        return "stubble"
    if cut["curl"] >= COILED:
        return "coils"
    if tied:
        return "tied" if cut["knot"] > 6 else "straight"
    if length < 16:
        return "short"
    return "waves" if cut["curl"] >= WAVY else "straight" if cut["hairline"] < _FRINGE else "parted"


def within_edge(cut: Cut, angle: Floats, arc: Floats) -> Floats:
    """The metres by which places on the shell lie within the hair's edge."""
    distances = _distances(ends_of(cut).tobytes())
    return sample(distances, np.stack([(angle % (2 * np.pi)) * _GIRTH / _CELL + 16.5, arc / _CELL], axis=-1))


@lru_cache(maxsize=4)
def _distances(ends: bytes) -> Floats:
    angles = np.arange(-16, 2 * np.pi * _GIRTH / _CELL + 16) * _CELL / _GIRTH
    arcs = (np.arange(ARCS[-1] / _CELL)[:, None] + 0.5) * _CELL
    down = np.interp(angles, ANGLES, np.frombuffer(ends), period=2 * np.pi) - arcs
    within, beyond = (cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 3) for each in (down > 0, down <= 0))
    # Down a column the distance is known exactly, which keeps the pixels' steps out of a level edge.
    nearest = np.sign(down) * np.minimum((within + beyond - 0.3) * _CELL, abs(down))
    return cv2.GaussianBlur(nearest.astype(np.float32), (0, 0), 0.9)


def hair_inside(cut: Cut) -> Floats:
    shell = within_edge(cut, *np.meshgrid(ANGLES, ARCS))
    tail = (cut["ponytail"] / 100 if cut["ponytail"] >= _LEAST_TIED else -1) - grid.TAIL_ARCS.repeat(grid.TAIL_GRID[1])
    bun = np.full(np.prod(grid.BUN_GRID), 1 if cut["bun"] >= _LEAST_TIED else -1)
    return np.concatenate([shell.ravel(), tail, bun])


def fullness(cut: Cut, inside: Floats) -> Floats:
    """The share of the hair's volume at each vertex of the shell. Hair grows out of the scalp at its edge."""
    arcs, hanging = ARCS[:, None], hanging_of(cut)
    rooted = np.sin(np.pi / 2 * (inside[SHELL].reshape(GRID) / (0.022 + 0.0045 * cut["volume"])).clip(0, 1))
    kept = _AT_EDGE * hanging * smoothstep(0.12, 0.22, arcs) * smoothstep(35, 80, FROM_FRONT)
    tapered = 1 - 0.6 * (1 - hanging) * smoothstep(0.09, 0.2, arcs) * smoothstep(COILED + 0.6, WAVY, cut["curl"])
    return ((kept + (1 - kept) * rooted) * tapered * (1 - 0.6 * smoothstep(0.27, 0.4, arcs))).ravel()


def hair_points(cut: Cut, inside: Floats, relief: Floats) -> Floats:
    """(N, 3) on the mean body."""
    pattern, hanging = load_pattern("hair"), np.tile(hanging_of(cut), len(ARCS))
    outward, slack, arcs = pattern.outward[SHELL], baked("hair.slack"), ARCS.repeat(COLUMNS)
    share, fallen = fullness(cut, inside), hanging * smoothstep(0.11, 0.2, arcs)
    turned_under = 0.4 * smoothstep(0.045, 0, inside[SHELL])
    height = cut["volume"] / 100 * share + relief[SHELL] + _THINNEST - slack * (1 - hanging * (1 - turned_under))
    sway = np.sin(2 * np.pi * arcs / WAVELENGTH + baked("hair.phase"))
    height += 0.0045 * min(cut["curl"], 1.5) * fallen * sway
    height += smoothstep(WAVY, 3, cut["curl"]) * min(0.002 * cut["volume"], 0.007) * share * baked("hair.lumps")
    height += 0.005 * fallen * baked("hair.flutes")
    over_ears = baked("hair.ears") * smoothstep(0.15, 0.6, hanging)
    height = np.maximum(height, _THINNEST * smoothstep(-0.004, 0.008, inside[SHELL]) + 0.0008 + over_ears - slack)
    shell = pattern.points[SHELL] + outward * height[:, None]
    # Full hair is round: below the ears it stands off downwards too.
    shell[:, 1] -= (height - 0.015).clip(0) * 0.55 * smoothstep(0.14, 0.25, arcs) * (1 - 0.5 * hanging)
    pulled = shell - outward * (0.004 + 0.006 * cut["volume"])  # a knot sinks into full hair
    back = (each.reshape(*GRID, 3)[:, COLUMNS // 2] for each in (pulled, pattern.points[SHELL], outward))
    tied = tied_points(cut, *back)
    return np.vstack([shell, tied + pattern.outward[SHELL.stop :] * relief[SHELL.stop :, None]])


def tied_points(cut: Cut, lying: Floats, falling: Floats, outward: Floats) -> Floats:
    """The ponytail's and the bun's, from the shell's back column (rows, 3): as it lies, and as it would fall."""

    def along(column: Floats, arcs: Floats) -> Floats:
        return np.column_stack([np.interp(arcs, ARCS, axis) for axis in column.T])

    knot, across = np.array([cut["knot"] / 100]), np.array([1.0, 0, 0])
    root, normal = along(lying, knot)[0], unit(along(outward, knot)[0])

    s, turn = grid.TAIL_ARCS, np.arange(grid.TAIL_GRID[1]) * 2 * np.pi / grid.TAIL_GRID[1]
    arcs, length = knot + np.hypot(s, 0.03) - 0.03, max(cut["ponytail"] / 100, 0.05)
    clear = 0.042 * np.tanh(s / 0.035) - 0.022 * smoothstep(0.08, 0.3, s) - 0.004
    path = along(falling, arcs) + along(outward, arcs) * clear[:, None]
    path += (root - along(falling, knot)) * smoothstep(0.16, 0.02, s)[:, None]
    thick = 0.011 + (0.014 + 0.003 * cut["curl"]) * smoothstep(0.015, 0.075, s) + 0.008 * smoothstep(0.014, 0, s)
    thick *= 1 - 0.72 * (s / length).clip(0, 1) ** 2.5
    locks = 1 + 0.3 * smoothstep(0.02, 0.08, s)[:, None] * (abs(np.sin(3 * turn + 9 * s[:, None])) - 0.6)
    sideways = np.cross(unit(np.gradient(path, axis=0)), across)[:, None]
    rings = 1.1 * np.sin(turn)[:, None] * across + 0.9 * np.cos(turn)[:, None] * sideways
    path[:, 0] += 0.004 * min(cut["curl"], 2) * np.sin(2 * np.pi * s / WAVELENGTH)
    tail = path[:, None] + (thick[:, None] * locks)[..., None] * rings

    polar = np.linspace(0.003, 2.6, grid.BUN_GRID[0])[:, None]
    turn, radius = np.arange(grid.BUN_GRID[1]) * 2 * np.pi / grid.BUN_GRID[1], max(cut["bun"], _LEAST_TIED) / 200
    wound = radius * (0.9 + 0.15 * abs(np.sin(2 * turn + 3.4 * polar)) * smoothstep(0, 0.5, polar))
    rings = np.sin(turn)[:, None] * across + np.cos(turn)[:, None] * np.cross(across, normal)
    bun = wound[..., None] * (np.sin(polar)[..., None] * rings + 0.85 * np.cos(polar)[..., None] * normal)
    return np.vstack([tail.reshape(-1, 3), (root + 0.55 * radius * normal + bun).reshape(-1, 3)])


def kept_lengths(old: Cut, new: Cut, lengths: tuple[float, ...]) -> tuple[float, ...]:
    """The photo's own edge gives way wherever the user moves the edge."""
    moved = gaussian_filter1d(abs(ends_of(new) - ends_of(old)), 2, mode="wrap")
    return tuple((np.array(lengths) * smoothstep(0.05, 0.005, moved)).tolist())
