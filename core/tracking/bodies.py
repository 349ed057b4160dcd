"""A person's body as DensePose outlines it: under their clothes and hair, and not through what stands before them."""

from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..avatar.observation import Detection
from ..base.arrays import Floats, Ints
from ..body import skeleton
from ..body.fingers import with_easy_hands
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..detection.candidates import Candidate
from ..detection.people import shares_inside
from ..fitting.body import fit_bodies
from ..pictures.dense_pose import ProjectedBody
from ..render.crop import LABEL_CELLS
from ..render.sampling import sample

_FIT_STEPS = 6  # further ones refine the girths, which hardly show
_FULLNESS = 0.004  # metres; DensePose's body fills close clothes, and its hands have no gaps
_SAME_MASK = 0.4  # the share of a mask that lies on another


def projected_body(person: Candidate) -> ProjectedBody:
    """The body that is fitted to the keypoints and TransUltra's answer, which outlines the clothes instead."""
    found = Detection(person.photo, person.box, person.box[None], person.keypoints, person.dense_pose)
    body, ((figure, camera),) = load_body(), fit_bodies([found], steps=_FIT_STEPS)
    rest, joints = figure.rest
    transforms = skeleton.bone_transforms(joints, with_easy_hands(figure.pose))
    posed = skeleton.skin(rest, body.skin_bones, body.skin_weights, transforms)
    points = camera.project(posed + figure.position + _FULLNESS * vertex_normals(posed, body.faces))
    scale = camera.focal / float(points[:, 2].mean())
    return ProjectedBody(points, _inside_mask(points[:, :2], found, scale), scale)


def mirrored(seen: ProjectedBody, width: int) -> ProjectedBody:
    """As it lies in the mirror image of a photo that is `width` wide."""
    other = _mirror_vertices()
    return ProjectedBody(seen.points[other] * (-1, 1, 1) + (width, 0, 0), seen.shown[other], seen.scale)


def is_someone_else(person: Candidate, others: Iterable[Candidate]) -> bool:
    return all(max(person.share_on(other), other.share_on(person)) < _SAME_MASK for other in others)


def overlaps(box: Floats, others: Floats) -> Floats:
    """The intersection over union of a box (x, y, w, h) with each of the others."""
    shared = shares_inside(box[None], others)[0] * box[2:].prod()
    return shared / (box[2:].prod() + others[:, 2:].prod(axis=1) - shared)


def _inside_mask(pixels: Floats, found: Detection, scale: float) -> Floats:
    """(V,) metres inside the person's mask, or below zero outside it. Beyond the photo the mask runs on."""
    dense = found.dense_pose
    visible = dense.visibility > 0.5
    visible |= ndimage.binary_fill_holes(visible) & (dense.part > 0)  # a print on a shirt can pass for a thing
    inside, outside = (cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) for mask in (visible, ~visible))
    cell, size = dense.crop.token / LABEL_CELLS, np.array(found.photo.shape[1::-1])
    places = dense.crop.to_tokens(pixels.clip(cell, size - cell)) * LABEL_CELLS
    return sample(cv2.GaussianBlur((inside - outside).clip(-50, 50), (0, 0), 1.5), places) * (cell / scale)


@cache
def _mirror_vertices() -> Ints:
    vertices = load_body().mean_vertices
    return KDTree(vertices).query(vertices * (-1, 1, 1))[1]
