"""Shoes and close-fitting clothes, painted on the body and stood off from it."""

import cv2
import numpy as np

from ..base.arrays import Bools, Floats, smoothstep
from ..body.anatomy import Material
from .assets import Assets
from .canvas import Canvas, places
from .fabrics import Fabric, cloth_colour
from .materials import Extra
from .rng import Rng


def paint_underlayer(canvas: Canvas, fabric: Fabric, lower: Material) -> None:
    """What everyone wears beneath garment meshes, so that nobody is bare through lace or a gap."""
    at = places()
    canvas.paint(at.torso & (at.y > 1.17) & (at.y < 1.31), fabric, Material.TOP)
    canvas.paint((at.torso | at.legs) & (at.y > 0.76) & (at.y < 0.95), fabric, lower)


def paint_shoes(rng: Rng, assets: Assets, canvas: Canvas, feminine: bool) -> tuple[float, Floats]:
    """The height that they reach, and their colour."""
    at = places()
    if rng.happens(0.15):
        canvas.paint((at.feet | at.legs) & (at.y < rng.uniform(0.1, 0.25)), cloth_colour(rng), Extra.SOCK)
    top = rng.weighted({0.045: 2 + 3 * feminine, 0.085: 5, 0.16: 2, rng.uniform(0.2, 0.66): 2 + feminine})
    where, fabric = (at.feet | at.legs) & (at.y < top), Fabric(rng, assets, 3, dark=rng.happens(0.3))
    if top < 0.1 and rng.happens(0.15 + 0.25 * feminine):  # sandals
        where &= (at.y < 0.018) | (np.sin((at.y + at.z) * rng.uniform(80, 200)) > rng.uniform(-0.3, 0.6))
    elif top < 0.05:  # court shoes, which leave the instep bare
        where = at.feet & ((at.z > rng.uniform(0.11, 0.16)) | (at.y < 0.03 + 0.04 * smoothstep(0.06, -0.03, at.z)))
    colour = fabric.sheet.mean(axis=(0, 1)) / 255
    if beige := top < 0.1 and feminine and rng.happens(0.2):
        colour = rng.uniform(0.55, 0.95) * np.array([1, rng.uniform(0.7, 0.85), rng.uniform(0.5, 0.7)])
    canvas.paint(where, colour if beige else fabric, Material.SHOE, 0.006 + 0.006 * (top > 0.1))
    if rng.happens(0.5):
        canvas.paint(at.feet & (at.y < rng.uniform(0.01, 0.03)), np.full(3, rng.pick((0.08, 0.9))))
    return top, colour


def paint_tights(rng: Rng, assets: Assets, canvas: Canvas, skin: Floats) -> None:
    at = places()
    where = (at.legs | at.feet) & (canvas.material != Material.SHOE)
    sheer = rng.uniform(0.1, 0.35) * skin + 0.03 if rng.happens(0.35) else None
    canvas.paint(where, Fabric(rng, assets, 6, dark=rng.happens(0.7)) if sheer is None else sheer, Material.TROUSERS)


def paint_trousers(rng: Rng, assets: Assets, canvas: Canvas) -> None:
    at = places()
    end = rng.weighted({0.075: 4, 0.16: 2, rng.uniform(0.3, 0.8): 4})
    loose, flare = rng.log_uniform(0.001, 0.02), rng.log_uniform(0.001, 0.03)
    where = (at.legs | at.torso | at.feet) & (at.y > end) & (at.y < 1.06)
    if rng.happens(0.6):  # tucked into boots
        where &= (canvas.material != Material.SHOE) | (at.y < 0.1)
    thickness = loose * smoothstep(1.1, 0.8, at.y) + flare * smoothstep(0.75, 0.15, at.y)
    canvas.paint(where, Fabric(rng, assets, 3), Material.TROUSERS, thickness)


