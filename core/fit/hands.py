"""Hands: relaxed as real ones are, and put away where the photo shows a pocket or a sleeve instead."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ..arrays import Floats, Ints, unit
from ..avatar.figure import Figure
from ..avatar.sighting import DensePose
from ..avatar.surface import surface_of
from ..body import anatomy, skeleton
from ..body.anatomy import Material
from ..body.fingers import EASY_CURL, with_fingers
from ..body.limbs import SIDES
from ..body.model import load_body
from ..crop import LABEL_CELLS
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample

_CURLS = (EASY_CURL, 0.65, 1.0)  # radians a joint
_BACKWARDS = np.linspace(0, 0.3, 7)  # radians that an arm may swing away from the camera
_HAND = {"L": 4, "R": 3}


def fit_hands(figure: Figure, dense: DensePose, photo_camera: Camera) -> Figure:
    body, surface, camera = load_body(), surface_of(figure), dense.crop.camera(photo_camera, LABEL_CELLS)
    trunk = ~np.isin(
        np.append(body.part, 0).take(np.arange(len(surface.faces)), mode="clip"), anatomy.ARMS + anatomy.HANDS
    )
    behind = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces[trunk]).depth
    bare = (dense.visible_material == Material.SKIN) & np.isin(dense.part, anatomy.HANDS + anatomy.ARMS)
    skin = cv2.blur(bare.astype(np.float32), (3, 3))
    pose = figure.pose.copy()

    def seen(pose: Floats, side: str) -> Floats:
        hand, transforms = _hand_vertices(side), skeleton.bone_transforms(figure.rest[1], pose)
        return camera.project(
            skeleton.skin(figure.rest[0][hand], body.skin_bones[hand], body.skin_weights[hand], transforms)
            + figure.position
        )

    for side, sign in SIDES:
        options = [with_fingers(pose, side, sign, curl) for curl in _CURLS]
        on_skin = [sample(skin, seen(option, side)[:, :2]).mean() for option in options]
        pose = options[int(np.argmax(np.array(on_skin) - 0.03 * np.arange(len(options))))]
        points = seen(pose, side)
        on_cloth = np.isin(
            sample(dense.visible_material, points[:, :2], cv2.INTER_NEAREST),
            (Material.TOP, Material.TROUSERS, Material.SKIRT, Material.HAIR),
        )
        if max(on_skin) > 0.12 or on_cloth.mean() < 0.6:
            continue
        for angle in _BACKWARDS:
            tucked = _swung(options[1], figure.rest[1], side, -camera.rotation[2], angle)
            points = seen(tucked, side)
            if (points[:, 2] > sample(behind, points[:, :2], cv2.INTER_NEAREST)).mean() > 0.85:
                pose = tucked
                break
    return replace(figure, pose=pose)


def _swung(pose: Floats, joints: Floats, side: str, away: Floats, angle: float) -> Floats:
    """The arm turned by `angle` towards the direction `away`, and its hand further still."""
    body, pose = load_body(), pose.copy()
    for name, tip, times in (("upperarm01", "wrist", 1), ("wrist", "finger3-1", 2)):
        bone, transforms = body.bone(f"{name}.{side}"), skeleton.bone_transforms(joints, pose)
        posed, axes = skeleton.posed_joints(joints, transforms), transforms[body.parents[bone], :, :3]
        axis = unit(np.cross(posed[body.bone(f"{tip}.{side}")] - posed[bone], away)) @ axes
        pose[bone] = skeleton.rotation_vectors(skeleton.matrices(times * angle * axis) @ skeleton.matrices(pose[bone]))
    return pose


@cache
def _hand_vertices(side: str) -> Ints:
    return np.flatnonzero(load_body().vertex_part == _HAND[side])[::8]
