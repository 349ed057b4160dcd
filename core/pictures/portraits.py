"""A view of the head alone."""

import numpy as np

from ..avatar.surface import Surface
from ..body.model import load_body
from ..render.orbit import Orbit

_MIDDLE = (0, 0.03, 0.02)  # metres from the head's joint
_SPAN, _DISTANCE = 0.38, 2.0  # metres


def orbit_of_face(surface: Surface, aspect: float, yaw: float = 0) -> Orbit:
    """From `yaw` degrees round from wherever the head faces, in a view whose width is `aspect` times its height."""
    head = load_body().bone("head")
    rotation = surface.transforms[head, :, :3]
    target, facing = surface.joints[head] + rotation @ _MIDDLE, np.degrees(np.arctan2(*rotation[::2, 2]))
    return Orbit(tuple(target.tolist()), float(yaw - facing), span=_SPAN / min(aspect / 0.8, 1), distance=_DISTANCE)
