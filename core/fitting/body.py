"""Pose, shape and camera from keypoints and dense pose, by Gauss-Newton from the network's first guess."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bools, Floats, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.anatomy import Material
from ..body.charts import surface_points
from ..body.model import BUILD, load_body
from ..render.camera import Camera
from ..render.crop import LABEL_CELLS
from .articulation import Articulation
from .priors import PosePrior

_DENSE_POINTS = 600
_DENSE_ERROR = 0.75  # tokens; wide, because neighbouring pixels err together
_CORRECTION_WEIGHT = 6  # of a keypoint that the user placed, against one that the network did
_STEPS = 10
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


def fit_body(keypoints: Keypoints, dense: DensePose, size: tuple[int, int]) -> tuple[Figure, Camera]:
    """The bare figure, upright and facing +Z, and the camera of a photo of `size` that sees it so."""
    body, prior = load_body(), PosePrior.of(keypoints)
    shape = body.average_shape
    shape[: len(BUILD)] = keypoints.build
    spread = np.array([*_BUILD_SPREAD, *(_modifier_spread(name, keypoints) for name in body.modifier_names)])
    fitted = np.flatnonzero(spread)
    targets = _targets(keypoints, dense)
    articulation = Articulation(targets.mix, targets.stand_off, shape, fitted)

    # The optical axis passes through the person, as it does in the pictures that the networks learnt from.
    scale, root_pixel = _first_placement(keypoints, prior.guess)
    centre = dense.crop.to_photo(np.array(dense.crop.grid[::-1]) / 2)
    distance = float(np.clip(_FOCAL * max(size) / scale, *_DISTANCES))
    focal = scale * distance
    rotations, change = prior.guess, np.zeros(len(fitted))
    root = np.array([*(root_pixel - centre) * (1, -1) / scale, -distance])
    turns = 3 * len(rotations)
    for step in range(_STEPS):
        points, slopes = articulation(rotations, change)
        # The first steps forgive large errors, which later ones treat as outliers.
        values, by_body, by_root = _data_terms(targets, points, slopes, root, focal, centre, max(12 * 0.6**step, 2))
        jacobian = np.hstack([by_body, by_root])
        normal, gradient = jacobian.T @ jacobian, jacobian.T @ values
        values, slope = prior.residuals(rotations)
        normal[:turns, :turns] += slope.T @ slope + 8 * np.eye(turns)
        gradient[:turns] += slope.T @ values
        normal[turns:-3, turns:-3] += np.diag(spread[fitted] ** -2)
        gradient[turns:-3] += change / spread[fitted] ** 2
        update = -np.linalg.solve(normal + np.eye(len(normal)), gradient)
        rotations = skeleton.matrices(update[:turns].reshape(-1, 3)) @ rotations
        change, root = change + update[turns:-3], root + np.clip(update[-3:], -0.2 * distance, 0.2 * distance)

    shape[fitted] += change
    shape[: len(BUILD)] = shape[: len(BUILD)].clip(0, 1)
    shape[len(BUILD) :] = shape[len(BUILD) :].clip(-1.5, 1.5)
    return _stood_up(shape, rotations, prior.up, Camera(np.eye(3), root, focal, centre, size))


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
