"""What is on and round a head in a close-up: teeth, glasses, a fall of hair, a hood, a collar.

Each is a sheet round the mean head, cut out by its texture.
"""

from functools import cache

import cv2
import numpy as np

from ...base.arrays import Bools, Bytes, Floats, Ints, smoothstep, to_bytes
from ...body.anatomy import Material
from ..assets import Assets
from ..fabrics import cloth_colour, fabric_tile, knitted
from ..materials import Extra
from ..rng import Rng
from ..stage import Mesh

_SHELL = (160, 256)  # texels down and round
_CROWN, _BROW, _LOWEST = 1.718, 1.615, 1.33  # heights on the mean body


def teeth(rng: Rng, lower: bool) -> Mesh:
    x = np.linspace(-0.027, 0.027, 13)
    heights = (1.5245, 1.512) if lower else (rng.uniform(1.522, 1.526), 1.538)
    arch = [np.column_stack([x, y + 2 * x**2, 0.148 - 0.004 * lower - 26 * x**2]) for y in heights]
    gaps = 1 - rng.uniform(0.1, 0.5) * (np.arange(64) % 8 == 0)
    enamel = rng.uniform(0.85, 1.15) * np.array([1, 0.96, rng.uniform(0.8, 0.95)]) * np.tile(gaps[:, None], (8, 1, 1))
    enamel[-1] = 0.7, 0.35, 0.35
    return _sheet(np.array(arch), _cut_out(to_bytes(enamel), np.ones((8, 64), bool), Material.SKIN))


def glasses(rng: Rng) -> Mesh:
    """One texel is half a millimetre, from ear to ear."""
    along = np.array([0, 0.03, 0.068, 0.08, 0.16])
    x, z = np.array([0, 0.03, 0.067, 0.075, 0.081]), np.array([0.164, 0.162, 0.153, 0.142, 0.06])
    places = np.linspace(-0.16, 0.16, 41)
    line = np.sign(places) * np.interp(abs(places), along, x), np.interp(abs(places), along, z)
    top = rng.normal(1.63, 0.003)
    sheet = np.array([np.column_stack([line[0], np.full(41, y), line[1]]) for y in (top, top - 0.072)])
    across, down = abs(np.linspace(-0.16, 0.16, 320))[None], np.linspace(-0.035, 0.037, 72)[:, None]
    dark = rng.happens(0.5)
    width, height, power = rng.uniform(0.023, 0.029), rng.uniform(0.013, 0.02) + 0.006 * dark, rng.uniform(2, 4)
    lens = (abs((across - 0.007 - width) / width) ** power + abs(down / height - 0.1) ** power) ** (1 / power)
    rim = rng.uniform(0.05, 0.25)
    bars = (abs(down + 0.4 * height) < 0.0005 + 0.012 * rim) & (lens > 1)
    frame = (abs(lens - 1) < rim / 2 + 0.02) | bars
    colour = cloth_colour(rng) * rng.pick((0.15, 0.15, 1))
    tint = rng.uniform(0.03, 0.2) * rng.uniform(0.7, 1.2, 3) * (1 + 0.5 * rng.noise((9, 3), (320, 72)))[..., None]
    colours = to_bytes(np.where(frame[..., None], colour, tint))
    return _sheet(sheet, _cut_out(colours, frame | (dark & (lens < 1)), Extra.GLASSES))


def fall_of_hair(rng: Rng, colour: Floats, long: bool) -> Mesh:
    """With a fringe or a parting, and often over the ears and the edges of the cheeks."""
    sheet, heights, angles = _shell(rng, rng.log_uniform(0.002, 0.03))
    strands = rng.noise((rng.pick((40, 90, 160)), rng.pick((3, 6, 40))), _SHELL[::-1])
    off_parting = angles - rng.normal(0, 12)
    if rng.happens(0.3):
        fringe = rng.uniform(1.603, 1.65) + rng.normal(0, 0.0004) * angles
    else:
        fringe = rng.uniform(1.665, 1.69) - rng.uniform(0.02, 0.07) * (off_parting / 45) ** 2
    opening = rng.uniform(38, 85 if long else 75) + rng.normal(0, 6) * np.sign(angles)
    ends = (
        rng.uniform(1.33, 1.53)
        if long
        else np.interp(abs(angles), (60, 110, 150), (rng.uniform(1.57, 1.62), 1.6, 1.54))
    )
    ragged = rng.log_uniform(0.002, 0.012) * strands
    aside = abs(angles) + 2 * rng.noise((20, 8), _SHELL[::-1]) > opening
    covered = heights + ragged > np.where(aside, ends, np.maximum(fringe, ends))
    sheen = 1 + rng.uniform(0.1, 0.3) * strands + 0.2 * rng.noise((12, 5), _SHELL[::-1])
    return _sheet(sheet, _cut_out(to_bytes(colour * sheen[..., None]), covered, Material.HAIR))


