"""Skin, features and painted hair."""

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep, to_bytes
from ..body.anatomy import Material
from .assets import Assets
from .canvas import TEXTURE_SIZE, Canvas, places
from .fabrics import cloth_colour
from .materials import Extra
from .rng import Rng

_SKIN_TONES = np.array(
    [(0.96, 0.8, 0.72), (0.88, 0.68, 0.56), (0.76, 0.55, 0.4), (0.52, 0.34, 0.24), (0.26, 0.17, 0.13)]
)
_HAIR_COLOURS = {
    (0.07, 0.06, 0.06): 30,
    (0.18, 0.12, 0.09): 26,
    (0.36, 0.24, 0.15): 16,
    (0.72, 0.57, 0.37): 14,
    (0.55, 0.26, 0.12): 5,
    (0.68, 0.67, 0.65): 9,
}
_EYE, _MOUTH = (0.030, 1.597), 1.528  # on the mean body


def hair_colour(rng: Rng) -> Floats:
    if rng.happens(0.02):
        return cloth_colour(rng)
    return np.array(rng.weighted(_HAIR_COLOURS)) * rng.uniform(0.75, 1.25) * rng.normal(1, 0.03, 3)


def skin_colour(darkness: float) -> Floats:
    place = darkness * (len(_SKIN_TONES) - 1)
    return np.array([np.interp(place, range(len(_SKIN_TONES)), channel) for channel in _SKIN_TONES.T])


def darkness_of(colour: Floats) -> float:
    """The tone that is as light as a colour."""
    return float(np.interp(-colour.mean(), -_SKIN_TONES.mean(axis=1), np.linspace(0, 1, len(_SKIN_TONES))))


def bare_skin(rng: Rng, assets: Assets, darkness: float, colour: Floats | None = None) -> Bytes:
    """A skin texture, carried over to a colour, or else to a tone from 0 (the lightest) to 1."""
    tone = skin_colour(darkness) * rng.normal(1, 0.02, 3) if colour is None else colour
    if not assets.skins:
        return np.tile(to_bytes(tone), (TEXTURE_SIZE, TEXTURE_SIZE, 1))
    skin = cv2.resize(rng.pick(assets.skins), (TEXTURE_SIZE, TEXTURE_SIZE))
    chest = skin[180:260, 160:230].mean(axis=(0, 1))
    return cv2.transform(skin, np.diag(255 * tone / np.maximum(chest, 1)))


def paint_face(rng: Rng, canvas: Canvas, hair: Floats, masculinity: float, sunglasses: bool = True) -> None:
    at = places()
    face = np.flatnonzero(at.head & (at.z > 0.04))
    side, y, z = at.side[face], at.y[face], at.z[face]

    def tint(amount: Floats, colour: Floats) -> None:
        everywhere = np.zeros(len(at.points), np.float32)
        everywhere[face] = amount
        canvas.tint(everywhere, colour)

    def oval(centre: tuple[float, float], width: float, height: float, lift: Floats | float = 0) -> Floats:
        distance = np.hypot((side - centre[0]) / width, (y - lift - centre[1]) / height)
        return smoothstep(1.15, 0.85, distance) * (z > 0.105)

    if masculinity > 0.6 and rng.happens(0.4):
        beard = smoothstep(0.005, -0.01, y - 1.548 - 4 * side**2) * smoothstep(1.46, 1.485, y) * (z > 0.065)
        tint(beard * (1 - oval((0, _MOUTH), 0.026, 0.009)) * rng.uniform(0.3, 1), hair)
    lipstick = rng.uniform(0.5, 0.9) if masculinity < 0.4 and rng.happens(0.4) else 0.25
    tint(oval((0, _MOUTH), 0.025, 0.009) * lipstick, rng.uniform((0.5, 0.1, 0.15), (0.75, 0.3, 0.3)))
    arch = -14 * (side - 0.036) ** 2
    tint(oval((0.033, 1.617), 0.023, rng.uniform(0.0025, 0.005), arch) * rng.uniform(0.5, 1), hair * 0.7)
    tint(oval(_EYE, 0.018, 0.008) * rng.uniform(0.2, 0.75), hair * 0.3)
    tint(at.eyes[face] * 1.0, np.full(3, rng.uniform(0.55, 0.85)))
    tint(
        at.eyes[face] * oval(_EYE, 0.0065, 0.0065),
        rng.pick(((0.12, 0.07, 0.04),) * 3 + ((0.2, 0.3, 0.38),)) * np.ones(3),
    )
    if sunglasses and rng.happens(0.17):
        lenses = oval((0.033, 1.594), 0.029, rng.uniform(0.016, 0.025))
        lenses = lenses + (abs(y - 1.604) < 0.003) * (z > 0.06)
        tint(lenses, rng.uniform(0.02, 0.14, 3))
        canvas.material[face[lenses > 0.5]] = Extra.GLASSES


