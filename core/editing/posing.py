"""Changing the avatar's pose, and giving it a clip to play."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..avatar.document import Avatar
from ..avatar.figure import Figure
from ..base.arrays import Floats
from ..base.errors import ManikinError
from ..body import skeleton
from ..body.clip import Clip
from ..body.limbs import LEG
from ..body.model import load_body
from ..body.presets import PRESETS
from ..outfit.dressing import drape


def set_pose(avatar: Avatar, preset: str) -> Avatar:
    """One of PRESETS, with no joint turned from it."""
    if preset not in PRESETS:
        raise ManikinError(f"There is no pose {preset!r}. The poses are {', '.join(PRESETS)}.")
    return avatar.edited(preset=preset, turns={})


def turn_joint(avatar: Avatar, bone: str, degrees: Sequence[float]) -> Avatar:
    """Hold a bone turned from the pose by these angles about the rest body's X, Y and Z."""
    if bone not in load_body().bone_names:
        raise ManikinError(f"There is no bone {bone!r}. The bones are {', '.join(load_body().bone_names)}.")
    if np.shape(degrees) != (3,) or not np.isfinite(degrees).all():
        raise ManikinError(f"Give three angles in degrees, not {degrees}.")
    turns = {name: angles for name, angles in avatar.edits.turns.items() if name != bone}
    return avatar.edited(turns=turns | ({bone: tuple(map(float, degrees))} if any(degrees) else {}))


def turn_in_world(avatar: Avatar, bone: str, rotation: Floats) -> Avatar:
    """Turn a bone further, by a rotation (3, 3) in the scene's axes, as dragging it does."""
    figure, parent = avatar.figure, load_body().parents[load_body().bone(bone)]
    axes = skeleton.bone_transforms(figure.rest[1], figure.pose)[parent, :, :3] if parent >= 0 else np.eye(3)
    held = skeleton.turn(*avatar.edits.turns.get(bone, (0, 0, 0)))
    return turn_joint(avatar, bone, skeleton.degrees_of(axes.T @ rotation @ axes @ held))


def at_frame(figure: Figure, clip: Clip, frame: int) -> Figure:
    """The figure in one frame of a clip, which moves its hips by lengths of its own leg."""
    body, (vertices, joints), pose = load_body(), figure.shod, clip.pose(frame)
    hip, knee, ankle = joints[[body.bone(f"{bone}.L") for bone in LEG]]
    leg = np.linalg.norm(knee - hip) + np.linalg.norm(ankle - knee)
    hips = joints[0] + skeleton.matrices(pose[0]) @ (hip * (0, 1, 1) - joints[0])
    position = clip.travel[frame] * leg + (0, ankle[1] - vertices[:, 1].min(), 0) - hips
    if clip.clearance is not None:  # the figure's own proportions decide how high its hips are
        rest, transforms = vertices / figure.scale, skeleton.bone_transforms(joints / figure.scale, pose)
        posed = skeleton.skin(rest, *skeleton.four_bone_skin(), transforms)
        shoes = drape(
            tuple(part for part in figure.parts if part.name == "shoes"), figure.shape, rest, posed, transforms
        )
        lowest = min(each[:, 1].min() for each in (posed, *(shoe.vertices for shoe in shoes.values())))
        position[1] = clip.clearance[frame] * leg - figure.scale * lowest
    return replace(figure, pose=pose, position=position, lowest=None, expression=0 * figure.expression)
