"""The focal length that a photo's file states."""

import math
import warnings

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from .photo import Photo

# For the shapes in which cameras save a photo: the millimetres that its longer side has on 35 mm film of one diagonal.
# Phones cut 16:9 from 4:3, and keep the longer side.
_FILM = {4 / 3: 34.6, 3 / 2: 36.0, 16 / 9: 34.6}
_MILLIMETRES_IN = {2: 25.4, 3: 10.0, 4: 1.0}  # by FocalPlaneResolutionUnit
_SAME_SHAPE = 0.01
_FOCALS = (0.25, 30.0)  # times the longer side


def stated_focal(photo: Photo) -> float | None:
    """In pixels. None if there is none, or the photo's shape shows that it was cropped. It may have been resized."""
    if isinstance(photo, np.ndarray):
        return None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(photo) as image:
            tags, (shorter, longer) = image.getexif().get_ifd(IFD.Exif), sorted(image.size)
        taken = sorted((tags.get(Base.ExifImageWidth) or shorter, tags.get(Base.ExifImageHeight) or longer))
        film = next((mm for shape, mm in _FILM.items() if _alike(shape, longer / shorter, taken[1] / taken[0])), None)
        if not film:
            return None
        if equivalent := tags.get(Base.FocalLengthIn35mmFilm):
            focal = float(equivalent) / film
        else:
            dots = float(tags[Base.FocalPlaneXResolution]) / _MILLIMETRES_IN[tags.get(Base.FocalPlaneResolutionUnit, 2)]
            focal = float(tags[Base.FocalLength]) * dots / taken[1]
    except (OSError, ValueError, TypeError, KeyError, ArithmeticError, SyntaxError, Image.DecompressionBombError):
        return None  # the photo is good without it
    return focal * longer if _FOCALS[0] < focal < _FOCALS[1] else None


def _alike(first: float, *others: float) -> bool:
    return all(math.isclose(first, each, rel_tol=_SAME_SHAPE) for each in others)
