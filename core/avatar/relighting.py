"""Taking the photo's light out of a texture, for an avatar that an engine will light."""

from dataclasses import replace

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep, unit
from ..outfit.texels import mean_maps, texels
from ..render.camera import Camera
from ..render.sampling import pad
from .figure import Figure
from .surface import whole_surface

_SIZE, _SAMPLES = 128, 1500
_SAME_HUE, _SAME_SHADE, _NEAR = 0.1, 0.55, 0.22  # logs of colour ratios and of brightness; metres
_DARK = 12.0  # levels added before taking logs, so that noise in black cloth is not read as shade
LIGHT_LEVELS = 80  # of a stored light map, to each unit of the light's log; 128 is none
_GAIN_LEVELS = 100  # of a byte, for a gain of 1; a map of floats would take three times as long to apply
_MOST = 0.7  # the log of the greatest change


def evenly_lit(texture: Bytes, shade: Floats, strength: float) -> Bytes:
    gain = cv2.convertScaleAbs(np.exp(-strength * shade), alpha=_GAIN_LEVELS)
    return cv2.multiply(texture, cv2.merge([cv2.resize(gain, texture.shape[:2])] * 3), scale=1 / _GAIN_LEVELS)


def stored_shade(light: Bytes) -> Floats:
    return (light - np.float32(128)) / LIGHT_LEVELS


def find_shade(texture: Bytes, figure: Figure, observed: Bytes, camera: Camera) -> Floats:
    """The log of the light on each texel of a small map, for an avatar of one surface, whose texture has it still.

    Nearby texels of one hue are taken to be one material, so what differs in their brightness is light.
    The part of that which follows the surface's direction is removed wholly, and most of the rest, which is soft
    shadows and folds. Detail finer than a few centimetres stays.
    """
    layout, size = texels(_SIZE), (_SIZE, _SIZE)
    logs = np.log(cv2.resize(texture, size, interpolation=cv2.INTER_AREA) + np.float32(_DARK)).reshape(-1, 3)
    bright, points = logs.mean(axis=1), mean_maps(_SIZE)[0].reshape(-1, 3)
    seen = cv2.resize(observed, size, interpolation=cv2.INTER_AREA).ravel() / np.float32(255)
    surface = whole_surface(replace(figure, lowest=None))
    normals = unit(layout.spread(surface.normals[surface.faces])).reshape(-1, 3) @ camera.rotation.T
    # Inferred texels took their colour, light and all, from the side that the camera saw.
    x, y, z = normals[:, 0], normals[:, 1], abs(normals[:, 2])
    terms = np.column_stack([x, y, z, x * y, x * x, y * y]).astype(np.float32)

    chosen = np.flatnonzero(layout.on_island.ravel() & ~(layout.on_skirt.ravel() & (figure.skirt is None)))
    chosen = np.random.default_rng(0).permutation(chosen)[:_SAMPLES]
    traits = np.column_stack([(logs - bright[:, None]) / _SAME_HUE, bright / _SAME_SHADE, points / _NEAR])
    traits = (traits - traits.mean(axis=0)).astype(np.float32)
    alike = traits @ traits[chosen].T
    alike -= (traits[chosen] ** 2).sum(axis=1) / 2
    alike -= alike.max(axis=1, keepdims=True)
    np.exp(alike, out=alike)  # in place, since each copy is 100 MB
    alike /= alike.sum(axis=1, keepdims=True)

    def unlike_its_kind(values: Floats) -> Floats:
        return values - alike @ values[chosen]

    slopes, weights = unlike_its_kind(terms), seen[:, None] + 0.05
    light = np.linalg.solve(
        (slopes * weights).T @ slopes + 8 * np.eye(6), (slopes * weights).T @ unlike_its_kind(bright)
    )
    directed = terms @ light.astype(np.float32)
    directed -= np.average(directed, weights=weights[:, 0])
    face = smoothstep(1.44, 1.5, points[:, 1])  # its eyes and brows are darker than it by nature
    shade: Floats = directed + 0.8 * (1 - 0.8 * face) * unlike_its_kind(bright - directed)
    shade = cv2.GaussianBlur(pad(shade.reshape(size).astype(np.float32), layout.on_island), (0, 0), 0.8)
    return shade.clip(-_MOST, _MOST)
