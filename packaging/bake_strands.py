"""The ways that hair is combed: for each, the paths of its locks and a picture of its strands.

Both are traced through one field of directions on a capsule, which stands for the hair's shell.
"""

from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from manikin.core.base.arrays import farthest_points, smoothstep, unit
from manikin.core.outfit.head.grid import ARCS, DOME, on_disc
from manikin.core.outfit.head.hair import WAVELENGTH

RADIUS = DOME / (np.pi / 2)
SIDE, FINE = 416, 4  # texels of the shell's panel in an atlas of 2048, and how many times finer it is drawn
WHORL, KNOT = RADIUS * unit([0.12, 0.85, -0.5]), RADIUS * unit([0, 0.2, -1.0])


class Combing(NamedTuple):
    locks: int
    stations: int
    length: float  # metres, of a lock
    width: float
    lift: float  # metres by which a lock's end may rise
    stray: float  # radians from the field
    lowest: float  # the arc down to which locks start


COMBINGS = {
    "short": Combing(300, 6, 0.07, 0.019, 0.006, 0.25, 0.27),
    "straight": Combing(230, 10, 0.2, 0.021, 0.004, 0.035, 0.56),
    "parted": Combing(230, 10, 0.2, 0.021, 0.005, 0.045, 0.56),
    "waves": Combing(210, 13, 0.19, 0.023, 0.008, 0.07, 0.56),
    "tied": Combing(170, 9, 0.15, 0.019, 0.002, 0.03, 0.4),
    "coils": Combing(1000, 6, 0.04, 0.011, 0.006, 3.0, 0.45),
    "stubble": Combing(2, 2, 0.01, 0.001, 0, 0, 0.1),
}


def normals(points):
    return unit(points - np.minimum(points[..., 1:2], 0) * (0, 1, 0))


def on_capsule(points):
    return np.minimum(points[..., 1:2], 0) * (0, 1, 0) + RADIUS * normals(points)


def places(points):
    """Angles and arcs."""
    y = points[..., 1]
    arcs = RADIUS * np.arccos((y / RADIUS).clip(0, 1)) - y.clip(max=0)
    return np.arctan2(points[..., 0], points[..., 2]), arcs.clip(max=ARCS[-1])


def scattered(count, lowest, random):
    """Evenly over the capsule, whose area is in proportion to height."""
    y, turn = random.uniform(DOME - lowest, RADIUS, count), random.uniform(0, 2 * np.pi, count)
    girth = np.sqrt(RADIUS**2 - y.clip(0) ** 2)
    return np.column_stack([girth * np.sin(turn), y, girth * np.cos(turn)])


def field(name, points):
    x, y, z = points.T
    down = np.array([0, -1.0, 0])
    if name == "tied":
        return unit(KNOT - points) + 2 * smoothstep(-0.09, -0.13, y)[:, None] * down
    if name in ("parted", "waves"):
        parting = RADIUS * unit(np.column_stack([0 * x, y.clip(0.02), np.maximum(z, -0.45 * y.clip(0.02))]))
        away = unit(points - parting) + 0.35 * smoothstep(0.02, 0.07, z)[:, None] * (0, 0, 1)
    else:
        away = unit(points - (WHORL if name == "short" else (0, RADIUS, 0)))
    if name == "short":  # the front is swept to one side, and the sides back
        away += np.outer(smoothstep(0, 0.08, z) * smoothstep(0.02, 0.06, y), (0.5, 0, 0))
        away += np.outer(smoothstep(0.05, 0.085, abs(x)) * smoothstep(-0.05, 0.03, z), (0, 0, -0.9))
    fallen = smoothstep(0.06, -0.03, y)[:, None] * (0.7 if name == "short" else 1)
    return (1 - fallen) * away + fallen * down


def traced(name, starts, length, stations, stray, coil=0):
    """Paths (n, stations, 3), each turned by `stray` from the field, and by `coil` more for each metre."""
    points, path, steps = starts, [starts], 4
    for step in range(steps * (stations - 1)):
        normal, (angle, arc) = normals(points), places(points)
        ahead = field(name, points)
        ahead = unit(ahead - normal * (ahead * normal).sum(axis=1, keepdims=True))
        turn = stray + coil * length * step / (steps * (stations - 1))
        if name == "waves":
            phase = 1.6 * np.sin(3 * angle) + 1.1 * np.sin(7 * angle + 1)
            turn = turn + 0.5 * smoothstep(0.08, 0.18, arc) * np.sin(2 * np.pi * arc / WAVELENGTH + phase)
        ahead = ahead * np.cos(turn)[:, None] + np.cross(normal, ahead) * np.sin(turn)[:, None]
        points = on_capsule(points + ahead * (length / (steps * (stations - 1)))[:, None])
        path.append(points)
    return np.stack(path[::steps], axis=1)