def hood(rng: Rng, assets: Assets) -> Mesh:
    """A woolly hat, or a hood or headscarf."""
    sheet, heights, angles = _shell(rng, rng.uniform(0.012, 0.035))
    covered = heights > rng.uniform(1.59, 1.625) + 0.03 * np.cos(np.radians(angles))
    if scarf := rng.happens(0.35):
        covered = covered | (abs(angles) > rng.uniform(45, 65))
    size = _SHELL[::-1]
    plain = scarf or rng.happens(0.3)  # a ribbed scarf would look like long hair
    cloth = cv2.resize(fabric_tile(rng, assets, 2), size) if plain else knitted(rng, assets, size)
    return _sheet(sheet, _cut_out(cloth, covered, Extra.HAT))


def collar(rng: Rng, assets: Assets) -> Mesh:
    """From a shirt's collar to a thick scarf."""
    angles, levels = np.linspace(-np.pi, np.pi, 25), np.linspace(0, 1, 6)[:, None]
    radii = 0.06 + rng.log_uniform(0.008, 0.05) * np.sqrt(levels + 0.1) * (1 + 0.2 * rng.noise((8, 5), (25, 6)))
    y = rng.uniform(1.46, 1.51) - 0.11 * levels - 0.02 * np.cos(angles)
    sheet = np.dstack([(radii + 0.02 * levels) * np.sin(angles), y, 0.03 + 1.15 * radii * np.cos(angles)])
    closed = abs(np.linspace(-1, 1, 64)) > rng.pick((-1, rng.uniform(0.05, 0.3))) * np.linspace(1, 0.3, 64)[:, None]
    return _sheet(sheet, _cut_out(cv2.resize(fabric_tile(rng, assets, 2), (64, 64)), closed, Material.TOP))


def _shell(rng: Rng, volume: float) -> tuple[Floats, Floats, Floats]:
    """A dome over the skull that hangs straight below it; and its texels' heights, and degrees from the front."""
    rise = np.linspace(np.pi / 2, 0, 9)
    y = np.concatenate([_BROW + (_CROWN + volume - _BROW) * np.sin(rise) ** 0.85, np.linspace(_BROW, _LOWEST, 8)[1:]])
    girth = np.concatenate([np.cos(rise) ** 0.85, np.linspace(1, rng.uniform(0.85, 1.3), 8)[1:]])[:, None]
    girth = girth * (1 + (0.015 + volume) * rng.noise((14, 7), (33, 16)))
    angles = np.linspace(-np.pi, np.pi, 33)
    x, z = (
        np.sign(wave) * abs(wave) ** 0.85 * (radius + volume * share) * girth
        for wave, radius, share in ((np.sin(angles), 0.081, 1), (np.cos(angles), 0.105, 0.6))
    )
    sheet = np.dstack([x, np.broadcast_to(y[:, None], x.shape), 0.055 + z - 0.02 * smoothstep(1.55, 1.4, y)[:, None]])
    heights = np.interp(np.linspace(0, 15, _SHELL[0]), range(16), y)[:, None]
    return sheet, heights, np.linspace(-180, 180, _SHELL[1])[None]


def _cut_out(colours: Bytes, kept: Bools, material: int) -> Bytes:
    return np.dstack([colours, np.broadcast_to(kept, colours.shape[:2]) * np.uint8(material)])


def _sheet(points: Floats, texture: Bytes) -> Mesh:
    """From a grid of points (rows, columns, 3), over which the texture is stretched."""
    return Mesh(points.reshape(-1, 3).astype(np.float32), *_grid(*points.shape[:2]), texture)


@cache
def _grid(rows: int, columns: int) -> tuple[Ints, Floats]:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3).astype(np.int32)
    uv = np.dstack(np.meshgrid(np.linspace(0.002, 0.998, columns), np.linspace(0.002, 0.998, rows))).reshape(-1, 2)
    return faces, uv[faces].astype(np.float32)
