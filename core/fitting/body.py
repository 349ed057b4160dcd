"""Pose, shape and camera from keypoints and dense pose, by Gauss-Newton from the network's first guess."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Detection, Keypoints
from ..base.arrays import Bools, Floats, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.anatomy import Material
from ..body.charts import surface_points
from ..body.model import BUILD, load_body
from ..render.camera import Camera
from ..render.crop import LABEL_CELLS
from .articulation import Articulation, LinearBody
from .priors import PosePrior

_DENSE_POINTS = 600
_DENSE_ERROR = 0.75  # tokens; wide, because neighbouring pixels err together
_CORRECTION_WEIGHT = 6  # of a keypoint that the user placed, against one that the network did
_STEPS = 10
_OWN = 3 + 3 * len(anatomy.POSED_BONES)  # unknowns of one view
_DEPTH_ERROR, _DENSE_DEPTH_ERROR = 0.07, 0.25  # metres
_BUILD_SPREAD = (0.08, 0.05, 0.08, 0.1)
# Clothes hide girths, so the photo may say little about them; lengths it shows well.
_MODIFIER_SPREAD = {"length": 0.4, "width": 0.3, "size": 0.35, "girth": 0.1, "face": 0.3}
_ENDS = {
    **{"upper_arm_length": ("shoulder", "elbow"), "forearm_length": ("elbow", "wrist")},
    **{"torso_length": ("shoulder", "hip"), "thigh_length": ("hip", "knee"), "calf_length": ("knee", "ankle")},
}
_STAND_OFF = {Material.HAIR: 0.012, Material.TOP: 0.012, Material.TROUSERS: 0.008}  # metres, on average
_FOCAL = 1.5  # times the photo's longer side: a lens of about 50 mm
_DISTANCES = (1.4, 9.0)  # metres; the range that the generator draws


@dataclass(frozen=True, eq=False)
class _Targets:
    mix: sparse.csr_array  # (N, V)
    stand_off: Floats  # (N, 3)
    pixels: Floats  # (N, 2)
    pixel_weights: Floats  # (N,) 1 / pixels
    certain: Bools  # (N,) never to be taken for an outlier
    depth: Floats  # (N,) metres behind the hips
    depth_weights: Floats  # (N,) 1 / metres


def pixels_per_metre(keypoints: Keypoints) -> float:
    """The person's scale in the photo, from the first guess at their pose."""
    return _first_placement(keypoints, keypoints.rotations)[0]


def fit_bodies(detections: Sequence[Detection]) -> list[tuple[Figure, Camera]]:
    """For each photo of one person: the bare figure, upright and facing +Z, and the camera that sees it so.

    The figures share one shape, which does not depend on the photos' order.
    """
    body, found = load_body(), [each.keypoints for each in detections]
    shape = body.average_shape
    shape[: len(BUILD)] = np.mean([each.build for each in found], axis=0)
    spread = np.array([*_BUILD_SPREAD, *(max(_modifier_spread(n, k) for k in found) for n in body.modifier_names)])
    directions = np.diag(spread)[spread > 0]
    linear, change = LinearBody.around(shape, directions), np.zeros(len(directions))
    views = [_View(each, linear) for each in detections]
    for step in range(_STEPS):
        # The first steps forgive large errors, which later ones treat as outliers.
        systems = [view.equations(change, max(12 * 0.6**step, 2)) for view in views]
        normal, gradient = np.eye(len(change)), change.copy()
        # Each view's own unknowns are eliminated (the Schur complement), so the cost is linear in the views.
        solved = [np.linalg.solve(each[:_OWN, :_OWN], each[:_OWN, _OWN:]) for each in systems]
        for system, own in zip(systems, solved, strict=True):
            reduced = system[_OWN:-1, _OWN:] - system[_OWN:-1, :_OWN] @ own
            normal, gradient = normal + reduced[:, :-1], gradient + reduced[:, -1]
        update = -np.linalg.solve(normal, gradient)
        change = change + update
        for view, own in zip(views, solved, strict=True):
            view.move(-own @ np.append(update, 1))

    shape += change @ directions
    shape[: len(BUILD)] = shape[: len(BUILD)].clip(0, 1)
    shape[len(BUILD) :] = shape[len(BUILD) :].clip(-1.5, 1.5)
    return [_stood_up(shape, view.rotations, view.prior.up, view.camera) for view in views]


