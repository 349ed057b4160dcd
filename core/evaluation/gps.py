"""Geodesic point similarity (UltraPose, equation 1), and COCO's average precision and recall over it."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Floats, Ints
from ..body.anatomy import COARSE_OF_PART
from ..body.charts import surface_points
from ..body.geodesics import Geodesics
from ..body.model import EYE_VERTICES, load_body

KAPPA = 0.255  # metres
KAPPA_OF_PART = np.array([1, 0.351, *np.repeat((0.107, 0.126, 0.237, 0.173, 0.142, 0.128), 2), 0.15])[
    list(COARSE_OF_PART)
]
THRESHOLDS = np.arange(50, 100, 5) / 100
_FAR = 1.3  # metres, beyond which no point scores even 0.002


def distances(true_part: Ints, true_uv: Floats, part: Ints, uv: Floats) -> Floats:
    """Along the mean body, between each pair's nearest vertices. A point called background is infinitely far."""
    found, result = part > 0, np.full(len(part), np.inf)
    first, second = _vertices(true_part[found], true_uv[found]), _vertices(part[found], uv[found])
    pairs, which = np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)
    apart = _geodesics().between(pairs[:, 0], pairs[:, 1], _FAR)
    result[found] = np.where(apart < _FAR, apart, np.inf)[which]
    return result


def similarity(metres: Floats, kappa: Floats | float = KAPPA) -> float:
    return float(np.exp(-(metres**2) / (2 * np.square(kappa))).mean())


def precision_and_recall(similarities: Floats, confidences: Floats) -> tuple[Floats, Floats]:
    """AP and AR at each of THRESHOLDS, with one prediction for each person, as there is with true boxes."""
    hits = (similarities[np.argsort(-confidences, kind="stable")] >= THRESHOLDS[:, None]).cumsum(axis=1)
    recall, precision = hits / len(similarities), hits / np.arange(1, len(similarities) + 1)
    reaches = recall[:, None] >= (np.arange(101) / 100)[:, None]
    return (precision[:, None] * reaches).max(axis=2).mean(axis=1), recall[:, -1]


def _vertices(part: Ints, uv: Floats) -> Ints:
    face, barycentric = surface_points(part, uv)
    corner = np.column_stack([1 - barycentric.sum(axis=1), barycentric]).argmax(axis=1)
    return _on_skin()[load_body().faces[face, corner]]


@cache
def _on_skin() -> Ints:
    """Each vertex itself; for the eyes, which are meshes of their own, the nearest of the lids."""
    vertices = load_body().mean_vertices
    return KDTree(vertices[:-EYE_VERTICES]).query(vertices)[1]


@cache
def _geodesics() -> Geodesics:
    return Geodesics(load_body().mean_vertices, load_body().faces)
