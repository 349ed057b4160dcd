"""Colours and patterned cloth."""

import colorsys

import cv2
import numpy as np

from ..arrays import Bytes, Floats, to_bytes
from ..body.anatomy import Material
from .assets import Assets
from .chance import Chance

_TILE = 128


def cloth_colour(chance: Chance) -> Floats:
    """RGB from 0 to 1, as often black, white, grey, navy or earthy as real clothes are."""
    hue, saturation, value = {
        "black": ((0, 1), (0, 0.25), (0.05, 0.2)),
        "white": ((0, 1), (0, 0.08), (0.8, 0.98)),
        "grey": ((0, 1), (0, 0.12), (0.22, 0.75)),
        "blue": ((0.56, 0.66), (0.25, 0.7), (0.15, 0.7)),
        "earth": ((0.03, 0.25), (0.2, 0.65), (0.2, 0.85)),
        "any": ((0, 1), (0.15, 0.95), (0.25, 0.98)),
    }[chance.weighted({"black": 20, "white": 12, "grey": 11, "blue": 14, "earth": 14, "any": 29})]
    return np.array(colorsys.hsv_to_rgb(*(chance.uniform(*span) for span in (hue, saturation, value))), np.float32)


def fabric_tile(chance: Chance, assets: Assets, plainness: float = 1.0) -> Bytes:
    """A small square of cloth."""
    size, first, second = (_TILE, _TILE), cloth_colour(chance), cloth_colour(chance)
    kinds = {"plain": 11 * plainness, "stripes": 1.5, "check": 1.2, "print": 1.6, "dots": 0.4}
    kind = chance.weighted(kinds | {"scan": 2.5 * bool(assets.fabrics)})
    if kind == "scan":
        scan = cv2.resize(chance.pick(assets.fabrics + assets.backgrounds[::12]), size) / np.float32(255)
        return to_bytes(scan if chance.happens(0.5) else scan * first / (scan.mean(axis=(0, 1)) + 0.02))
    wave = (np.arange(_TILE) * chance.pick((2, 3, 4, 6, 8)) / _TILE % 1 < chance.uniform(0.2, 0.6)).astype(np.float32)
    share = np.zeros(size, np.float32)
    if kind == "stripes":
        share += wave[:, None] if chance.happens(0.65) else wave
    elif kind in ("check", "dots"):
        share += (wave[:, None] + wave) / 2 if kind == "check" else wave[:, None] * wave
    elif kind == "print":
        cells = (int(chance.integers(5, 22)),) * 2
        share += chance.noise(cells, size) > chance.uniform(0, 0.9)
        second = np.where(chance.noise(cells, size)[..., None] > 0, second, cloth_colour(chance))
    grain = 1 + chance.uniform(0, 0.05) * chance.noise((64, 64), size)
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

    def __init__(self, chance: Chance, assets: Assets, plainness: float = 1.0) -> None:
        tile = cv2.resize(fabric_tile(chance, assets, plainness), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        size = (512, 512)
        cloth = cv2.resize(np.tile(tile, (chance.pick((4, 6, 8)),) * 2 + (1,)), size)
        folds = chance.pick(((60, 10), (24, 50), (30, 30), (90, 7)))
        creases = 0.6 - abs(chance.noise(folds, size)) + 0.5 * chance.noise((14, 14), size)
        shade = 1 + chance.uniform(0.02, 0.2) * creases
        self.sheet: Bytes = cv2.multiply(cloth, cv2.merge([shade] * 3), dtype=cv2.CV_8U)

    def at(self, points: Floats) -> Bytes:
        """Colours (N, 3) at points (N, 3)."""
        across = points[:, 0] * (1 + 2.5 * np.maximum(0.1 - abs(points[:, 2] - 0.02), 0)) + 0.85
        cells = (points[:, 1] * 300).astype(np.intp) % 512 * 512 + (across * 300).astype(np.intp) % 512
        return self.sheet.reshape(-1, 3).take(cells, axis=0)
