"""Detail that two neighbouring views both show, which must fall on the same place of the surface.

A step of the surface slides a photo's detail over it, along that photo's rays. The two photos' rays differ, so closing
the distance between their details tells both how the figure is turned in each and how deep its surface lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Floats, Ints, smoothstep, unit
from ..base.processes import on_two_threads
from ..render.crop import GARMENT_CELLS
from ..render.flow import Shot, match, neighbours
from .drawn import Drawn, Gaps

_WIDEST = 60  # degrees; views further apart share only what both see aslant
_SPACING = 0.022  # metres between the points that are compared


@dataclass(frozen=True, eq=False)
class Overlap:
    """The second view's steps along `directions[1]`, less the first's along `directions[0]`, should be `metres`."""

    views: tuple[int, int]
    vertices: Ints  # (N,)
    directions: Floats  # (2, N, 3)
    metres: Floats  # (N,)
    weights: Floats  # (N,) from 0 to 1

    def slopes(self, views: Sequence[Drawn]) -> Floats:
        """(N, unknowns of both views)."""
        first, second = (
            view.slopes(view.surface.vertices[self.vertices], view.shares(self.vertices), directions)
            for view, directions in zip((views[number] for number in self.views), self.directions, strict=True)
        )
        return np.hstack([-first, second])

    def depths(self, views: Sequence[Drawn], steps: Floats) -> Gaps:
        """What is left after the poses' `steps`, for the first view's surface to make up by moving outwards."""
        first, second = (
            (views[number].outward[self.vertices] * directions).sum(axis=1)
            for number, directions in zip(self.views, self.directions, strict=True)
        )
        view, leverage = views[self.views[0]], second - first
        metres = (self.metres - self.slopes(views) @ steps[list(self.views)].ravel()) * leverage / (leverage**2 + 0.01)
        points, outward = view.surface.vertices[self.vertices], view.outward[self.vertices]
        return Gaps(self.vertices, points, outward, metres, self.weights * np.minimum(leverage**2, 1))


def overlaps_of(views: Sequence[Drawn]) -> list[Overlap]:
    shots = on_two_threads(_shot, views)
    return on_two_threads(lambda pair: _overlap(views, shots, *pair), neighbours(shots, _WIDEST))


def _shot(view: Drawn) -> Shot:
    dense, surface = view.observation.dense_pose, view.surface
    mask = cv2.erode((dense.labels > 0).astype(np.float32), np.ones((3, 3), np.uint8))
    picture = dense.crop.cut(view.observation.photo, GARMENT_CELLS, flags=cv2.INTER_LINEAR)
    return Shot(picture, mask, view.camera, surface.vertices, surface.normals, surface.faces, surface.transforms[0])


def _overlap(views: Sequence[Drawn], shots: Sequence[Shot], first: int, second: int) -> Overlap:
    ours, theirs, shot = views[first], views[second], shots[first]
    found, step = match(shot, shots[second]), max(round(_SPACING * shot.pixels_per_metre), 1)
    rows, columns = (step * each for each in np.nonzero(found.confidence[::step, ::step] > 0.2))
    # An edge tells a shift only across itself, so each point counts along the axes of its structure tensor.
    slopes = [cv2.Sobel(shot.detail, -1, *order) for order in ((1, 0), (0, 1))]
    tensors = np.array([[cv2.blur(a * b, (2 * step + 1,) * 2)[rows, columns] for a in slopes] for b in slopes])
    strengths, axes = np.linalg.eigh(tensors.transpose(2, 0, 1))
    weights = found.confidence[rows, columns, None] * smoothstep(0.1, 0.6, strengths / (strengths[:, 1:] + 1e-9))
    point, axis = np.nonzero(weights > 0.1)
    across, cells = axes[point, :, axis], (rows[point], columns[point])
    vertices = shot.faces[shot.raster.face[cells], 0]
    metres = (found.flow[cells] * across).sum(axis=1) * shot.raster.depth[cells] / ours.camera.focal

    direction, rays = (across * (1, -1)) @ ours.camera.rotation[:2], ours.rays(ours.surface.vertices[vertices])
    direction = unit(direction - rays * (direction * rays).sum(axis=1, keepdims=True))
    bones, normals = ours.surface.skin_bones[vertices, 0], theirs.outward[vertices]
    turns = theirs.surface.transforms[bones, :, :3] @ ours.surface.transforms[bones, :, :3].mT
    carried, rays = np.einsum("nij,nj->ni", turns, direction), theirs.rays(theirs.surface.vertices[vertices])
    slid = carried - normals * ((carried * rays).sum(axis=1) / np.minimum((normals * rays).sum(axis=1), -0.3))[:, None]
    return Overlap((first, second), vertices, np.array([direction, slid]), metres, weights[point, axis])
