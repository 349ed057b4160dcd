"""A face's colours, painted at each pixel by the place on the mean head that it shows, and so sharp at any size."""

from functools import cache

import cv2
import numpy as np

from ...base.arrays import Array, Bools, Bytes, Floats, smoothstep
from ...body import landmarks
from ...body.anatomy import Material
from ...body.model import load_body
from ..assets import Assets
from ..fabrics import Fabric, cloth_colour
from ..faces import skin_colour
from ..rng import Rng

_CHEEK = (0.47, 0.87)  # v and u in a MakeHuman skin
_IRISES = {(0.1, 0.06, 0.04): 5, (0.25, 0.15, 0.07): 2, (0.25, 0.35, 0.42): 2, (0.28, 0.3, 0.18): 1}


def draw_skin(rng: Rng, assets: Assets, tone: float) -> tuple[Bytes, Floats]:
    """A skin texture, and the gains that carry it to a tone from 0 (the lightest) to 1."""
    colour = 255 * skin_colour(tone) * rng.normal((1, 0.98, 0.98), 0.018)
    if not assets.skins:
        return np.full((2, 2, 4), (200, 200, 200, Material.SKIN), np.uint8), colour / 200
    skin = _with_material(assets, int(rng.integers(len(assets.skins))))
    row, column = (round(share * len(skin)) for share in _CHEEK)
    return skin, colour / skin[row - 30 : row + 30 : 3, column - 20 : column + 20 : 3, :3].mean(axis=(0, 1))


@cache
def _with_material(assets: Assets, number: int) -> Bytes:
    skin = cv2.resize(assets.skins[number], (1024, 1024))
    return np.dstack([skin, np.full(skin.shape[:2], Material.SKIN, np.uint8)])


