"""The 24 IUV charts, and look-ups between them and the body's surface.

Version 2 is cut and turned as DensePose's charts are. Version 1, of Manikin 0.3.1, remains for what was stored in it.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.spatial import KDTree

from manikin import resources

from ..base.arrays import Bytes, Floats, Ints, to_bytes
from ..render.raster import interpolate
from .model import load_body

CHARTS = 2  # the version that everything in memory uses
_SAMPLES = 96  # a side of each chart, for finding the nearest point


@dataclass(frozen=True, eq=False)
class Charts:
    """Over the body's F faces."""

    part: Ints  # (F,) 1 to 24
    uv: Floats  # (F, 3, 2) U and V within the face's part
    face: Ints  # (24, n, n) the face at each V, U of each part, or else the nearest

    def surface_points(self, part: Ints, uv: Floats) -> tuple[Ints, Floats]:
        """The face and barycentrics at each part (1 to 24) and U, V (..., 2)."""
        size = self.face.shape[1]
        cell = np.clip((uv * size).astype(np.intp), 0, size - 1)
        face = self.face[part.astype(np.intp) - 1, cell[..., 1], cell[..., 0]]
        a, b, c, d, u, v = self._inverses.take(face, axis=1)
        u, v = uv[..., 0] - u, uv[..., 1] - v
        second, third = a * u + b * v, c * u + d * v
        first, second, third = (np.maximum(share, 0) for share in (1 - second - third, second, third))
        return face, (np.stack([second, third], axis=-1) / (first + second + third)[..., None]).astype(np.float32)

    @cached_property
    def _inverses(self) -> Floats:
        """(6, F): the matrix from U, V to barycentrics, and the first corner's U, V."""
        (a, b), (c, d) = (self.uv[:, 1:] - self.uv[:, :1]).T
        area = a * d - b * c
        return np.vstack([np.stack([d, -b, -c, a]) / np.where(area == 0, np.inf, area), self.uv[:, 0].T])


def load_charts(version: int = CHARTS) -> Charts:
    return _load_charts(version)


def surface_points(part: Ints, uv: Floats) -> tuple[Ints, Floats]:
    return load_charts().surface_points(part, uv)


def converted(part: Ints, uv: Floats, source: int, target: int = CHARTS) -> tuple[Bytes, Floats]:
    """The same points of the body in another version of the charts. The background stays 0."""
    if source == target:
        return part.astype(np.uint8), uv
    on_body, charts = part > 0, load_charts(target)
    face, barycentric = load_charts(source).surface_points(part[on_body], uv[on_body])
    new_part, new_uv = np.zeros(part.shape, np.uint8), np.zeros(uv.shape, np.float32)
    new_part[on_body], new_uv[on_body] = charts.part[face], interpolate(face, barycentric, charts.uv).clip(0, 1)
    return new_part, new_uv


def converted_bytes(part: Ints, uv: Bytes, source: int, target: int = CHARTS) -> tuple[Bytes, Bytes]:
    """As `converted`, for U and V times 255."""
    new_part, new_uv = converted(part, uv / np.float32(255), source, target)
    return new_part, to_bytes(new_uv)


def body_parts(part: Ints, uv: Floats) -> Bytes:
    """`Body.part` at each part and U, V, where the neck is the torso's; zero for the background."""
    return (load_body().part[surface_points(part, uv)[0]] * (part > 0)).astype(np.uint8)


def rest_positions(part: Ints, uv: Floats) -> Floats:
    """Where each part and U, V lies on the mean body (..., 3); zero for the background."""
    face, barycentric = surface_points(part, uv)
    return interpolate(np.where(part > 0, face, -1), barycentric, _mean_corners())


def label_by_nearest(corners: Floats, allowed: tuple[int, ...]) -> tuple[Ints, Floats]:
    """The part (F,) and U, V (F, 3, 2) of the body beneath triangles (F, 3, 3) that lie over the mean body.

    `allowed` are the values of `Body.part` that they may lie over.
    """
    tree, part_of_point = _allowed_tree(allowed)
    parts = part_of_point[tree.query(corners.mean(axis=1))[1]]
    uv = np.zeros((len(corners), 3, 2), np.float32)
    for part in np.unique(parts):
        chart, places, _ = _samples(int(part))
        uv[parts == part] = places[chart.query(corners[parts == part])[1]]
    return parts, uv


@cache
def _load_charts(version: int) -> Charts:
    with np.load(resources.CHARTS) as stored:
        part, uv, face = (stored[f"{name}_{version}"] for name in ("part", "uv", "face"))
    return Charts(part, uv / np.float32(65535), face)


@cache
def _mean_corners() -> Floats:
    body = load_body()
    return body.mean_vertices[body.faces]


@cache
def _samples(part: int) -> tuple[KDTree, Floats, Ints]:
    """A grid over a chart, without the padding round it: the points on the mean body, their U, V and their faces."""
    uv = (np.argwhere(np.ones((_SAMPLES, _SAMPLES))).astype(np.float32) + 0.5) / _SAMPLES
    face, barycentric = surface_points(np.full(len(uv), part), uv)
    inside = abs(interpolate(face, barycentric, load_charts().uv) - uv).max(axis=1) < 0.5 / _SAMPLES
    return KDTree(interpolate(face, barycentric, _mean_corners())[inside]), uv[inside], face[inside]


@cache
def _allowed_tree(allowed: tuple[int, ...]) -> tuple[KDTree, Ints]:
    body, charts = load_body(), load_charts()
    samples = [_samples(int(part)) for part in np.unique(charts.part[np.isin(body.part, allowed)])]
    points, faces = np.vstack([tree.data for tree, _, _ in samples]), np.concatenate([each[2] for each in samples])
    kept = np.isin(body.part[faces], allowed)
    return KDTree(points[kept]), charts.part[faces[kept]]
