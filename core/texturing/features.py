"""The texture of the eyes, lashes, teeth and tongue: drawn, in the photo's exposure and with its iris colour."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..base.arrays import Floats, smoothstep
from ..body.anatomy import Garment
from ..body.model import EYE_VERTICES, load_body
from ..outfit.head.features import PANELS
from ..outfit.head.grid import baked
from ..outfit.panels import panels_of
from ..outfit.patterns import FEATURES
from ..render.crop import GARMENT_CELLS
from ..render.sampling import sample
from .maps import Maps
from .visibility import Sight

_BROWN = np.array([62, 42, 30], np.float32)  # for eyes that no photo shows
_IN_THE_MOUTH = 0.3  # the power of that which teeth take, since the lips will shade them again
_IRIS_GAIN = 1.7  # makes the drawn iris as bright as its colour, where that is sampled
_MIXED = 0.15  # the most of an iris's pixels that is the skin and the white round it
_IRIS = 0.0058  # metres of radius
_CLEAR_IRIS = 1.0, 3.5  # pixels of radius, between which the photo comes to tell its colour
_DIMMEST_WHITE = 0.52  # of the level below, where lids and brows shade the photo's eyes
_WHITE = 1.22, 22, 105, 232  # the eye's white: times the skin's brightest channel, levels more, the least and the most


def texture_features(sights: Sequence[Sight], maps: Maps) -> None:
    """After the body's texture, whose brightness they take."""
    size, body = len(maps.texture), load_body()
    x, y, z = abs(body.mean_vertices[:-EYE_VERTICES]).T
    cheeks = body.vertex_uv[:-EYE_VERTICES][(x > 0.02) & (x < 0.05) & (abs(y - 1.565) < 0.015) & (z > 0.135)]
    skin = np.quantile(sample(maps.texture, cheeks * size / 2), 0.7, axis=0)
    white = np.clip(_WHITE[0] * skin.max() + _WHITE[1], *_WHITE[2:]) / 255 * (skin / max(skin.max(), 1)) ** 0.12
    iris = max((_iris(sight, skin) for sight in sights), key=lambda found: found[0])[1]
    dimmed = np.clip(_white_over_skin(sights) * max(skin.mean(), 1) / (255 * white.mean()), _DIMMEST_WHITE, 1)
    eye = baked("picture.eye") * white * dimmed + baked("picture.iris")[..., None] * (iris * _IRIS_GAIN / 255)
    for name, panel in zip(PANELS, panels_of(FEATURES), strict=True):
        own = maps.texture[panel.window(size)]
        picture = eye if name.endswith("eye") else baked(f"picture.{name}") * (white * dimmed) ** _IN_THE_MOUTH
        own[:] = cv2.resize(picture.clip(0, 255), own.shape[1::-1], interpolation=cv2.INTER_AREA)


def _white_over_skin(sights: Sequence[Sight]) -> float:
    """How much brighter than the cheeks the eyes' whites are, in the photo that shows them most sharply."""
    faces = [(face, s.observation.photo) for s in sights if (face := s.observation.keypoints.close_ups.get("face"))]
    for face, photo in sorted(faces, key=lambda each: np.median(each[0].error[36:48, 0]) / each[0].scale):
        lids = face.points[36:48, :2].reshape(2, 6, 2)
        inside = (np.random.default_rng(0).dirichlet(np.full(6, 0.5), 60) @ lids).reshape(-1, 2)
        cheeks = (face.points[[40, 41, 46, 47], :2] + face.points[[48, 48, 54, 54], :2]) / 2
        if face.chance_of(Garment.SKIN, inside).mean() > 0.7:
            whites, skin = (sample(photo, each).mean(axis=1) for each in (inside, cheeks))
            return float(1.15 * np.quantile(whites, 0.85) / max(skin.mean(), 1))  # the photo blurs lashes into them
    return np.inf


def _iris(sight: Sight, skin: Floats) -> tuple[float, Floats]:
    """How well a photo shows the irises, from 0 to 1, and their colour."""
    observation, count = sight.observation, load_body().vertex_count
    balls = sight.surface.vertices[count - EYE_VERTICES : count].reshape(2, -1, 3)
    fronts = load_body().mean_vertices[-EYE_VERTICES:, 2].reshape(2, -1).argsort(axis=1)[:, -8:]
    colours, clarity = [], 0.0
    for ball, front in zip(balls, fronts, strict=True):
        pupil = ball[front].mean(axis=0)
        x, y, depth = observation.camera.project(pupil)
        radius, dense = _IRIS * observation.camera.focal / depth, observation.dense_pose
        label = sample(dense.labels, dense.crop.to_tokens(np.array([(x, y)])) * GARMENT_CELLS, cv2.INTER_NEAREST)[0]
        if label != Garment.SKIN or sight.place(pupil[None], (pupil - ball.mean(axis=0))[None])[0, 3] < 0.5:
            continue
        # The eye at 6 pixels to the iris's radius. The iris is its darkest disc, near where the fit has it.
        steps = np.arange(-15, 16) * radius / 6
        picture = sample(observation.photo, np.dstack(np.meshgrid(x + steps, y + steps)), cv2.INTER_CUBIC)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
        away = np.hypot(*np.meshgrid(steps, steps)) / radius
        darkness = cv2.blur(grey, (9, 7)) - 0.5 * cv2.blur(grey, (21, 5)) + 4 * away**2
        row, column = np.array(np.unravel_index(darkness[6:-6, 6:-6].argmin(), (19, 19))) + 6
        down, across = np.mgrid[-row : 31 - row, -column : 31 - column]
        colours.append(picture[(abs(np.hypot(down, across) - 3.6) < 1) & (down >= -1)])  # the lid shades the top
        clarity = max(clarity, float(smoothstep(*_CLEAR_IRIS, radius)))
    if not colours:
        return 0, _BROWN
    found = np.quantile(np.concatenate(colours), 0.45, axis=0)
    mixed = _MIXED * (1 - clarity)
    found = ((found - mixed * skin) / (1 - mixed)).clip(0.45 * found.min() + 8)
    trust = 0.4 + 0.6 * clarity
    return trust, (trust * found + (1 - trust) * np.minimum(_BROWN, _BROWN * found.mean() / 30)).astype(np.float32)