class _View:
    """One photo's pose and camera."""

    def __init__(self, found: Detection, body: LinearBody) -> None:
        keypoints, dense, size = found.keypoints, found.dense_pose, (found.photo.shape[1], found.photo.shape[0])
        self.prior, self._targets = PosePrior.of(keypoints), _targets(keypoints, dense)
        self._articulation = Articulation(body, self._targets.mix, self._targets.stand_off)
        # The optical axis passes through the person, as it does in the pictures that the networks learnt from.
        scale, root_pixel = _first_placement(keypoints, self.prior.guess)
        centre = dense.crop.to_photo(np.array(dense.crop.grid[::-1]) / 2)
        distance = float(np.clip(_FOCAL * max(size) / scale, *_DISTANCES))
        root = np.array([*(root_pixel - centre) * (1, -1) / scale, -distance])
        self.rotations, self.camera = self.prior.guess, Camera(np.eye(3), root, scale * distance, centre, size)

    def equations(self, change: Floats, tolerance: float) -> Floats:
        """JᵀJ, where J's columns are the root, the turns, the shape, and lastly the residuals."""
        camera = self.camera
        points, slopes = self._articulation(self.rotations, change)
        values, by_body, by_root = _data_terms(
            self._targets, points, slopes, camera.translation, camera.focal, camera.centre, tolerance
        )
        rows = np.column_stack([by_root, by_body, values])
        system = rows.T @ rows
        values, slope = self.prior.residuals(self.rotations)
        system[3:_OWN, 3:_OWN] += slope.T @ slope + 8 * np.eye(_OWN - 3)
        system[3:_OWN, -1] += slope.T @ values
        system[:_OWN, :_OWN] += np.eye(_OWN)
        return system

    def move(self, update: Floats) -> None:
        root = self.camera.translation
        self.camera = replace(self.camera, translation=root + np.clip(update[:3], 0.2 * root[2], -0.2 * root[2]))
        self.rotations = skeleton.matrices(update[3:].reshape(-1, 3)) @ self.rotations


def _modifier_spread(name: str, keypoints: Keypoints) -> float:
    words = name.split("_")
    spread = _MODIFIER_SPREAD.get(words[0], 0) or _MODIFIER_SPREAD.get(words[-1], 0)
    return spread * _measurable(keypoints, *_ENDS[name]) if name in _ENDS else spread


def _measurable(keypoints: Keypoints, upper: str, lower: str) -> float:
    """From 0.2 to 1. What is cut off, hidden or points at the camera keeps about its usual length."""
    ends = np.array(
        [[anatomy.KEYPOINTS.index(f"{side}_{end}") for end in (upper, lower)] for side in ("left", "right")]
    )
    sure = smoothstep(0.4, 0.8, keypoints.confidence * keypoints.in_frame)[ends].min(axis=1)
    flat = smoothstep(0.25, 0.1, abs(np.diff(keypoints.depth[ends])[:, 0]))
    return 0.2 + 0.8 * float(np.mean(sure * flat))


def _first_placement(keypoints: Keypoints, rotations: Floats) -> tuple[float, Floats]:
    """The scale and the root's pixel that lay the mean body, so posed, over the keypoints."""
    body = load_body()
    joints = body.mean[body.vertex_count :]
    transforms = skeleton.bone_transforms(joints, skeleton.pose_from_world(rotations))
    posed = body.keypoint_weights @ skeleton.skin(body.mean_vertices, body.skin_bones, body.skin_weights, transforms)
    weights = keypoints.confidence**2 + 1e-6
    model, found = (posed - joints[0])[:, :2] * (1, -1), keypoints.points
    centres = [np.average(points, 0, weights) for points in (model, found)]
    sizes = [
        np.sqrt(weights @ ((points - c) ** 2).sum(axis=1)) for points, c in zip((model, found), centres, strict=True)
    ]
    scale = max(float(sizes[1] / sizes[0]), 1.0)
    return scale, centres[1] - scale * centres[0]


