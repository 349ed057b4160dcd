"""Meshes from grids of points, and patterns from meshes, for the things on the head."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from manikin.core.body import anatomy
from manikin.core.body.expressions import load_expressions
from manikin.core.body.mesh import vertex_normals
from manikin.core.body.model import EYE_VERTICES, load_body
from manikin.core.outfit.head.grid import BROWS

BODY = load_body()
ANCHORS = 8
STEPS = {name: morph.positions.dense(BODY.vertex_count) for name, morph in load_expressions().items()}


class Mesh(NamedTuple):
    points: np.ndarray
    faces: np.ndarray
    uv: np.ndarray  # (F, 3, 2) from 0 to 1 across its panel
    panel: int


def grid_mesh(rows, panel, uv=None, down=None, room=(0.02, 0.03, 0.96, 0.94), closed=True, mirrored=False):
    """From points (R, n, 3) whose rows run down and whose columns run to the right, seen from outside.

    With no `uv` (R, n, 2) it fills `room` (left, top, width, height) of its panel, with its rows at `down`.
    """
    count = rows.shape[1]
    row, column = np.indices((len(rows) - 1, count - (not closed))).reshape(2, -1, 1)
    row, column = (
        (each + steps).reshape(-1, 3) for each, steps in ((row, [0, 1, 1, 0, 1, 0]), (column, [0, 0, 1, 0, 1, 1]))
    )
    if mirrored:
        row, column = row[:, ::-1], column[:, ::-1]
    if uv is None:
        down = np.linspace(0, 1, len(rows)) if down is None else down
        corners = room[:2] + np.dstack([column / (count - (not closed)), down[row]]) * room[2:]
    else:
        corners = uv[row, column % count]
    return Mesh(rows.reshape(-1, 3), row * count + column % count, corners, panel)


def pattern_of(meshes, panels, spread, rigid=False):
    """It turns with the head, and follows the skin within about `spread` metres, but not the face's expressions."""
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
    points = np.vstack([mesh.points for mesh in meshes])
    faces = np.vstack([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    panel, panels = np.concatenate([np.full(len(mesh.faces), mesh.panel) for mesh in meshes]), np.array(panels) / 512
    uv = (
        panels[panel, None, :2] + np.vstack([mesh.uv for mesh in meshes]) * (panels[:, 2:] - panels[:, :2])[panel, None]
    )
    still = np.linalg.norm(list(STEPS.values()), axis=2).max(axis=0) < 0.001
    still |= (BODY.mean_vertices[:, 1] > BROWS + 0.03) & (not rigid)
    own = np.flatnonzero((still & np.isin(BODY.vertex_part, anatomy.HEAD + anatomy.TORSO))[:-EYE_VERTICES])
    own = own[np.unique(np.round(BODY.mean_vertices[own] / (0.6 * spread)), axis=0, return_index=True)[1]]
    apart, near = KDTree(BODY.mean_vertices[own]).query(points, ANCHORS)
    weights = np.exp(-(apart**2 - apart[:, :1] ** 2) / (2 * spread**2)) * (apart[:, -1:] - apart + 1e-6)
    count = len(points)
    return {
        **{"points": points, "outward": vertex_normals(points, faces), "faces": faces, "uv": uv},
        **{"panel": panel.astype(np.uint8), "panels": panels, "query": BODY.vertex_uv[own[near[:, 0]]]},
        **{"anchors": own[near], "anchor_weights": weights / weights.sum(axis=1, keepdims=True)},
        "skin_bones": np.tile([BODY.bone("head"), 0, 0, 0], (count, 1)),
        "skin_weights": np.tile([1.0, 0, 0, 0], (count, 1)),
        **dict.fromkeys(("ring", "angle", "tubular", "hanging"), np.zeros(count)),
        **{"reach": np.full(count, -1.0), "grain": np.tile([0, -1.0, 0], (count, 1))},
    }
