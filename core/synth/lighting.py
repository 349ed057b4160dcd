"""Light from all round: a measured HDR environment, or a made-up sky."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Floats, unit
from ..base.errors import UnreadableFileError
from ..body.skeleton import turn
from .rng import Rng

_GRID = (32, 16)  # directions across and down an environment
_KEY_CONE = 0.93  # the cosine within which light counts as the key's


@dataclass(frozen=True, eq=False)
class Light:
    direction: Floats  # (3,) towards the key light, which casts shadows
    colour: Floats  # (3,) the key's
    ambient: Floats  # (9, 3) the rest, as weights of `harmonics` of the normal
    gloss: float

    @classmethod
    def of(cls, environment: Floats, rotation: Floats, gloss: float) -> "Light":
        """From each direction's light (N, 3). Its brightest spot above the horizon becomes the key."""
        directions = _directions() @ rotation.T
        brightness = environment.sum(axis=1)
        near = directions @ directions[np.where(directions[:, 1] > 0.1, brightness, 0).argmax()] > _KEY_CONE
        normals, fit = _normals()
        ambient = fit @ np.maximum(normals @ directions.T, 0) @ (environment * ~near[:, None])
        return cls(unit(brightness[near] @ directions[near] + 1e-9), environment[near].sum(axis=0), ambient, gloss)

    def on(self, normal: Floats) -> Floats:
        return harmonics(normal) @ self.ambient + self.colour * max(float(normal @ self.direction), 0)


def load_environment(path: Path) -> Floats:
    """The light (N, 3) from each direction of an equirectangular Radiance file."""
    content = np.fromfile(path, np.uint8)
    radiance = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if len(content) else None
    if radiance is None or radiance.dtype != np.float32 or not 0 < radiance.mean() < np.inf:
        raise UnreadableFileError(f"{path}: not an HDR picture")
    return cv2.resize(radiance[..., ::-1], _GRID, interpolation=cv2.INTER_AREA).reshape(-1, 3) * _solid_angles()


def draw_light(rng: Rng, environments: list[Floats], to_camera: Floats) -> Light:
    """Exposed and white-balanced, mostly, for a surface that faces the camera."""
    measured = bool(environments) and rng.happens(0.55)
    environment = rng.pick(environments) if measured else _sky(rng, to_camera)
    light = Light.of(environment, turn(y=rng.uniform(0, 360) * measured), rng.uniform(0, 0.2) ** 1.3)
    front = np.maximum(light.on(unit(to_camera + np.array([0, 0.3, 0]))), 0) + 0.25 * light.colour + 1e-9
    gain = rng.uniform(0.85, 1.3) / front.mean() * (front.mean() / front) ** 0.8
    return Light(light.direction, light.colour * gain, light.ambient * gain, light.gloss)


def harmonics(normals: Floats) -> Floats:
    """The nine polynomials that span the spherical harmonics up to the second order."""
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.stack([np.ones_like(x), x, y, z, x * y, y * z, x * z, x * x, y * y], axis=-1)


def _sky(rng: Rng, to_camera: Floats) -> Floats:
    directions, hard = _directions(), rng.uniform(0.2, 0.88)
    sky, ground, key, fill = 1 + rng.normal(0, 0.09, (4, 1)) * (1, 0, -1)
    environment = np.where(directions[:, 1:2] > 0, sky, ground * rng.uniform(0.1, 0.7)) * _solid_angles()
    environment *= (1.05 - hard) / np.pi
    towards = rng.normal(0, 0.8, 3) * (1, 0, 1) + (0, rng.uniform(0.2, 1.4), 0) + 0.6 * to_camera
    environment[(directions @ towards).argmax()] += 1.25 * hard * key
    environment[(directions @ rng.normal(to_camera, 0.7)).argmax()] += rng.uniform(0, 0.4) * fill
    return environment


@cache
def _directions() -> Floats:
    around, down = np.meshgrid(*((np.arange(count) + 0.5) * np.pi / _GRID[1] for count in _GRID))
    return np.dstack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)]).reshape(-1, 3)


def _solid_angles() -> Floats:
    return np.sqrt(1 - _directions()[:, 1:2] ** 2) * (np.pi / _GRID[1]) ** 2


@cache
def _normals() -> tuple[Floats, Floats]:
    """Normals all round, and the matrix that fits `harmonics` to values at them."""
    normals = _directions()[::5]
    return normals, np.linalg.pinv(harmonics(normals))
