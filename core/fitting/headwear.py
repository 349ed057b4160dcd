"""Which of hair, a hat and glasses a photo shows, and their shapes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..body.anatomy import Garment
from ..outfit.head.grid import ARCS, COLUMNS
from ..outfit.parts import ON_HEAD
from ..outfit.patterns import load_pattern
from ..render.sampling import sample
from .glasses import fit_glasses
from .hair import fit_hair
from .hat import fit_hat, wears_hat
from .head_view import HeadView

_LEAST_HAIR = 0.06  # of the pixels round the skull that show the person
_STUBBLE = 0.6  # of the face's brightness, under which a scalp is not bare
_MOST_OTHERS = 6  # views
_ENOUGH_PIXELS = 400  # with fewer the head is hidden, and is not guessed to be bald


def fit_headwear(figure: Figure, observation: Observation, others: Sequence[tuple[Figure, Observation]] = ()) -> Figure:
    """The dressed figure with its head's parts. `others` are more views of it, which tell of the hair behind."""
    others = sorted(others, key=lambda view: view[1].keypoints.heading)[:: len(others) // _MOST_OTHERS + 1]
    view, *more = (HeadView(replace(each, parts=()), seen) for each, seen in [(figure, observation), *others])
    hat = fit_hat(view) if wears_hat(view) else None
    hairy = hat or view.shown < _ENOUGH_PIXELS or view.share_of(Garment.HAIR) > _LEAST_HAIR
    found = (fit_hair([view, *more], hat) if hairy or _dark_scalp(view) else None, hat, fit_glasses(view))
    clothes = tuple(part for part in figure.parts if part.name not in ON_HEAD)
    return replace(figure, parts=clothes + tuple(part for part in found if part))


def _dark_scalp(view: HeadView) -> bool:
    """Stubble may be labelled as skin throughout. A bare crown catches the light, and is no darker than the face."""
    pattern, crown = load_pattern("hair"), slice(COLUMNS * int(np.searchsorted(ARCS, 0.075)))
    vertices, outward = (each[crown] for each in view.posed(pattern, pattern.points))
    pixels = view.camera.project(vertices[view.facing(vertices, outward) > 0.15])[:, :2]
    pixels = pixels[np.isin(sample(view.labels, pixels, cv2.INTER_NEAREST), (Garment.SKIN, Garment.HAIR))]
    face = view.colour_of(view.around & (view.labels == Garment.SKIN))
    return len(pixels) > 10 and bool(
        np.quantile(sample(view.picture, pixels).mean(axis=1), 0.25) < _STUBBLE * face.mean()
    )
