"""Cut the body at its joints into `Body.part`: the regions that clothes, measures and Texformer go by."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from manikin.core.base.arrays import unit
from manikin.core.body.anatomy import PARTS
from manikin.core.body.mesh import adjacency, edges


def islands_of(faces):
    """The number of the connected piece that each face belongs to."""
    return connected_components(adjacency(edges(faces), faces.max() + 1))[1][faces[:, 0]]


def bake_segments(vertices, faces, uv, island, joint):
    centres = vertices[faces].mean(axis=1)
    part = np.zeros(len(faces), np.uint8)

    def island_at(point):
        return island == island[np.linalg.norm(uv.mean(axis=1) - point, axis=1).argmin()]

    for side, sign in (("left", 1), ("right", -1)):
        on_side = sign * centres[:, 0] > 0
        part[island_at((0.8, 0.5)) & on_side] = PARTS.index(f"head, {side}")
        for name, places in (("hand", ((0.45, 0.92), (0.67, 0.92))), ("foot", ((0.1, 0.92), (0.28, 0.92)))):
            part[(island_at(places[0]) | island_at(places[1])) & on_side] = PARTS.index(f"{side} {name}")

    for name, chosen in _tubes(centres, island_at((0.38, 0.4)), joint):
        pieces = islands_of(faces[chosen])
        chosen[chosen] = pieces == np.bincount(pieces).argmax()
        part[chosen] = PARTS.index(name)

    # The eyes and the insides of mouth and eye sockets take the label of the skin nearest to them.
    named = part > 0
    part[~named] = part[named][KDTree(centres[named]).query(centres[~named])[1]]
    return part


def _tubes(centres, trunk, joint):
    """The front and back halves of the torso and limbs, as a name and faces."""
    forward, torso = np.array([0, 0, 1.0]), trunk.copy()
    for side, sign in (("left", 1), ("right", -1)):
        shoulder, elbow, wrist, hip, knee, ankle = (
            joint(f"{bone}.{side[0].upper()}")
            for bone in ("upperarm01", "lowerarm01", "wrist", "upperleg01", "lowerleg01", "foot")
        )
        arm = trunk & ((centres - shoulder) @ (sign, -0.2, 0) > 0) & (centres[:, 1] > wrist[1] - 0.04)
        arm &= (centres - shoulder) @ (sign, 0.3, 0) > -0.045
        leg = trunk & (sign * centres[:, 0] > 0) & ((centres - hip) @ (sign * 0.55, -1, 0) > 0.035)
        leg &= centres[:, 1] < hip[1] + 0.03
        torso &= ~arm & ~leg
        for limb, chosen, (top, middle, end) in (
            ("arm", arm, (shoulder, elbow, wrist)),
            ("leg", leg, (hip, knee, ankle)),
        ):
            lower = (centres - middle) @ (end - top) > 0
            for name, own, start, stop in (("upper", ~lower, top, middle), ("lower", lower, middle, end)):
                up = unit(start - stop)
                front = unit(forward - up * (forward @ up))
                in_front = (centres - start) @ front > 0
                halves = ("inner", "outer") if limb == "arm" else ("front", "back")
                yield f"{side} {name} {limb}, {halves[0]}", chosen & own & in_front
                yield f"{side} {name} {limb}, {halves[1]}", chosen & own & ~in_front
    in_front = centres[:, 2] > joint("upperarm01.L")[2]
    yield "torso, front", torso & in_front
    yield "torso, back", torso & ~in_front