def paint_hair(rng: Rng, canvas: Canvas, hair: Floats, long: bool, volume: float) -> None:
    """Hair on the scalp, and for long hair down the neck and back."""
    at = places()
    hairline = np.interp(at.z, (-0.03, 0.03, 0.07, 0.095, 0.125), (1.53, 1.56, 1.6, 1.61, rng.uniform(1.63, 1.68)))
    covered = at.head & (at.y > hairline)
    if long:
        end = rng.uniform(1.25, 1.52)
        covered |= at.head & (at.z < np.where(at.y > 1.52, 0.09, 0.045)) & (at.y > end)
        covered |= at.torso & (at.y > end + 8 * at.x**2) & (at.z < 0.02) & (at.side < 0.11)
    chosen = np.flatnonzero(covered)
    around = np.arctan2(at.x[chosen], at.z[chosen] - 0.05)
    strands = np.interp(around + 0.6 * at.y[chosen], np.linspace(-3, 5, 160), rng.normal(1, 0.2, 160))
    thickness = volume * (smoothstep(0.15, 0.08, at.z) * (1 + 1.2 * long * at.head * smoothstep(1.66, 1.52, at.y)))
    canvas.paint(covered, hair * strands[:, None], Material.HAIR, thickness * np.where(at.head, 1, 0.5))


def paint_hat(rng: Rng, canvas: Canvas, volume: float) -> None:
    """A woolly one, over hair that stands off by `volume` metres."""
    at = places()
    canvas.paint(at.head & (at.y > 1.605 + 0.22 * at.z), cloth_colour(rng), Extra.HAT, volume + 0.012)


def paint_jewellery(rng: Rng, canvas: Canvas) -> None:
    """A chain and a watch, which count as the skin that they lie on."""
    at = places()
    metal = np.array(rng.pick(((0.85, 0.7, 0.3), (0.75, 0.75, 0.78), (0.12, 0.1, 0.1)))) * rng.uniform(0.6, 1.1)
    chain = np.where(at.front, rng.uniform(1.3, 1.42), 1.47) + 22 * np.minimum(at.side, 0.09) ** 2 * at.front
    canvas.paint(at.torso & (at.side < 0.09) & (abs(at.y - chain) < rng.uniform(0.003, 0.012)), metal)
    wrist = (at.x * rng.sign() > 0) & (abs(at.along_arm - 0.95) < rng.uniform(0.01, 0.04))
    canvas.paint((at.arms | at.hands) & wrist, metal)


def paint_tattoos(rng: Rng, canvas: Canvas) -> None:
    at = places()
    lines = np.sin(at.points @ rng.normal(0, 110, 3) + 3 * np.sin(at.points @ rng.normal(0, 90, 3)))
    patches = np.sin(at.points @ rng.normal(0, 9, 3) + rng.uniform(0, 6)) > rng.uniform(-0.6, 0.6)
    inked = patches & (at.arms | at.torso | at.legs & rng.happens(0.3))
    canvas.tint(inked * smoothstep(0, 0.7, lines) * rng.uniform(0.4, 0.8), rng.uniform(0.08, 0.25, 3))
