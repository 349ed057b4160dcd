"""Cut the body into DensePose's 24 parts, and flatten each into a unit square."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from manikin.core.base.arrays import unit
from manikin.core.body.anatomy import PARTS
from manikin.core.body.mesh import adjacency, edges
from manikin.core.render.raster import Raster
from manikin.core.render.sampling import pad

TABLE_SIZE = 96


def islands_of(faces):
    """The number of the connected piece that each face belongs to."""
    return connected_components(adjacency(edges(faces), faces.max() + 1))[1][faces[:, 0]]


def bake_charts(vertices, faces, uv, island, joint):
    centres = vertices[faces].mean(axis=1)
    part = np.zeros(len(faces), np.uint8)
    chart_uv = np.zeros((len(faces), 3, 2))

    def island_at(point):
        return island == island[np.linalg.norm(uv.mean(axis=1) - point, axis=1).argmin()]

    def assign(name, chosen, flat):
        part[chosen] = PARTS.index(name)
        chart_uv[chosen] = (flat - flat.min(axis=(0, 1))) / np.ptp(flat, axis=(0, 1))

    # The head, hands and feet already lie flat in the texture's layout.
    for side, sign in (("left", 1), ("right", -1)):
        on_side = sign * centres[:, 0] > 0
        head = island_at((0.8, 0.5)) & on_side
        assign(f"head, {side}", head, uv[head][..., ::-1] * (1, -1))
        for name, places in (("hand", ((0.45, 0.92), (0.67, 0.92))), ("foot", ((0.1, 0.92), (0.28, 0.92)))):
            chosen = (island_at(places[0]) | island_at(places[1])) & on_side
            assign(f"{side} {name}", chosen, uv[chosen])

    for name, chosen, up, front in _tubes(centres, island_at((0.38, 0.4)), joint):
        pieces = islands_of(faces[chosen])
        chosen[chosen] = pieces == np.bincount(pieces).argmax()
        across = np.cross(up, front)
        assign(name, chosen, _flatten(vertices, faces[chosen], np.stack([across, up], axis=1)))

    charted = part > 0
    tables = [Raster.of_layout(chart_uv[part == number], TABLE_SIZE) for number in range(1, 25)]
    chart_face = [np.flatnonzero(part == n)[pad(t.face, t.face >= 0)] for n, t in enumerate(tables, start=1)]
    # The eyes and the insides of mouth and eye sockets take the label of the skin nearest to them.
    nearest = np.flatnonzero(charted)[KDTree(centres[charted]).query(centres[~charted])[1]]
    part[~charted], chart_uv[~charted] = part[nearest], chart_uv[nearest].mean(axis=1, keepdims=True)
    return {
        "part": part,
        "chart_uv": chart_uv.astype(np.float16),
        "chart_face": np.array(chart_face, np.int16),
        "chart_barycentric": np.array([pad(t.barycentric, t.face >= 0) for t in tables], np.float16),
    }


def _tubes(centres, trunk, joint):
    """The front and back halves of the torso and limbs: name, faces, and the directions of V and of facing."""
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
                yield f"{side} {name} {limb}, front", chosen & own & in_front, up, front
                yield f"{side} {name} {limb}, back", chosen & own & ~in_front, up, -front
    in_front = centres[:, 2] > joint("upperarm01.L")[2]
    yield "torso, front", torso & in_front, np.array([0, 1.0, 0]), forward
    yield "torso, back", torso & ~in_front, np.array([0, 1.0, 0]), -forward


def _flatten(vertices, faces, guide_axes):
    """A least-squares conformal map (Lévy et al., 2002), held loosely to the view along `guide_axes`."""
    used, local = np.unique(faces, return_inverse=True)
    corners = vertices[faces]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normal = np.cross(first, second)
    x_axis = unit(first)
    y_axis = np.cross(unit(normal), x_axis)
    planar = np.einsum("fci,fi->fc", corners, x_axis) + 1j * np.einsum("fci,fi->fc", corners, y_axis)
    opposite = (np.roll(planar, -2, 1) - np.roll(planar, -1, 1)) / np.linalg.norm(normal, axis=1)[:, None] ** 0.5
    conformal = sparse.csr_array((opposite.ravel(), (np.repeat(np.arange(len(faces)), 3), local.ravel())))
    hold = 1e-4
    system = conformal.conj().T @ conformal + hold * sparse.eye_array(len(used))
    flat = spsolve(system.tocsc(), hold * (vertices[used] @ guide_axes @ (1, 1j)))
    return np.stack([flat.real, flat.imag], axis=1)[local.reshape(-1, 3)]
