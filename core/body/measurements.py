"""The sixteen tape measurements of the body under the clothes."""

import numpy as np
from scipy.spatial import ConvexHull

from ..arrays import Floats
from .model import load_body

# Each tape lies across the line between two joints, at a fraction of the way from the first to the second.
GIRTHS = {
    "head_girth": ("head", "crown", 0.52),
    "neck_girth": ("neck01", "head", 0.3),
    "chest_girth": ("spine02", "spine01", 0.75),
    "waist_girth": ("spine03", "spine02", 0.1),
    "hip_girth": ("root", "floor", 0.06),
    "upper_arm_girth": ("upperarm01.L", "lowerarm01.L", 0.55),
    "forearm_girth": ("lowerarm01.L", "wrist.L", 0.25),
    "thigh_girth": ("upperleg01.L", "lowerleg01.L", 0.38),
    "calf_girth": ("lowerleg01.L", "foot.L", 0.3),
}
LENGTHS = {
    "neck_length": ("neck01", "head"),
    "shoulder_width": ("upperarm01.L", "upperarm01.R"),
    "torso_length": ("root", "neck01"),
    "upper_arm_length": ("upperarm01.L", "lowerarm01.L"),
    "forearm_length": ("lowerarm01.L", "wrist.L"),
    "thigh_length": ("upperleg01.L", "lowerleg01.L"),
    "calf_length": ("lowerleg01.L", "foot.L"),
}


def measure(shape: Floats) -> dict[str, float]:
    """Centimetres by name. A girth is the convex outline of its section; a length runs from joint to joint."""
    body = load_body()
    vertices, joints = body.rest(shape)
    metres = {name: _girth(vertices[tape]) for name, tape in zip(GIRTHS, body.tapes, strict=True)}
    for name, (start, end) in LENGTHS.items():
        metres[name] = float(np.linalg.norm(joints[body.bone(start)] - joints[body.bone(end)]))
    return {name: round(100 * value, 1) for name, value in metres.items()}


def _girth(points: Floats) -> float:
    centred = points - points.mean(axis=0)
    plane = np.linalg.svd(centred, full_matrices=False)[2][:2]
    return float(ConvexHull(centred @ plane.T).area)  # in two dimensions, "area" is the perimeter
