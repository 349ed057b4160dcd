"""Colours and patterned cloth."""

import colorsys

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, to_bytes
from .assets import Assets
from .materials import CLOTH
from .rng import Rng

_TILE = 128
_SHEET, _TEXELS_A_METRE = 512, 300
SHEET_METRES = _SHEET / _TEXELS_A_METRE


def cloth_colour(rng: Rng) -> Floats:
    """RGB from 0 to 1, as often black, white, grey, navy or earthy as real clothes are."""
    hue, saturation, value = {
        "black": ((0, 1), (0, 0.25), (0.05, 0.2)),
        "white": ((0, 1), (0, 0.08), (0.8, 0.98)),
        "grey": ((0, 1), (0, 0.12), (0.22, 0.75)),
        "blue": ((0.56, 0.66), (0.25, 0.7), (0.15, 0.7)),
        "earth": ((0.03, 0.25), (0.2, 0.65), (0.2, 0.85)),
        "any": ((0, 1), (0.15, 0.95), (0.25, 0.98)),
    }[rng.weighted({"black": 20, "white": 12, "grey": 11, "blue": 14, "earth": 14, "any": 29})]
    return np.array(colorsys.hsv_to_rgb(*(rng.uniform(*span) for span in (hue, saturation, value))), np.float32)


def fabric_tile(rng: Rng, assets: Assets, plainness: float = 1.0, dark: bool = False) -> Bytes:
    """A small square of cloth."""
    size, first, second = (_TILE, _TILE), cloth_colour(rng), cloth_colour(rng)
    if dark:
        first, plainness = 0.12 * first + rng.uniform(0.04, 0.12), 8 * plainness
    elif rng.happens(0.3):  # a pattern in shades of one colour, which is the hardest to tell from folds
        second = np.clip(first * rng.log_uniform(0.4, 1.8), 0, 1)
    kinds = {"plain": 11 * plainness, "stripes": 1.7, "check": 1.3, "print": 2.2, "dots": 0.4}
    kind = rng.weighted(kinds | {"scan": 2.5 * bool(assets.fabrics)})
    if kind == "scan":
        scan = cv2.resize(rng.pick(assets.fabrics + assets.backgrounds[::12]), size) / np.float32(255)
        return to_bytes(scan if rng.happens(0.5) else scan * first / (scan.mean(axis=(0, 1)) + 0.02))
    wave = (np.arange(_TILE) * rng.pick((1, 2, 3, 4, 6, 8, 12)) / _TILE % 1 < rng.uniform(0.2, 0.6)).astype(np.float32)
    share = np.zeros(size, np.float32)
    if kind == "stripes":
        share += wave[:, None] if rng.happens(0.65) else wave
    elif kind in ("check", "dots"):
        share += (wave[:, None] + wave) / 2 if kind == "check" else wave[:, None] * wave
    elif kind == "print":
        cells = (int(rng.log_uniform(4, 30)),) * 2
        share += rng.noise(cells, size) > rng.uniform(0, 0.9)
        second = np.where(rng.noise(cells, size)[..., None] > 0, second, cloth_colour(rng))
    grain = 1 + rng.pick((0.05, 0.05, 0.05, 0.16)) * rng.random() * rng.noise((64, 64), size)
    return to_bytes((first + (second - first) * share[..., None]) * grain[..., None])


def knitted(rng: Rng, assets: Assets, size: tuple[int, int]) -> Bytes:
    """Ribs and flecks of wool, which look more like strands of hair than any other cloth does."""
    ribs = np.sin(np.arange(size[0]) * 2 * np.pi * rng.integers(14, 50) / size[0]) * rng.uniform(0.04, 0.25)
    flecks = rng.uniform(0.02, 0.09) * rng.noise((70, 50), size) + 0.08 * rng.noise((5, 12), size)
    return to_bytes(cv2.resize(fabric_tile(rng, assets, 5), size) / 255 * (1 + ribs + flecks)[..., None])


def unlike_skin(texture: Bytes, skin: Floats) -> Bytes:
    """RGB and material, with blue for red in any garment so near its wearer's colour that they would look bare."""
    some = texture[::4, ::4]
    alike = _like_skin(some, skin)
    for material in CLOTH:
        if (own := some[..., 3] == material).any() and alike[own].mean() > 0.2:
            texture = np.where(texture[..., 3:] == material, texture[..., [2, 1, 0, 3]], texture)
    return np.ascontiguousarray(texture)


def _like_skin(colours: Bytes, skin: Floats) -> Bools:
    ratios = np.log((colours[..., :3] + np.float32(8)) / (255 * skin + 8).astype(np.float32))
    return (abs(ratios.mean(axis=2)) < 0.35) & (np.ptp(ratios, axis=2) < 0.2)


class Fabric:
    """Flat cloth with no light or creases in it. Given its wearer's `skin`, it is never of that colour."""

    def __init__(
        self, rng: Rng, assets: Assets, plainness: float = 1.0, dark: bool = False, skin: Floats | None = None
    ) -> None:
        tile, repeats = fabric_tile(rng, assets, plainness, dark), rng.pick((2, 4, 4, 8, 8))
        if skin is not None and _like_skin(tile[::4, ::4], skin).mean() > 0.2:
            tile = np.ascontiguousarray(tile[..., ::-1])
        tile = cv2.resize(tile, (_SHEET // repeats,) * 2, interpolation=cv2.INTER_AREA)
        self.sheet: Bytes = np.tile(tile, (repeats, repeats, 1))

    def at(self, points: Floats) -> Bytes:
        """Colours (N, 3) at points (N, 3) on the mean body."""
        across = points[:, 0] * (1 + 2.5 * np.maximum(0.1 - abs(points[:, 2] - 0.02), 0)) + 0.85
        return self.sheet.reshape(-1, 3).take(_cells(points[:, 1]) * _SHEET + _cells(across), axis=0)

    def texture(self, material: int) -> Bytes:
        """RGB and material, for a square of SHEET_METRES that repeats."""
        return np.dstack([self.sheet, np.full(self.sheet.shape[:2], material, np.uint8)])

    def laid(self, across: Floats, down: Floats) -> Bytes:
        """Colours (rows, columns, 3) on a grid whose columns and rows lie at these metres."""
        return self.sheet.take(_cells(down.ravel()), axis=0).take(_cells(across), axis=1)


def _cells(metres: Floats) -> Ints:
    return np.floor(metres * _TEXELS_A_METRE).astype(np.intp) % _SHEET
