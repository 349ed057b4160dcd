"""Clothes painted on the body and stood off from it."""

import cv2
import numpy as np

from ..arrays import Bools, smoothstep
from ..body import skirt
from ..body.anatomy import Material
from ..body.skirt import Skirt
from .assets import Assets
from .canvas import Canvas, places
from .chance import Chance
from .fabrics import Fabric, cloth_colour


def paint_underlayer(canvas: Canvas, fabric: Fabric) -> None:
    """What everyone wears beneath garment meshes, so that nobody is bare through lace or a gap."""
    at = places()
    canvas.paint(at.torso & (at.y > 1.17) & (at.y < 1.31), fabric, Material.TOP)
    canvas.paint((at.torso | at.legs) & (at.y > 0.76) & (at.y < 0.95), fabric, Material.TROUSERS)


def paint_shoes(chance: Chance, assets: Assets, canvas: Canvas) -> None:
    at = places()
    if chance.happens(0.15):
        canvas.paint((at.feet | at.legs) & (at.y < chance.uniform(0.1, 0.45)), cloth_colour(chance), Material.TROUSERS)
    top = chance.weighted({0.045: 2, 0.085: 5, 0.16: 2, chance.uniform(0.25, 0.5): 1.2})
    canvas.paint((at.feet | at.legs) & (at.y < top), Fabric(chance, assets, 3), Material.SHOE, 0.006)
    if chance.happens(0.5):
        canvas.paint(at.feet & (at.y < chance.uniform(0.01, 0.03)), np.full(3, chance.pick((0.08, 0.9))))


def paint_trousers(chance: Chance, assets: Assets, canvas: Canvas, tights: bool = False) -> None:
    at = places()
    end = 0.08 if tights else chance.weighted({0.075: 6, 0.16: 2, chance.uniform(0.3, 0.72): 2.5})
    loose, flare = (0.001, 0.0) if tights else (chance.log_uniform(0.003, 0.025), chance.log_uniform(0.003, 0.045))
    where = (at.legs | at.torso | at.feet) & (at.y > end) & (at.y < 1.06)
    if chance.happens(0.6):  # tucked into boots
        where &= (canvas.material != Material.SHOE) | (at.y < 0.1)
    thickness = loose * smoothstep(1.1, 0.8, at.y) + flare * smoothstep(0.75, 0.15, at.y)
    canvas.paint(where, Fabric(chance, assets, 3), Material.TROUSERS, thickness)


def paint_top(chance: Chance, assets: Assets, canvas: Canvas) -> Fabric:
    at = places()
    fabric, hem = Fabric(chance, assets), chance.uniform(0.85, 1.04)
    sleeve = chance.weighted({-0.12: 1.5, chance.uniform(0.15, 0.45): 3, chance.uniform(0.55, 0.85): 1.5, 0.98: 4})
    neckline = chance.weighted({-0.04: 1.5, 0.02: 4, chance.uniform(0.04, 0.13): 3})
    loose = chance.log_uniform(0.003, 0.03)
    canvas.paint(_upper_body(hem, sleeve, neckline), fabric, Material.TOP, loose * smoothstep(1.56, 1.25, at.y))
    chest = at.torso & at.front & (canvas.material == Material.TOP)
    detail = chance.weighted({"none": 5, "print": 2, "buttons": 1.5, "tie": 0.8, "sleeves": 0.6, "number": 0.4})
    if detail in ("print", "number"):
        panel = (at.side < chance.uniform(0.04, 0.11)) & (abs(at.y - 1.25) < chance.uniform(0.03, 0.1))
        blots = np.sin(at.x * chance.uniform(60, 200) + 3 * np.sin(at.y * chance.uniform(40, 150))) > chance.uniform(
            -1, 0.3
        )
        canvas.paint((chest if detail == "print" else at.torso) & panel & blots, Fabric(chance, assets, 0.3))
    elif detail == "buttons":
        canvas.paint(chest & (np.hypot(at.x, at.y % 0.08 - 0.04) < 0.008), cloth_colour(chance))
    elif detail == "tie":
        canvas.paint(chest & (at.side < 0.012 + 0.06 * (1.45 - at.y)) & (at.y > 1.02), Fabric(chance, assets))
    elif detail == "sleeves":
        canvas.paint(at.arms & (canvas.material == Material.TOP), cloth_colour(chance))
    if hem > 0.98 and chance.happens(0.5):
        canvas.paint(at.torso & (abs(at.y - hem + 0.015) < 0.016), cloth_colour(chance) * 0.5)
    return fabric


def paint_jacket(chance: Chance, assets: Assets, canvas: Canvas, hem: float) -> tuple[Fabric, float]:
    """The jacket's fabric, and the half-width of the gap at its hem."""
    at = places()
    fabric, gap = Fabric(chance, assets, 2), chance.pick((0, chance.uniform(0.02, 0.1)))
    opening = np.maximum(gap, (at.y - chance.uniform(1.05, 1.4)) * chance.uniform(0.15, 0.3))
    whole = _upper_body(hem, chance.weighted({1.02: 8, 0.8: 1, -0.1: 1}), chance.uniform(-0.05, 0.02))
    where = whole & ~(at.front & (at.side < opening))
    canvas.paint(where, fabric, Material.TOP, chance.uniform(0.012, 0.045) * smoothstep(1.62, 1.3, at.y))
    lapel_edge = at.front & (abs(at.side - opening - 0.04) < 0.004) & (at.y > 1.15)
    canvas.tint((where & (lapel_edge | at.front & (at.side < opening + 0.005))) * 0.5, np.zeros(3))
    return fabric, gap


