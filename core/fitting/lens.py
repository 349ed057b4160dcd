"""Where a photo's camera is likely to stand, and its focal length."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..avatar.observation import Detection, Keypoints
from ..avatar.traits import DISTANCE
from ..base.arrays import Floats, smoothstep, unit
from ..body import skeleton
from ..body.model import load_body
from ..body.physique import height_of
from ..render.camera import Camera

_FOCAL, _FOCAL_SPREAD = 1.4, 0.6  # times the photo's longer side, and the spread of its logarithm
_STATED_SPREAD = 0.03  # the same for the focal length that the file states
_BELIEVED = 3.0  # deviations of the network's distance; a lens beyond them is of the photo before it was cropped
_DOUBT = 1.2  # the network's spread is from generated pictures
_DISTANCES = (1.0, 12.0)  # metres
_ASTRAY = 0.6, 0.3  # metres from where the first pose has it, between which a keypoint comes to count
_FIRMNESS = 3.0  # errors of the correspondences look like perspective, so the prior counts this much more


@dataclass(frozen=True, eq=False)
class LensPrior:
    """The networks see a person as if the camera looked at them, and the fit works in that turned camera's frame."""

    turn: Floats  # (3, 3) from that frame to the real camera's
    centre: Floats  # (2,) the pixel on the real camera's axis
    size: tuple[int, int]
    start: Floats  # (4,) a placement: the root's x and y in metres, and the logarithms of its distance and the focal
    expected: Floats  # (2,) those two logarithms
    spread: Floats  # (2,)

    @classmethod
    def of(cls, found: Detection, rotations: Floats, height: float) -> "LensPrior":
        """For a person of this height in metres, roughly so posed."""
        keypoints, crop, size = found.keypoints, found.dense_pose.crop, (found.photo.shape[1], found.photo.shape[0])
        scale, root_pixel = _first_placement(keypoints, rotations)
        scale *= height_of(load_body().mean_vertices) / height
        log_distance, doubt = keypoints.traits[DISTANCE] * (1, _DOUBT)
        middle = crop.to_photo(np.array(crop.grid[::-1]) / 2)
        focal, spread, centre, turn = _FOCAL * max(size), _FOCAL_SPREAD, middle, np.eye(3)
        if keypoints.focal and abs(np.log(keypoints.focal / scale) - log_distance) < _BELIEVED * max(doubt, 0.15):
            focal, spread, centre = keypoints.focal, _STATED_SPREAD, np.array(size) / 2
            back = unit(np.append((centre - middle) * (1, -1), focal))
            right = unit(np.cross((0, 1, 0), back))
            turn = np.column_stack([right, np.cross(back, right), back])
        spreads = np.array([doubt, spread])
        distance = np.exp(np.average([log_distance, np.log(focal / scale)], weights=spreads**-2)).clip(*_DISTANCES)
        start = np.array([*(root_pixel - middle) * (1, -1) / scale, np.log(distance), np.log(distance * scale)])
        return cls(turn, centre, size, start, np.array([log_distance, np.log(focal)]), spreads / _FIRMNESS)

    @staticmethod
    def not_too_near(placement: Floats) -> Floats:
        """At the same scale. A tight portrait would otherwise draw the camera up to the nose."""
        return placement + np.array([0, 0, 1, 1]) * max(np.log(_DISTANCES[0]) - placement[2], 0)

    def camera(self, placement: Floats) -> Camera:
        """For points in the turned camera's axes, relative to the root's joint."""
        root = np.array([*placement[:2], -np.exp(placement[2])])
        return Camera(self.turn, self.turn @ root, float(np.exp(placement[3])), self.centre, self.size)

    def project(self, placement: Floats, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Their pixels (N, 2), and their derivatives by the point (N, 2, 3) and the placement (N, 2, 4)."""
        camera = self.camera(placement)
        view = camera.to_view(points)
        depth = np.maximum(-view[:, 2:], 0.2)
        scaled = camera.focal * np.array([1, -1]) / depth
        offsets = scaled * view[:, :2]
        by_point = scaled[..., None] * self.turn[:2] + (offsets / depth)[..., None] * self.turn[2]
        by_placement = np.dstack([by_point * (1, 1, -np.exp(placement[2])), offsets])
        return self.centre + offsets, by_point, by_placement


def pixels_per_metre(keypoints: Keypoints) -> float:
    """The person's scale in the photo, from the first guess at their pose."""
    return _first_placement(keypoints, keypoints.rotations)[0]


def _first_placement(keypoints: Keypoints, rotations: Floats) -> tuple[float, Floats]:
    """The scale and the root's pixel that lay the mean body, so posed, over the keypoints."""
    body = load_body()
    joints = body.mean[body.vertex_count :]
    transforms = skeleton.bone_transforms(joints, skeleton.pose_from_world(rotations))
    posed = body.keypoint_weights @ skeleton.skin(body.mean_vertices, body.skin_bones, body.skin_weights, transforms)
    weights = keypoints.confidence**2 + 1e-6
    model, found = (posed - joints[0])[:, :2] * (1, -1), keypoints.points
    weights = weights * _agreeing(model, found, weights)
    centres = [np.average(points, 0, weights) for points in (model, found)]
    sizes = [
        np.sqrt(weights @ ((points - c) ** 2).sum(axis=1)) for points, c in zip((model, found), centres, strict=True)
    ]
    scale = max(float(sizes[1] / sizes[0]), 1.0)
    return scale, centres[1] - scale * centres[0]


def _agreeing(model: Floats, found: Floats, weights: Floats) -> Floats:
    """From 0 to 1 for each keypoint. In a portrait, one hand that is guessed to hang would decide the scale."""
    lengths, pairs = pdist(model), squareform(np.outer(weights, weights), checks=False)
    scale = np.quantile(pdist(found) / (lengths + 1e-6), 0.5, weights=pairs * lengths**0.5, method="inverted_cdf")
    shifts = found / max(scale, 1) - model
    usual = np.quantile(shifts, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return smoothstep(*_ASTRAY, np.linalg.norm(shifts - usual, axis=1)) + 1e-6
