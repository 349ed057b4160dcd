"""Look-ups between the 24 IUV charts and the body's surface."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Floats, Ints
from ..render.raster import interpolate
from .model import load_body


def surface_points(part: Ints, uv: Floats) -> tuple[Ints, Floats]:
    """The face and barycentrics at each part (1 to 24) and U, V (..., 2)."""
    body = load_body()
    size = body.chart_face.shape[1]
    cell = np.clip((uv * size).astype(np.intp), 0, size - 1)
    place = (part.astype(np.intp) - 1, cell[..., 1], cell[..., 0])
    return body.chart_face[place], body.chart_barycentric[place]


def rest_positions(part: Ints, uv: Floats) -> Floats:
    """Where each part and U, V lies on the mean body (..., 3); zero for the background."""
    face, barycentric = surface_points(part, uv)
    return interpolate(np.where(part > 0, face, -1), barycentric, _mean_corners())


def label_by_nearest(corners: Floats, allowed: tuple[int, ...]) -> tuple[Ints, Floats]:
    """The part (F,) and U, V (F, 3, 2) of the body beneath triangles (F, 3, 3) that lie over the mean body."""
    tree, part_of_point = _parts_tree(allowed)
    parts = part_of_point[tree.query(corners.mean(axis=1))[1]]
    size = load_body().chart_face.shape[1]
    uv = np.zeros((len(corners), 3, 2), np.float32)
    for part in np.unique(parts):
        row, column = np.divmod(_chart_cells(part)[_chart_tree(part).query(corners[parts == part])[1]], size)
        uv[parts == part] = (np.stack([column, row], axis=-1) + 0.5) / size
    return parts, uv


@cache
def _mean_corners() -> Floats:
    body = load_body()
    return body.mean_vertices[body.faces]


@cache
def _chart_cells(part: int) -> Ints:
    """The cells of a chart that lie on the body, not in the padding round it."""
    body = load_body()
    size = body.chart_face.shape[1]
    found = interpolate(body.chart_face[part - 1], body.chart_barycentric[part - 1], body.chart_uv) * size
    centres = np.stack(np.meshgrid(np.arange(size), np.arange(size)), axis=-1) + 0.5
    return np.flatnonzero(abs(found - centres).max(axis=-1) < 0.5)


@cache
def _chart_tree(part: int) -> KDTree:
    body = load_body()
    points = interpolate(body.chart_face[part - 1], body.chart_barycentric[part - 1], _mean_corners())
    return KDTree(points.reshape(-1, 3)[_chart_cells(part)])


@cache
def _parts_tree(parts: tuple[int, ...]) -> tuple[KDTree, Ints]:
    points = [_chart_tree(part).data for part in parts]
    return KDTree(np.vstack(points)), np.repeat(np.array(parts, np.uint8), list(map(len, points)))