def _targets(keypoints: Keypoints, dense: DensePose) -> _Targets:
    body, material = load_body(), dense.visible_material
    # A skirt says little of the legs within it, and long hair little of the back beneath it.
    trust = np.where(material == Material.SKIRT, 0.3, np.where(material == Material.HAIR, 0.6, 1.0))
    candidates = np.flatnonzero((material > 0) & (dense.part > 0))
    chosen = np.random.default_rng(0).permutation(candidates)[:_DENSE_POINTS]
    y, x = np.divmod(chosen, material.shape[1])
    face, barycentric = surface_points(dense.part[y, x], dense.uv[y, x])
    shares = np.column_stack([1 - barycentric.sum(axis=1), barycentric])
    places = (np.repeat(np.arange(len(chosen)), 3), body.faces[face].ravel())
    mix = sparse.csr_array((shares.ravel(), places), shape=(len(chosen), body.vertex_count))
    thickness = np.array([_STAND_OFF.get(each, 0) for each in Material])[material[y, x]]
    sure = keypoints.confidence * (keypoints.in_frame > 0.5)
    return _Targets(
        mix=sparse.vstack([sparse.csr_array(body.keypoint_weights), mix]).tocsr(),
        stand_off=np.vstack([np.zeros((len(sure), 3)), thickness[:, None] * (mix @ body.outward)]),
        pixels=np.vstack([keypoints.points, dense.crop.to_photo((np.column_stack([x, y]) + 0.5) / LABEL_CELLS)]),
        pixel_weights=np.concatenate([sure / keypoints.error, trust[y, x] / (_DENSE_ERROR * dense.crop.token)]),
        certain=np.concatenate([keypoints.corrected, np.zeros(len(chosen), bool)]),
        depth=np.concatenate([keypoints.depth, dense.depth[y, x]]),
        depth_weights=np.concatenate([sure / _DEPTH_ERROR, (trust[y, x] == 1) / _DENSE_DEPTH_ERROR]),
    )


def _data_terms(
    targets: _Targets, points: Floats, slopes: Floats, root: Floats, focal: float, centre: Floats, tolerance: float
) -> tuple[Floats, Floats, Floats]:
    """Weighted residuals (3N,) of pixel x, y and depth, and their derivatives by the body and by the root."""
    view = points + root
    depth = np.maximum(-view[:, 2], 0.2)
    scaled = focal * np.array([1, -1]) / depth[:, None]
    missed = centre + scaled * view[:, :2] - targets.pixels
    by_point = np.zeros((len(points), 3, 3))
    by_point[:, [0, 1], [0, 1]] = scaled
    by_point[:, :2, 2] = scaled * view[:, :2] / depth[:, None]
    by_point[:, 2, 2] = -1

    def robust(weights: Floats, errors: Floats) -> Floats:
        return weights / np.sqrt(1 + (weights * errors / tolerance) ** 2)

    too_deep = -points[:, 2] - targets.depth
    too_deep -= np.average(too_deep, weights=targets.depth_weights**2 + 1e-9)
    in_picture = robust(targets.pixel_weights, np.linalg.norm(missed, axis=1))
    in_picture = np.where(targets.certain, _CORRECTION_WEIGHT * targets.pixel_weights, in_picture)
    weights = np.column_stack([in_picture, in_picture, robust(targets.depth_weights, too_deep)])
    by_point *= weights[..., None]
    by_body = (by_point @ slopes).reshape(-1, slopes.shape[2])
    by_point[:, 2] = 0  # depths are relative, so moving the whole body changes none
    return (np.column_stack([missed, too_deep]) * weights).ravel(), by_body, by_point.reshape(-1, 3)


def _stood_up(shape: Floats, rotations: Floats, up: Floats, root_camera: Camera) -> tuple[Figure, Camera]:
    """Move from the camera's frame, where `root_camera` sees the root at the origin, to the world's."""
    body = load_body()
    across = rotations[[0, anatomy.POSED_BONES.index("spine01")], :, 0].sum(axis=0)
    front = unit(np.cross(across, up))
    to_camera = np.column_stack([np.cross(up, front), up, front])
    pose = skeleton.pose_from_world(to_camera.T @ rotations)
    vertices, joints = body.rest(shape)
    posed = skeleton.skin(vertices, body.skin_bones, body.skin_weights, skeleton.bone_transforms(joints, pose))
    position = np.array([0, -posed[:, 1].min(), 0])
    translation = root_camera.translation - to_camera @ (joints[0] + position)
    camera = Camera(to_camera, translation, root_camera.focal, root_camera.centre, root_camera.size)
    return Figure(shape, pose, position, np.zeros_like(vertices), None), camera
