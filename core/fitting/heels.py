"""Whether a person wears heels: they stand upright, and yet both feet point down."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Keypoints, Observation
from ..avatar.traits import DISTANCE
from ..base.arrays import Floats
from ..body import skeleton
from ..body.anatomy import KEYPOINTS, POSED_BONES
from ..body.model import load_body
from ..outfit.heels import heel_for
from ..outfit.parts import Part, layered

View = tuple[Figure, Observation]
_FEET = "foot.L", "foot.R"
_LEAST_PITCH = 5.5, 16.0  # degrees, for a feminine build and a masculine one
_MORE_WHEN_NEAR = (2.4, 3.4), (6, 0)  # by the camera's metres, the degrees by which a wide lens may mislead
_TIPPED = (5.5, 22), (17, 32)  # the pitch that is found, and the true one; the network hedges
_PUMPS = 4.0  # centimetres of shaft, for sandals and shoes of the skin's colour, which pass for bare feet
_FROM_BEHIND = 120  # degrees, beyond which a foot's pitch is a guess
_UPRIGHT = 0.88  # the cosine of a standing leg's thigh and shin with the vertical


def on_heels(views: Sequence[View]) -> list[View]:
    """The heel takes over the pitch that both feet have in every view."""
    figure, showing_toes = views[0][0], [view for view in views if abs(view[1].keypoints.heading) < _FROM_BEHIND]
    pitches = [_standing_pitch(each, seen.keypoints) for each, seen in showing_toes] or [0]
    least = np.interp(figure.shape[load_body().modifier("masculinity")], (0.4, 0.8), _LEAST_PITCH)
    least += np.interp(np.exp(views[0][1].keypoints.traits[DISTANCE, 0]), *_MORE_WHEN_NEAR)
    if (pitch := float(np.median(pitches))) < least:
        return list(views)
    worn = {"shoes": Part.usual("shoes", shaft=_PUMPS)} | {part.name: part for part in figure.parts}
    heel = round(heel_for(float(np.interp(pitch, *_TIPPED))), 1)
    parts = layered((worn | {"shoes": Part("shoes", {**worn["shoes"].cut, "heel": heel})}).values())
    return [on_the_floor(replace(each, parts=parts, pose=_levelled(each)), seen) for each, seen in views]


def on_the_floor(figure: Figure, observation: Observation) -> View:
    """With the bare body over the origin again, and the camera moved with it."""
    (vertices, joints), camera = figure.shod, observation.camera
    posed = skeleton.skin(vertices, *skeleton.four_bone_skin(), skeleton.bone_transforms(joints, figure.pose))
    position = np.array([0, -posed[:, 1].min(), 0])
    camera = replace(camera, translation=camera.translation + camera.rotation @ (figure.position - position))
    return replace(figure, position=position), replace(observation, camera=camera)


def _turns(figure: Figure, *names: str) -> Floats:
    return skeleton.bone_transforms(figure.rest[1], figure.pose)[[load_body().bone(name) for name in names], :, :3]


def _flatter_pitch(feet: Floats, up: Floats) -> float:
    return float(np.degrees(np.arcsin(np.clip(-feet[:, :, 2] @ up, -1, 1))).min())


def _standing_pitch(figure: Figure, keypoints: Keypoints) -> float:
    """The mean of the fit's and the network's. 0 for someone who is not seen to stand."""
    legs = _turns(figure, *(f"{bone}.{side}" for side in "LR" for bone in ("upperleg01", "lowerleg01")))
    toes = keypoints.in_frame[[KEYPOINTS.index(f"{side}_big_toe") for side in ("left", "right")]]
    if legs[:, 1, 1].min() < _UPRIGHT or toes.min() < 0.5:
        return 0
    guessed = _flatter_pitch(keypoints.rotations[[POSED_BONES.index(name) for name in _FEET]], keypoints.up)
    return (_flatter_pitch(_turns(figure, *_FEET), np.eye(3)[1]) + guessed) / 2


def _levelled(figure: Figure) -> Floats:
    pose, feet = figure.pose.copy(), [load_body().bone(name) for name in _FEET]
    pitch = np.clip(_flatter_pitch(_turns(figure, *_FEET), np.eye(3)[1]), 0, _TIPPED[1][1])
    pose[feet] = skeleton.rotation_vectors(skeleton.matrices(pose[feet]) @ skeleton.turn(-pitch))
    return pose
