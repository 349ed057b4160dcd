"""Glasses as a photo shows them: sunglasses by their label, and clear ones by the lines of their rims."""

from dataclasses import replace
from functools import cache
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..avatar.observation import Observation
from ..base.arrays import Bytes, Floats, Ints, unit
from ..body.anatomy import Garment
from ..body.model import load_body
from ..outfit.head.glasses import EYE_LEVEL, lens_outline, on_frame
from ..outfit.parts import Part
from ..render.crop import Crop
from ..render.sampling import sample
from .head_view import HeadView

_CELL = 0.00125  # metres, of the face as the frame's surface shows it
_X, _Y = np.meshgrid(np.arange(-68, 69) * _CELL, EYE_LEVEL + np.arange(36, -44, -1) * _CELL)
_SHAPES = [
    {"lens_width": width, "lens_height": height, "corners": corners}
    for width, height, corners in product((4.6, 5.2, 5.8, 6.4), (3.0, 3.6, 4.2, 4.8, 5.4), (1.2, 3.0))
    if 0.55 < height / width < 1.05
]
_LOWERED, _ASIDE = np.arange(-0.4, 1.7, 0.125), np.arange(-4, 5, 2)  # centimetres; and cells that the fit may be off
_BEFORE_EYES = np.hypot((abs(_X) - 0.032) / 1.3, _Y - EYE_LEVEL + 0.004) < 0.011
_CHEEKS = (abs(abs(_X) - 0.035) < 0.018) & (_Y < EYE_LEVEL - 0.032)
_TOP = 0.7, 2.3  # centimetres above the eyes
_BRIDGE = slice(26, 44), slice(65, 72)
_GROWTHS, _HALF_GAP = np.linspace(-0.25, 0.45, 29), 0.005  # shares of a radius; the metres that a lens leaves the nose
_DARK_RIM = 0.5  # centimetres
_FAIR = 170  # a level of the cheeks' grey
_LEAST_LABELLED = 0.0006  # square metres
# As logs: how much darker than the cheeks a tinted lens is; and than their surroundings, a rim and the whole frame.
_TINT, _LEAST_RIM, _LEAST_FRAME = 0.3, 0.045, 0.075


def fit_glasses(view: HeadView) -> Part | None:
    eyes = view.surface.joints[[load_body().bone("eye.L"), load_body().bone("eye.R")]].mean(axis=0)
    points = view.carried(on_frame(_X, _Y)) + eyes - view.carried(np.array([0, EYE_LEVEL, 0.129]))
    ahead = view.facing(eyes, unit(points[36, 68] - eyes))
    if ahead < -0.2:
        return None
    labels = sample(view.labels, view.camera.project(points)[..., :2], cv2.INTER_NEAREST)
    grey = np.log(cv2.cvtColor(_rectified(view.observation, points), cv2.COLOR_RGB2GRAY) + np.float32(20))
    labelled, skin = labels == Garment.GLASSES, labels == Garment.SKIN
    found = labelled.sum() * _CELL**2 > _LEAST_LABELLED
    if found and labelled[_BEFORE_EYES].mean() > 0.3:
        lens, cheek = np.median(grey[_BEFORE_EYES & labelled]), np.quantile(grey[_CHEEKS], 0.6)
        if cheek - lens > _TINT * min(np.exp(cheek) / _FAIR, 1):  # a lens stands out less on darker skin
            near = cv2.dilate(labelled.view(np.uint8), np.ones((15, 15), np.uint8)) > 0
            dark = cv2.blur((labelled | (near & skin & (grey < (lens + cheek) / 2))).astype(np.float32), (5, 5))
            if ahead < 0.5:
                return Part.usual("glasses", lens_width=5.6, lens_height=4.5, tinted=1, rim=_DARK_RIM)
            cut = _best((_along(dark, 0.92) - _along(dark, 1.3)).mean(axis=(-1, -2)))
            glasses = Part.usual("glasses", **cut, tinted=1, rim=_DARK_RIM)
            return replace(glasses, lengths=_own_outline(glasses, dark))
    if ahead < 0.6:
        return Part.usual("glasses") if found else None
    lines = cv2.morphologyEx(cv2.GaussianBlur(grey, (0, 0), 0.7), cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8))
    lines = np.minimum(lines, 0.5) * (labels != Garment.HAIR)
    # The faintest stretch of the lower half counts most, since no brow can pass for a rim there.
    rings = _along(lines + np.float32(0.04) * labelled, 1)
    faintest = np.sort(rings[..., 13:], axis=-1)[..., 1:5].mean(axis=-1).prod(axis=-1) ** 0.5
    cut, rim = _best((faintest + 0.02) * rings.mean(axis=(-1, -2)) ** 2), float(faintest.max())
    if not found and (rim < _LEAST_RIM or rim * lines[_BRIDGE].min(axis=1).max() < _LEAST_FRAME**2):
        return None
    return Part.usual(
        "glasses", **(cut if rim > _LEAST_RIM else {}), rim=round(float(np.clip(1.5 * rim, 0.15, 0.45)), 2)
    )


