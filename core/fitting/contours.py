"""The figure's silhouette against the person's, point by point in both directions."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..avatar.observation import Observation
from ..base.arrays import Bools, Bytes, Floats, Ints, unit
from ..body import anatomy
from ..body.anatomy import Garment
from ..body.model import load_body
from ..outfit.parts import LABELS
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import interpolate
from ..render.sampling import sample
from .drawn import Drawn, Gaps

_TURN = 0.05  # metres apart that count as much as a radian between two edges' directions
_FARTHEST = 0.12  # metres, likewise, beyond which two edges are not the same
_OTHER_LABEL = 0.25  # the weight of an edge of another garment than the figure has there
_PROBES = np.arange(-5, 5.1, 0.5)  # pixels outwards, at which a photo's own edge is looked for
_SNAP, _FAINT_EDGE = 2.5, 14.0  # pixels by which a mask is likely to miss it; levels of 255 a pixel
_OCCLUDER = 5  # label pixels across; a narrower gap between the mask and the dense pose is only their disagreement


@dataclass(frozen=True, eq=False)
class Contour:
    cells: tuple[Ints, Ints]  # the row and column of each pixel just inside the edge
    points: Floats  # (N, 2) on the edge itself
    normals: Floats  # (N, 2) outwards

    @classmethod
    def of(cls, mask: Bools) -> "Contour":
        inner = cv2.erode(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        rows, columns = np.nonzero(mask.view(np.uint8) - inner)
        kept = (0.755 * rows + 0.57 * columns) % 1 < 0.5  # half, evenly along an edge of any slope
        cells = rows[kept], columns[kept]
        soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)
        normals = -unit(np.column_stack([cv2.Sobel(soft, -1, *order)[cells] for order in ((1, 0), (0, 1))]))
        return cls(cells, np.column_stack(cells[::-1]) + 0.5 + 0.5 * normals, normals)

    def snapped_to(self, picture: Bytes) -> "Contour":
        """Onto the picture's own edge where it has a clear one nearby, since a mask is often a pixel or two out."""
        if not len(self.points):
            return self
        colours = sample(picture.astype(np.float32), self.points[:, None] + _PROBES[:, None] * self.normals[:, None])
        steps, places = np.linalg.norm(colours[:, 2:] - colours[:, :-2], axis=2), _PROBES[1:-1]
        odds = (steps * np.exp(-0.5 * (places / _SNAP) ** 2)) ** 4
        shift = odds @ places / (odds.sum(axis=1) + _FAINT_EDGE**4)
        return replace(self, points=self.points + shift[:, None] * self.normals)


class Silhouette:
    """The person's, in one photo. It is unknown along the photo's edge and whatever stands in front."""

    def __init__(self, observation: Observation) -> None:
        dense = observation.dense_pose
        labels = dense.garments.label if dense.garments else dense.labels
        hidden = ((dense.part > 0) & (dense.visibility < 0.5)).view(np.uint8)
        hidden = cv2.morphologyEx(hidden, cv2.MORPH_OPEN, np.ones((_OCCLUDER,) * 2, np.uint8))
        hidden |= ~dense.crop.on_photo(observation.photo, LABEL_CELLS)
        hidden = cv2.dilate(hidden, np.ones((3, 3), np.uint8), borderValue=1)
        self._hidden = hidden.repeat(GARMENT_CELLS // LABEL_CELLS, 0).repeat(GARMENT_CELLS // LABEL_CELLS, 1) > 0
        self._contour = Contour.of(labels > 0).snapped_to(dense.crop.cut(observation.photo, GARMENT_CELLS))
        self._labels = labels[self._contour.cells]

    def gaps(self, drawn: Drawn) -> Gaps:
        """Hair and hats are left to their own fit."""
        ours, theirs, scale = Contour.of(drawn.raster.face >= 0), self._contour, drawn.pixels_per_metre
        i, j = _pairs(ours, theirs, scale)
        cells = ours.cells[0][i], ours.cells[1][i]
        corners, inner = drawn.surface.faces[drawn.raster.face[cells]], drawn.raster.barycentric[cells]
        points = interpolate(np.arange(len(i)), inner, drawn.surface.vertices[corners])
        vertices = corners[np.arange(len(i)), np.column_stack([1 - inner.sum(axis=1), inner]).argmax(axis=1)]
        normals = unit(ours.normals[i] + theirs.normals[j])
        metres = (
            ((theirs.points[j] - ours.points[i]) * normals).sum(axis=1) * drawn.raster.depth[cells] / drawn.camera.focal
        )
        across, rays = (normals * (1, -1)) @ drawn.camera.rotation[:2], drawn.rays(points)
        directions = unit(across - rays * (across * rays).sum(axis=1, keepdims=True))
        layer, source = (each[vertices] for each in drawn.sources)
        expected = np.array([LABELS.get(name, Garment.SKIN) for name in drawn.layers])[layer]
        on_head = (layer == 0) & np.isin(load_body().vertex_part[source * (layer == 0)], anatomy.HEAD)
        known = ~self._hidden[cells] & ~self._hidden[theirs.cells][j] & ~(on_head & (self._labels[j] != Garment.SKIN))
        known &= ~np.isin(self._labels[j], (Garment.HAIR, Garment.HAT))
        weights = np.where(self._labels[j] == expected, 1, _OTHER_LABEL)
        return Gaps(*(each[known] for each in (vertices, points, directions, metres, weights)))


def _pairs(ours: Contour, theirs: Contour, pixels_per_metre: float) -> tuple[Ints, Ints]:
    """Each point of either with the nearest of the other that faces the same way."""
    first, second = (np.hstack([each.points / pixels_per_metre, _TURN * each.normals]) for each in (ours, theirs))
    j, i = (KDTree(a).query(b, distance_upper_bound=_FARTHEST)[1] for a, b in ((second, first), (first, second)))
    i, j = np.concatenate([np.arange(len(first)), i]), np.concatenate([j, np.arange(len(second))])
    i, j = (each[(i < len(first)) & (j < len(second))] for each in (i, j))
    alike = (ours.normals[i] * theirs.normals[j]).sum(axis=1) > 0.5
    return i[alike], j[alike]