def paint_skirt(chance: Chance, canvas: Canvas, fabric: Fabric, gap: float = 0) -> Skirt:
    at = places()
    hem = chance.weighted({chance.uniform(0.27, 0.45): 4, chance.uniform(0.45, 0.72): 4, chance.uniform(0.72, 1): 2})
    where = (at.skirt | (at.legs | at.torso) & (at.level < hem)) & (at.level > -0.02)
    canvas.paint(at.skirt, fabric)  # the lining's colour, which an opening shows
    canvas.paint(where & ~(at.front & (at.side < gap)), fabric, Material.SKIRT)
    levels = np.linspace(0, 1, skirt.LEVELS)[:, None]
    pleats = chance.normal(0, chance.uniform(0.002, 0.018), skirt.SEGMENTS)
    waist = float(np.median(canvas.thickness[at.torso & (abs(at.level) < 0.02)]))
    return Skirt(hem, waist + chance.log_uniform(0.01, 0.2) * levels**0.8 + pleats * np.minimum(2 * levels, 1))


def paint_accessories(chance: Chance, assets: Assets, canvas: Canvas) -> None:
    at = places()
    if chance.happens(0.1):  # a scarf
        round_neck = (at.head | at.torso) & (abs(at.y - 1.46 + 0.3 * at.z) < 0.045) & (at.side < 0.11) & (at.z < 0.11)
        tail = at.torso & at.front & (abs(at.x - chance.normal(0, 0.04)) < 0.045) & (at.y > chance.uniform(1, 1.4))
        canvas.paint(round_neck | tail, Fabric(chance, assets, 0.5), Material.TOP, 0.028)
    if chance.happens(0.1):  # a strap
        canvas.paint(at.torso & (abs(at.y - 1.24 - chance.sign() * 1.7 * at.x) < 0.025), cloth_colour(chance) * 0.6)
    if chance.happens(0.06):
        canvas.paint(at.hands, cloth_colour(chance), Material.TOP)


def paint_sports_gear(chance: Chance, assets: Assets, canvas: Canvas) -> None:
    """What makes a back look like a front: no hair to be seen, and bold marks between the shoulders."""
    at = places()
    opening = (at.z > 0.085) & (at.side < chance.uniform(0.05, 0.075)) & (at.y < chance.uniform(1.61, 1.65))
    gear = chance.weighted({"helmet": 4, "cap": 3, "hood": 2, "none": 1})
    lowest = {"helmet": chance.uniform(1.5, 1.6), "cap": 1.6 + 0.25 * at.z, "hood": 1.42, "none": 9}[gear]
    thickness = chance.uniform(0.012, 0.02 if gear == "cap" else 0.045)
    canvas.paint(at.head & (at.y > lowest) & ~opening, Fabric(chance, assets, 1.5), Material.HAIR, thickness)
    if chance.happens(0.35):  # goggles, whose strap goes all round
        canvas.paint(at.head & (abs(at.y - 1.6) < np.where(at.z > 0.09, 0.025, 0.014)), cloth_colour(chance))
    if chance.happens(0.15):  # a mask
        canvas.paint(at.head & (at.y > 1.45) & (at.y < 1.575), cloth_colour(chance), Material.TOP)
    for facing in (at.front, ~at.front):
        shirt = at.torso & facing & (canvas.material == Material.TOP)
        if chance.happens(0.25):  # a bib
            canvas.paint(shirt & (at.side < 0.13) & (abs(at.y - 1.22) < 0.13), cloth_colour(chance))
        if chance.happens(0.5 if facing is at.front else 0.75):
            figures = np.zeros((64, 64), np.uint8)
            cv2.putText(figures, str(chance.integers(100)), (6, 46), cv2.FONT_HERSHEY_DUPLEX, 1.3, (1,), 4)
            cv2.putText(figures, str(chance.integers(10**7)), (6, 12), cv2.FONT_HERSHEY_PLAIN, 0.7, (1,))
            cells = np.column_stack([at.x * (1 if facing is at.front else -1), 1.26 - at.y]) / chance.uniform(0.2, 0.34)
            x, y = (64 * cells + 32).astype(int).clip(0, 63).T
            canvas.paint(shirt & (figures[y, x] > 0), cloth_colour(chance))
    if chance.happens(0.4):
        canvas.paint(at.hands, cloth_colour(chance), Material.TOP)


def _upper_body(hem: float, sleeve: float, neckline: float) -> Bools:
    at = places()
    scoop = np.where(at.front, neckline, min(neckline, 0.0)) * np.maximum(1 - (at.x / 0.1) ** 2, 0)
    collar = 1.465 - 0.25 * at.z - scoop + 6 * np.maximum(at.side - 0.06, 0) ** 2
    neck = at.head & (at.y < 1.51) & (at.z < 0.095)
    trunk = (at.torso | at.legs | neck) & (at.y > hem) & (at.y < collar)
    if sleeve < 0:
        return trunk & ((at.y < 1.3) | (at.side < 0.135))
    return trunk | (at.arms | at.hands) & (at.along_arm < sleeve)
