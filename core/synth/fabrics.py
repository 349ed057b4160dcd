"""Colours and patterned cloth."""

import colorsys

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, to_bytes
from ..body.anatomy import Material
from .assets import Assets
from .rng import Rng

_TILE = 128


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


def fabric_tile(rng: Rng, assets: Assets, plainness: float = 1.0) -> Bytes:
    """A small square of cloth."""
    size, first, second = (_TILE, _TILE), cloth_colour(rng), cloth_colour(rng)
    kinds = {"plain": 11 * plainness, "stripes": 1.5, "check": 1.2, "print": 1.6, "dots": 0.4}
    kind = rng.weighted(kinds | {"scan": 2.5 * bool(assets.fabrics)})
    if kind == "scan":
        scan = cv2.resize(rng.pick(assets.fabrics + assets.backgrounds[::12]), size) / np.float32(255)
        return to_bytes(scan if rng.happens(0.5) else scan * first / (scan.mean(axis=(0, 1)) + 0.02))
    wave = (np.arange(_TILE) * rng.pick((2, 3, 4, 6, 8)) / _TILE % 1 < rng.uniform(0.2, 0.6)).astype(np.float32)
    share = np.zeros(size, np.float32)
    if kind == "stripes":
        share += wave[:, None] if rng.happens(0.65) else wave
    elif kind in ("check", "dots"):
        share += (wave[:, None] + wave) / 2 if kind == "check" else wave[:, None] * wave
    elif kind == "print":
        cells = (int(rng.integers(5, 22)),) * 2
        share += rng.noise(cells, size) > rng.uniform(0, 0.9)
        second = np.where(rng.noise(cells, size)[..., None] > 0, second, cloth_colour(rng))
    grain = 1 + rng.uniform(0, 0.05) * rng.noise((64, 64), size)
    return to_bytes((first + (second - first) * share[..., None]) * grain[..., None])


def unlike_skin(texture: Bytes, skin: Floats) -> Bytes:
    """RGB and material, with blue for red in any garment so near its wearer's colour that they would look bare."""
    some = texture[::4, ::4]
    ratios = np.log((some[..., :3] + np.float32(8)) / (255 * skin + 8).astype(np.float32))
    alike = (abs(ratios.mean(axis=2)) < 0.35) & (np.ptp(ratios, axis=2) < 0.2)
    for material in (Material.TOP, Material.TROUSERS, Material.SKIRT):
        if (own := some[..., 3] == material).any() and alike[own].mean() > 0.2:
            texture = np.where(texture[..., 3:] == material, texture[..., [2, 1, 0, 3]], texture)
    return np.ascontiguousarray(texture)


class Fabric:
    """Cloth with creases, read at places on the mean body."""

    def __init__(self, rng: Rng, assets: Assets, plainness: float = 1.0) -> None:
        tile = cv2.resize(fabric_tile(rng, assets, plainness), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        size = (512, 512)
        cloth = cv2.resize(np.tile(tile, (rng.pick((4, 6, 8)),) * 2 + (1,)), size)
        folds = rng.pick(((60, 10), (24, 50), (30, 30), (90, 7)))
        creases = 0.6 - abs(rng.noise(folds, size)) + 0.5 * rng.noise((14, 14), size)
        shade = 1 + rng.uniform(0.02, 0.2) * creases
        self.sheet: Bytes = cv2.multiply(cloth, cv2.merge([shade] * 3), dtype=cv2.CV_8U)

    def at(self, points: Floats) -> Bytes:
        """Colours (N, 3) at points (N, 3)."""
        across = points[:, 0] * (1 + 2.5 * np.maximum(0.1 - abs(points[:, 2] - 0.02), 0)) + 0.85
        cells = (points[:, 1] * 300).astype(np.intp) % 512 * 512 + (across * 300).astype(np.intp) % 512
        return self.sheet.reshape(-1, 3).take(cells, axis=0)