class Complexion:
    """The colours (N, 3) and materials (N,) of the pixels that show `points` (N, 3)."""

    def __init__(self, rng: Rng, points: Floats, colours: Array) -> None:
        self._rng, self.points, self.colours = rng, points, colours.astype(np.float32)
        self.materials = np.full(len(points), Material.SKIN, np.uint8)
        self._x, self._y, self._z = np.ascontiguousarray(points.T)
        self._side, self._front = abs(self._x), self._z > 0.115
        self._grain = rng.standard_normal(len(points), np.float32)

    def blotch(self) -> None:
        rng = self._rng
        for frequency in (40, 70, 150):
            wave = np.sin(self.points @ rng.normal(0, frequency, 3).astype(np.float32) + rng.uniform(0, 6))
            self.colours *= 1 + wave[:, None] * rng.normal(0.02, 0.007, 3).astype(np.float32)
        self.colours *= 1 + rng.uniform(0, 0.04) * self._grain[:, None]

    def creases(self, smile: float) -> None:
        """The cheeks' blush, and shade from the nose to the mouth, round the eyes and in the nostrils."""
        rng, y = self._rng, self._y
        self._tint(rng.uniform(0, 0.2) * self._spot(0.045, 1.56, 0.016, 0.018), (0.75, 0.3, 0.3))
        fold = np.interp(y, (1.515, 1.53, 1.545, 1.56), (0.034, 0.034, 0.029, 0.019)) + rng.normal(0, 0.0015)
        depth = rng.uniform(0, 0.12) + smile * rng.uniform(0.05, 0.3)
        self._darken(depth * np.exp(-(((self._side - fold) / 0.003) ** 2) - ((y - 1.541) / 0.02) ** 4) * self._front)
        self._darken(rng.uniform(0, 0.3) * self._spot(0.028, 1.594, 0.02, 0.013))
        self._darken(rng.uniform(0.2, 0.7) * self._spot(0.0085, 1.5505, 0.005, 0.0022) * (self._z < 0.164))

    def brows(self, hair: Floats, feminine: bool) -> None:
        rng = self._rng
        start, end = rng.uniform(0.007, 0.015), rng.uniform(0.052, 0.06)
        along = (self._side - start) / (end - start)
        arch = rng.uniform(0.002, 0.007) * np.interp(along, (0, 0.3, 0.65, 1), (-0.6, 0, 0.3, -0.9))
        half = rng.uniform(0.0017, 0.004) * (1 if feminine else 1.4) * np.interp(along, (0, 0.5, 1), (1.1, 1, 0.35))
        across = abs(self._y - rng.normal(1.6135, 0.001) - arch) / half + 0.15 * self._grain
        amount = smoothstep(1.4, 0.5, across) * smoothstep(-0.1, 0.12, along) * smoothstep(1.05, 0.85, along)
        self._tint(amount * self._front * rng.uniform(0.35, 1), hair * rng.uniform(0.3, 0.8))

    def eyes(self, on_eyeball: Bools, made_up: bool) -> None:
        rng, lids = self._rng, self._front & ~on_eyeball
        above, below = self._y - self._curve(landmarks.UPPER_LID), self._curve(landmarks.LOWER_LID) - self._y
        span = smoothstep(0.016, 0.022, self._side) * smoothstep(0.046 + 0.003 * made_up, 0.042, self._side) * lids
        if made_up:
            self._tint(rng.uniform(0, 0.6) * self._spot(0.034, 1.601, 0.016, 0.007) * lids, 0.4 * cloth_colour(rng))
        upper, lower = rng.uniform(0.0012, 0.002 + 0.0014 * made_up), rng.uniform(0.0008, 0.0018)
        self._darken(span * smoothstep(upper, 0.4 * upper, above) * (below < above) * rng.uniform(0.6, 0.95))
        self._darken(span * smoothstep(lower, 0, below) * (below >= above) * rng.uniform(0.1, 0.5 + 0.4 * made_up))
        centre = load_body().mean_joint("eye.L")
        radius = np.hypot(self._side - centre[0], self._y - centre[1])[on_eyeball, None] / rng.uniform(0.0053, 0.0063)
        white, iris = rng.uniform(0.4, 0.85) * np.array([1, 0.92, 0.88]), np.array(rng.weighted(_IRISES))
        iris = iris * smoothstep(0.3, 0.45, radius) * (1 - 0.5 * smoothstep(0.7, 1, radius))
        self.colours[on_eyeball] = 255 * (iris + (white - iris) * smoothstep(0.92, 1.08, radius))
        glint = np.hypot(self._x - np.sign(self._x) * centre[0] - rng.normal(0, 0.002), self._y - centre[1] - 0.001)
        self._tint(on_eyeball * (glint < 0.0008) * rng.random(), (1, 1, 1))

    def lips(self, in_mouth: Bools, made_up: bool) -> None:
        rng = self._rng
        strength = rng.uniform(0.3, 0.9) if made_up else rng.uniform(0, 0.35)
        self._tint(self._on_lips() * strength, rng.uniform((0.4, 0.08, 0.12), (0.85, 0.35, 0.35)))
        if rng.happens(0.35):  # lips hardly redder than the skin
            self._tint(self._on_lips() * rng.uniform(0, 0.6), np.median(self.colours[::16], axis=0) / 290)
        line = np.exp(-(((self._y - self._curve(landmarks.LIP_LINE) + 0.0006) / 0.0011) ** 2))
        self._darken(rng.uniform(0.1, 0.5) * line * smoothstep(0.027, 0.023, self._side) * self._front)
        self.colours[in_mouth] = rng.uniform(0.2, 1) * np.array([80, 28, 30])

    def beard(self, hair: Floats) -> None:
        rng, y, side = self._rng, self._y, self._side
        top = np.interp(side, (0, 0.015, 0.03, 0.05, 0.07), (1.545, 1.546, 1.54, rng.uniform(1.525, 1.555), 1.585))
        amount = smoothstep(0.004, -0.006, y - top + 0.002 * self._grain) * smoothstep(1.46, 1.485, y)
        amount *= smoothstep(0.06, 0.075, self._z) * (1 - self._on_lips())
        full, goatee = np.ones_like(side), smoothstep(0.036, 0.028, side)
        amount *= rng.pick((full, full, full, goatee, smoothstep(0.034, 0.028, side) * (y > 1.526)))
        self._tint(amount * rng.uniform(0.15, 1) * (1 + 0.2 * self._grain), hair * rng.uniform(0.6, 1))

    def scalp(self, hair: Floats) -> None:
        rng = self._rng
        front = rng.uniform(1.645, 1.69)
        hairline = np.interp(self._z, (-0.03, 0.03, 0.06, 0.075, 0.09, 0.12), (1.53, 1.56, 1.61, 1.58, 1.61, front))
        on_ear = (self._side > 0.073) & (self._y < 1.605) & (self._z < 0.072)
        amount = smoothstep(-0.004, 0.006, self._y - hairline + 0.002 * self._grain) * ~on_ear
        self._tint(amount * rng.pick((1, 1, 0.6)) * (1 + 0.1 * self._grain), hair)
        self.materials[amount > 0.5] = Material.HAIR

    def dress(self, fabric: Fabric) -> None:
        """A top, whose neckline never comes down to the chest."""
        scoop = self._rng.uniform(0, 0.08) * smoothstep(0, 0.07, self._z) * smoothstep(0.09, 0, self._side)
        worn = (self._y < self._rng.uniform(1.42, 1.46) - scoop - 0.3 * self._z) | (self._side > 0.11)
        self.colours[worn], self.materials[worn] = fabric.at(self.points[worn]), Material.TOP

    def _on_lips(self) -> Floats:
        return landmarks.on_lips(self._side, self._y) * self._front

    def _curve(self, line: list[int]) -> Floats:
        return landmarks.height_of(line, self._side)

    def _spot(self, side: float, y: float, width: float, height: float) -> Floats:
        return np.exp(-(((self._side - side) / width) ** 2) - ((self._y - y) / height) ** 2) * (self._z > 0.1)

    def _tint(self, amount: Floats, colour: Floats | tuple[float, float, float]) -> None:
        chosen = np.flatnonzero(amount > 0.01)
        self.colours[chosen] += np.minimum(amount[chosen], 1)[:, None] * (255 * np.array(colour) - self.colours[chosen])

    def _darken(self, amount: Floats) -> None:
        self._tint(amount, (0.06, 0.02, 0.02))