def _own_outline(glasses: Part, dark: Floats) -> tuple[float, ...]:
    """The share by which each radius of a lens must grow, for the frame to end where both dark patches do."""
    outline = lens_outline(glasses.cut)
    radii = outline - outline.mean(axis=0)
    x, y = (outline + _GROWTHS[:, None, None] * radii).transpose(2, 0, 1)
    sides = [sample(dark, np.dstack([68.5 + sign * x / _CELL, 0.5 + (_Y[0, 0] - y) / _CELL])) for sign in (1, -1)]
    votes = np.where(x > _HALF_GAP, np.mean(sides, axis=0) - 0.5, -1) - 0.1 * np.sign(_GROWTHS)[:, None]
    growth = _GROWTHS[votes.cumsum(axis=0).argmax(axis=0)] - _DARK_RIM / 200 / np.linalg.norm(radii, axis=1)
    return tuple(gaussian_filter1d(growth, 0.8, mode="wrap").round(3).tolist())


def _rectified(observation: Observation, points: Floats) -> Bytes:
    """The photo at these points (h, w, 3), without aliasing."""
    pixels = observation.camera.project(points)[..., :2]
    low, high = pixels.min(axis=(0, 1)) - 2, pixels.max(axis=(0, 1)) + 2
    crop, cells = Crop(low, float((high - low).max()), (1, 1)), points.shape[1]
    return sample(crop.cut(observation.photo, cells), crop.to_tokens(pixels) * cells)


def _along(picture: Floats, scale: float) -> Floats:
    """(shapes, lowered, aside, 2, points): the picture round both lenses of every frame that is tried."""
    return picture.take(_rim_cells(scale))


@cache
def _rim_cells(scale: float) -> Ints:
    outlines = np.array([lens_outline(shape | {"lowered": 0}) for shape in _SHAPES])
    middles = outlines.mean(axis=1, keepdims=True)
    x, y = (middles + scale * (outlines - middles)).transpose(2, 0, 1)[:, :, None, None, None]
    columns = np.round(x * [[1], [-1]] / _CELL + 68 + _ASIDE[:, None, None]).clip(0, _X.shape[1] - 1)
    rows = np.round((_Y[0, 0] - y + _LOWERED[:, None, None, None] / 100) / _CELL).clip(0, len(_X) - 1)
    return (rows * _X.shape[1] + columns).astype(np.int32)


def _best(worth: Floats) -> dict[str, float]:
    """Of the frames whose upper rim passes between the eye and the brow."""
    tops = np.array([shape["lens_height"] for shape in _SHAPES])[:, None] / 2 - _LOWERED
    worth = np.where(((tops > _TOP[0]) & (tops < _TOP[1]))[..., None], worth, -np.inf)
    shape, lowered, _ = np.unravel_index(worth.argmax(), worth.shape)
    return _SHAPES[shape] | {"lowered": round(float(_LOWERED[lowered]), 1)}
