"""Posing. A pose is a rotation vector for each bone (B, 3), about its joint, in the rest body's axes."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats, Ints, compiled
from .model import load_body

FINGER_CURL = 0.22  # radians a joint; a relaxed hand


def matrices(rotation_vectors: Floats) -> Floats:
    return Rotation.from_rotvec(np.array(rotation_vectors, float)).as_matrix()


def rotation_vectors(rotations: Floats) -> Floats:
    return Rotation.from_matrix(rotations, assume_valid=True).as_rotvec()  # checking them is most of the work


def turn(x: float = 0, y: float = 0, z: float = 0) -> Floats:
    """A rotation in degrees about Z, then X, then Y: roll, pitch forward, turn left."""
    return Rotation.from_euler("zxy", (z, x, y), degrees=True).as_matrix()


def degrees_of(rotation: Floats) -> tuple[float, float, float]:
    """The inverse of `turn`."""
    z, x, y = Rotation.from_matrix(rotation).as_euler("zxy", degrees=True, suppress_warnings=True).tolist()
    return x, y, z


def rest_pose() -> Floats:
    return np.zeros((len(load_body().parents), 3))


def bone_transforms(joints: Floats, pose: Floats) -> Floats:
    """For each bone, the (3, 4) matrix that takes rest points to posed ones. The root's joint stays in place."""
    return _chain(matrices(pose), joints.astype(np.float64), load_body().parents)


def posed_joints(joints: Floats, transforms: Floats) -> Floats:
    return np.einsum("bij,bj->bi", transforms[..., :3], joints) + transforms[..., 3]


def skin(vertices: Floats, bones: Ints, weights: Floats, transforms: Floats) -> Floats:
    """Linear blend skinning of `vertices` (V, 3) by `bones` and `weights` (V, k)."""
    return _skin(np.ascontiguousarray(vertices, np.float32), bones, weights, transforms.astype(np.float32))


def strongest_bones(weights: Floats, count: int = 4) -> tuple[Ints, Floats]:
    """Dense skin weights (V, B) cut to the `count` largest of each vertex, which sum to 1."""
    bones = np.argpartition(-weights, count, axis=1)[:, :count]
    kept = np.take_along_axis(weights, bones, axis=1)
    return bones.astype(np.uint8), (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def four_bone_skin() -> tuple[Ints, Floats]:
    """The body's bones and weights as game engines take them, so that an avatar bends here as it will there."""
    places, weights = strongest_bones(load_body().skin_weights)
    return np.take_along_axis(load_body().skin_bones, places, axis=1), weights


def pose_from_world(world: Floats, curl: tuple[float, float] = (FINGER_CURL, FINGER_CURL)) -> Floats:
    """The pose in which POSED_BONES have the world rotations `world` (n, 3, 3), and the fingers curl."""
    body = load_body()
    pose = rest_pose()
    parent_world = np.concatenate([world, np.eye(3)[None]])[posed_parents()]
    pose[body.posed_bones] = rotation_vectors(parent_world.mT @ world)
    for side, sign, angle in zip("LR", (1, -1), curl, strict=True):
        across = body.mean_joint(f"finger5-1.{side}") - body.mean_joint(f"finger2-1.{side}")
        fingers = [body.bone(f"finger{finger}-{joint}.{side}") for finger in (2, 3, 4, 5) for joint in (1, 2, 3)]
        pose[fingers] = sign * angle * across / np.linalg.norm(across)
    return pose


@cache
def posed_parents() -> Ints:
    """For each of POSED_BONES, the place in that list of its nearest ancestor; -1 for the root."""
    body = load_body()
    return np.array([-1, *posed_ancestors()[body.parents[body.posed_bones[1:]]]])


@cache
def posed_ancestors() -> Ints:
    """For every bone, the place in POSED_BONES of itself or its nearest ancestor."""
    body = load_body()
    places = np.full(len(body.parents), -1)
    places[body.posed_bones] = np.arange(len(body.posed_bones))
    for bone in np.flatnonzero(places < 0):
        places[bone] = places[body.parents[bone]]
    return places


@compiled
def _chain(local: Floats, joints: Floats, parents: Ints) -> Floats:
    transforms = np.zeros((len(parents), 3, 4))
    for bone in range(len(parents)):
        own = np.zeros((3, 4))
        for i in range(3):
            own[i, 3] = joints[bone, i]
            for j in range(3):
                own[i, j] = local[bone, i, j]
                own[i, 3] -= local[bone, i, j] * joints[bone, j]
        parent = parents[bone]
        for i in range(3):
            for j in range(4):
                if parent < 0:
                    transforms[bone, i, j] = own[i, j]
                    continue
                total = transforms[parent, i, 3] if j == 3 else 0.0
                for k in range(3):
                    total += transforms[parent, i, k] * own[k, j]
                transforms[bone, i, j] = total
    return transforms


@compiled
def _skin(vertices: Floats, bones: Ints, weights: Floats, transforms: Floats) -> Floats:
    posed = np.empty_like(vertices)
    for v in range(len(vertices)):
        x, y, z = vertices[v, 0], vertices[v, 1], vertices[v, 2]
        p = q = r = np.float32(0)
        for k in range(bones.shape[1]):
            weight, m = np.float32(weights[v, k]), transforms[bones[v, k]]
            p += weight * (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3])
            q += weight * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3])
            r += weight * (m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3])
        posed[v, 0], posed[v, 1], posed[v, 2] = p, q, r
    return posed
