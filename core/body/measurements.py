"""The sixteen tape measurements of the body under the clothes, in the rest pose."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..base.arrays import Floats, Ints, compiled
from . import anatomy
from .mesh import edges
from .model import load_body

SLIDERS = (
    *("head_girth", "neck_girth", "neck_length", "shoulder_width", "chest_girth", "waist_girth", "hip_girth"),
    *("torso_length", "upper_arm_length", "upper_arm_girth", "forearm_length", "forearm_girth", "thigh_length"),
    *("thigh_girth", "calf_length", "calf_girth"),
)
# Each tape crosses the line from one joint to another, at a share of the way. On a limb and the neck it lies square to
# that line; on the head and trunk it is level. The crown and the floor are straight above and below the first joint.
GIRTHS = {
    "head_girth": ("head", "crown", 0.52),
    "neck_girth": ("neck01", "head", 0.3),
    "chest_girth": ("spine02", "spine01", 0.75),
    "waist_girth": ("spine03", "spine02", 0.1),
    "hip_girth": ("root", "floor", 0.05),
    "upper_arm_girth": ("upperarm01.L", "lowerarm01.L", 0.55),
    "forearm_girth": ("lowerarm01.L", "wrist.L", 0.25),
    "thigh_girth": ("upperleg01.L", "lowerleg01.L", 0.55),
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
_UP = np.array([0, 1.0, 0])


@dataclass(frozen=True, eq=False)
class Tape:
    points: Floats  # (N, 3) the two ends of a length, or the corners of a girth's loop in order
    metres: float


def tape(vertices: Floats, joints: Floats, name: str) -> Tape:
    """A length runs from joint to joint. A girth is the convex outline of a section, as a taut tape is."""
    if name in LENGTHS:
        ends = joints[[load_body().bone(joint) for joint in LENGTHS[name]]]
        return Tape(ends, float(np.linalg.norm(ends[1] - ends[0])))
    origin, normal = tape_plane(vertices, joints, name)
    cut = _section(np.ascontiguousarray(vertices, np.float32), _edges_near(name), origin, normal)
    if len(cut) < 3:
        return Tape(origin[None], 0.0)
    flat = np.ascontiguousarray(
        cut[:, ::2] if normal is _UP else cut @ np.linalg.svd(normal[None])[2][1:].T, np.float32
    )
    outline: Ints = cv2.convexHull(flat, returnPoints=False).ravel()
    return Tape(cut[outline], cv2.arcLength(flat[outline], True))


def measures(vertices: Floats, joints: Floats) -> Floats:
    """Metres, in the order of SLIDERS."""
    return np.array([tape(vertices, joints, name).metres for name in SLIDERS])


def tape_plane(vertices: Floats, joints: Floats, name: str) -> tuple[Floats, Floats]:
    """A point on a girth's plane, and its normal."""
    first, second, share = GIRTHS[name]
    start = joints[load_body().bone(first)].astype(float)
    if second in ("crown", "floor"):
        beyond = vertices[:, 1].max() if second == "crown" else vertices[:, 1].min()
        return start + _UP * share * (beyond - start[1]), _UP
    line = joints[load_body().bone(second)] - start
    return start + share * line, _UP if first.startswith("spine") else line / np.linalg.norm(line)


@cache
def _edges_near(name: str) -> Ints:
    """Those of the right body parts that the tape's plane may cut, whatever the shape."""
    body, on_limb = load_body(), "." in GIRTHS[name][0]
    origin, normal = tape_plane(body.mean_vertices, body.mean[body.vertex_count :], name)
    offsets = body.mean_vertices[body.faces[:, 0]] - origin
    height = offsets @ normal
    if on_limb:
        own = np.isin(body.part, anatomy.ARMS if "arm" in name else anatomy.LEGS) & (offsets[:, 0] > -origin[0])
    else:
        own = ~np.isin(body.part, anatomy.ARMS + anatomy.HANDS)
    reach = np.sqrt(np.maximum((offsets**2).sum(axis=1) - height**2, 0))
    return edges(body.faces[own & (abs(height) < 0.07) & (reach < (0.105 if name == "neck_girth" else 0.3))])


@compiled
def _section(vertices: Floats, pairs: Ints, origin: Floats, normal: Floats) -> Floats:
    points, count = np.empty((len(pairs), 3)), 0
    for edge in range(len(pairs)):
        a, b, first, second = pairs[edge, 0], pairs[edge, 1], 0.0, 0.0
        for k in range(3):
            first += (vertices[a, k] - origin[k]) * normal[k]
            second += (vertices[b, k] - origin[k]) * normal[k]
        if (first < 0) != (second < 0):
            for k in range(3):
                points[count, k] = vertices[a, k] + (vertices[b, k] - vertices[a, k]) * first / (first - second)
            count += 1
    return points[:count]