def paint_top(rng: Rng, assets: Assets, canvas: Canvas, vest: bool = False) -> None:
    at = places()
    fabric, hem = Fabric(rng, assets), rng.uniform(0.85, 1.04)
    sleeves = {rng.uniform(0.15, 0.45): 3, rng.uniform(0.55, 0.85): 1.5, 0.98: 3}
    sleeve = -0.12 if vest else rng.weighted({-0.12: 2.5} | sleeves)
    neckline = rng.weighted({-0.04: 1.5, 0.02: 4, rng.uniform(0.04, 0.13): 3})
    loose = rng.log_uniform(0.002, 0.03)
    canvas.paint(_upper_body(hem, sleeve, neckline), fabric, Material.TOP, loose * smoothstep(1.56, 1.25, at.y))
    chest = at.torso & at.front & (canvas.material == Material.TOP)
    detail = rng.weighted({"none": 5, "print": 2, "buttons": 1.5, "tie": 0.8, "sleeves": 0.6, "number": 0.4})
    if detail in ("print", "number"):
        panel = (at.side < rng.uniform(0.04, 0.11)) & (abs(at.y - 1.25) < rng.uniform(0.03, 0.1))
        blots = np.sin(at.x * rng.uniform(60, 200) + 3 * np.sin(at.y * rng.uniform(40, 150))) > rng.uniform(-1, 0.3)
        canvas.paint((chest if detail == "print" else at.torso) & panel & blots, Fabric(rng, assets, 0.3))
    elif detail == "buttons":
        canvas.paint(chest & (np.hypot(at.x, at.y % 0.08 - 0.04) < 0.008), cloth_colour(rng))
    elif detail == "tie":
        canvas.paint(chest & (at.side < 0.012 + 0.06 * (1.45 - at.y)) & (at.y > 1.02), Fabric(rng, assets))
    elif detail == "sleeves":
        canvas.paint(at.arms & (canvas.material == Material.TOP), cloth_colour(rng))
    if hem > 0.98 and rng.happens(0.5):
        canvas.paint(at.torso & (abs(at.y - hem + 0.015) < 0.016), cloth_colour(rng) * 0.5)


def paint_sports_gear(rng: Rng, assets: Assets, canvas: Canvas) -> None:
    """What makes a back look like a front: no hair to be seen, and bold marks between the shoulders."""
    at = places()
    opening = (at.z > 0.085) & (at.side < rng.uniform(0.05, 0.075)) & (at.y < rng.uniform(1.61, 1.65))
    gear = rng.weighted({"helmet": 4, "cap": 3, "hood": 2, "none": 1})
    lowest = {"helmet": rng.uniform(1.5, 1.6), "cap": 1.6 + 0.25 * at.z, "hood": 1.42, "none": 9}[gear]
    thickness = rng.uniform(0.012, 0.02 if gear == "cap" else 0.045)
    canvas.paint(at.head & (at.y > lowest) & ~opening, Fabric(rng, assets, 1.5), Extra.HAT, thickness)
    if rng.happens(0.35):  # goggles, whose strap goes all round
        canvas.paint(at.head & (abs(at.y - 1.6) < np.where(at.z > 0.09, 0.025, 0.014)), cloth_colour(rng))
    if rng.happens(0.15):  # a mask
        canvas.paint(at.head & (at.y > 1.45) & (at.y < 1.575), cloth_colour(rng), Extra.COVERING)
    for facing in (at.front, ~at.front):
        shirt = at.torso & facing & (canvas.material == Material.TOP)
        if rng.happens(0.25):  # a bib
            canvas.paint(shirt & (at.side < 0.13) & (abs(at.y - 1.22) < 0.13), cloth_colour(rng))
        if rng.happens(0.5 if facing is at.front else 0.75):
            figures = np.zeros((64, 64), np.uint8)
            cv2.putText(figures, str(rng.integers(100)), (6, 46), cv2.FONT_HERSHEY_DUPLEX, 1.3, (1,), 4)
            cv2.putText(figures, str(rng.integers(10**7)), (6, 12), cv2.FONT_HERSHEY_PLAIN, 0.7, (1,))
            cells = np.column_stack([at.x * (1 if facing is at.front else -1), 1.26 - at.y]) / rng.uniform(0.2, 0.34)
            x, y = (64 * cells + 32).astype(int).clip(0, 63).T
            canvas.paint(shirt & (figures[y, x] > 0), cloth_colour(rng))
    if rng.happens(0.4):
        canvas.paint(at.hands, cloth_colour(rng), Extra.COVERING)


def _upper_body(hem: float, sleeve: float, neckline: float) -> Bools:
    at = places()
    scoop = np.where(at.front, neckline, min(neckline, 0.0)) * np.maximum(1 - (at.x / 0.1) ** 2, 0)
    collar = 1.465 - 0.25 * at.z - scoop + 6 * np.maximum(at.side - 0.06, 0) ** 2
    neck = at.head & (at.y < 1.51) & (at.z < 0.095)
    trunk = (at.torso | at.legs | neck) & (at.y > hem) & (at.y < collar)
    if sleeve < 0:
        return trunk & ((at.y < 1.3) | (at.side < 0.135))
    return trunk | (at.arms | at.hands) & (at.along_arm < sleeve)