def bake_combing(name, combing):
    random, coiled = np.random.default_rng(len(name)), name == "coils"
    starts = scattered(20 * combing.locks, combing.lowest, random)
    weighted = starts * (1, 1, 1)
    weighted[:, 1] = np.where(starts[:, 1] < -0.08, -0.08 + 0.5 * (starts[:, 1] + 0.08), starts[:, 1])
    if not coiled and name != "tied":  # locks spread as they leave the crown, so more start there
        weighted *= 1 + 0.7 * smoothstep(0.05, RADIUS, starts[:, 1:2])
    starts = starts[[index for index, _ in islice(farthest_points(weighted), combing.locks)]]
    count, along = len(starts), np.linspace(0, 1, combing.stations)
    length = (
        combing.length * random.uniform(0.75, 1.2, count) * (1 + coiled * smoothstep(-0.08, -0.2, starts[:, 1]) / 3)
    )
    coil = coiled * random.choice([-1, 1], count) * random.uniform(70, 110, count)
    paths = traced(name, starts, length, combing.stations, random.normal(0, combing.stray, count), coil)
    wisp = (random.random(count) < 0.14 * (not coiled))[:, None]
    width = combing.width * random.uniform(0.65, 1.3, (count, 1)) * np.where(wisp, 0.16, 1)
    width = width * np.interp(along, (0, 0.25, 0.6, 0.85, 1), (0.35, 1, 0.95, 0.55, 0.04))
    half = np.cross(normals(paths), unit(np.gradient(paths, axis=1))) * width[..., None] / 2
    rise = np.sin(np.pi * along) if coiled else along**1.3 if name == "short" else np.sin(0.8 * np.pi * along)
    edge = combing.lift * (random.uniform(0.1, 1, (count, 1)) + 0.9 * wisp) * rise + 0.0004 * np.sign(along)
    ridge = edge + 0.2 * width * np.sign(along) + 0.0002

    def flat(points):
        angle, arc = places(on_capsule(points))
        return arc[..., None] * np.stack([np.sin(angle), np.cos(angle)], axis=-1)

    shortened = np.broadcast_to(random.uniform(-0.006, 0.012, (count, 1)), edge.shape)
    locks = np.dstack([flat(paths), (flat(paths + half) - flat(paths - half)) / 2, edge, ridge, shortened])

    picture = np.full((FINE * SIDE,) * 2, 95, np.uint8)

    def draw(path, level, thickness=3):
        pixels = on_disc(*places(on_capsule(path))) * len(picture) * 16
        cv2.polylines(picture, [pixels.astype(np.int32)], False, int(np.clip(level, 0, 255)), thickness, cv2.LINE_AA, 4)

    if name == "stubble":
        speckle = cv2.GaussianBlur(random.standard_normal((SIDE, SIDE), np.float32), (0, 0), 0.7)
        return {"locks": locks, "strands": levelled(speckle) // 12 * 6 + 66}
    many = 16000 if coiled else 7000
    lengths, curls = np.full(many, 0.03 if coiled else combing.length * 0.7), coiled * random.normal(0, 240, many)
    for path in traced(
        name, scattered(many, 0.65, random), lengths, 16, random.normal(0, combing.stray / 2, many), curls
    ):
        draw(path, random.normal(112, 34))
    smooth = np.linspace(0, combing.stations - 1, 24)
    blend = np.maximum(1 - abs(smooth[:, None] - np.arange(combing.stations)), 0)
    for lock in np.argsort(edge.max(axis=1)):
        path, side, tone = blend @ paths[lock], blend @ half[lock], random.normal(140, 13)
        for share in random.permutation(np.linspace(-1, 1, 2 if wisp[lock, 0] else 9 if coiled else 17)):
            shade = 0 if wisp[lock, 0] else 50 * abs(share) ** 3
            draw((path + share * side)[random.integers(5) : 24 - random.integers(4)], random.normal(tone - shade, 24))
    return {"locks": locks, "strands": levelled(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA))}


def levelled(picture):
    """With a mean of 128 everywhere and a deviation of 32, in steps that compress."""
    detail = picture - cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 20)
    return (np.round((128 + 32 * detail / detail.std()) / 6) * 6).clip(0, 252).astype(np.uint8)


def bake_strands():
    random = np.random.default_rng(0)
    straight = sum(
        cv2.resize(random.standard_normal(cells, np.float32), (208, 120), interpolation=cv2.INTER_CUBIC)
        for cells in ((4, 100), (3, 30))
    )
    rows, columns = np.indices(straight.shape)
    wound = straight[rows, (columns + (1.2 * rows).astype(int)) % 208]
    tied = {"tail": {"strands": levelled(straight)}, "bun": {"strands": levelled(wound)}}
    return {name: bake_combing(name, combing) for name, combing in COMBINGS.items()} | tied
