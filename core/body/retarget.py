"""Motion on any human skeleton, carried over to ours.

Arms, legs and fingers take the directions in which the source's point. The other bones take its rotations, measured
from how each lies when the body stands straight: in the rest pose if that is a pose, and otherwise on average.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.arrays import Bools, Floats, Ints, unit
from .alignment import axes, nearest_rotation, rests_standing, seen_from, squared_up, swing, torso_axes, up_axis
from .anatomy import POSED_BONES
from .clip import FINGER_BONES, Clip
from .footing import grounded
from .hands import find_fingers, finger_turns, our_palm_axes, palm_axes
from .humanoid import Humanoid, NotHumanoidError, find_humanoid, named, toe_of
from .limbs import ARM, LEG, PLACE, SIDES, aim
from .model import load_body
from .motion import Motion
from .skeleton import turn

_SAMPLED_FRAMES = 200
_SPINE_HEIGHTS = {"spine04": 0.38, "spine02": 0.68}  # the middles of our bones, from the hips to the shoulders
_SQUARE_REST, _SQUARE_BONE = 20, 40  # degrees within which a rest pose, or a bone, is taken to lie along the axes
_FOOT_SLOPE = 25  # degrees down from the ankle to the ball of a flat foot
_TIPTOE = 44  # degrees; a planted foot that is tilted by less than this is flat
_UPRIGHT_SHIN, _LEVEL_ANKLES = 0.95, 0.02  # a cosine, and leg lengths; the signs of a planted foot
_ENOUGH_FRAMES = 10  # to tell what is usual in a motion
_SNAP, _SNAP_TIME = 0.25, 0.07  # radians and seconds; limbs that start with such a jerk leave a calibration pose
_FOREARM_TWIST = 0.5  # the forearm's share of the hand's roll
_UP = np.array([0, 1.0, 0])


@dataclass(frozen=True, eq=False)
class _Source:
    motion: Motion
    body: Humanoid
    sample: Motion  # some of its frames
    standing: bool  # whether its rest pose is one
    neutral: Motion  # the rest pose if it is, and otherwise the sample
    neutral_axes: Floats  # (frames of neutral, 3, 3) the torso's left, up and forward

    def turned(self, joint: int, neutral_axes: Floats | None = None) -> Floats:
        """World rotations of a joint, counted from where it lies when its part has `neutral_axes`."""
        wanted = self.neutral_axes if neutral_axes is None else neutral_axes
        offset = nearest_rotation((self.neutral.rotations[:, joint].mT @ wanted).mean(axis=0))
        return self.motion.rotations[:, joint] @ squared_up(offset, _SQUARE_BONE * (not self.standing))


def retarget(motion: Motion, name: str) -> Clip:
    """Raises NotHumanoidError."""
    source = _source(motion)
    motion, body = source.motion, source.body
    upright = _upright(source)
    world = np.empty((len(motion.positions), len(POSED_BONES), 3, 3))
    _trunk(source, world)
    fingers = [_arm(source, world, side, joints) for (side, _), joints in zip(SIDES, body.arms, strict=True)]
    for (side, _), joints in zip(SIDES, body.legs, strict=True):
        _leg(source, world, side, joints, upright[1])
    if not np.allclose(np.linalg.det(world), 1, atol=0.01):
        raise NotHumanoidError("some of its bones have no length")

    # A walk along one of the file's axes stays on it, although the hips start turned.
    to_ours = squared_up(facing_front(upright @ world[:1])[0], _SQUARE_REST) @ upright
    hips, leg = body.hips(motion), body.leg_length(source.sample)
    travel = (hips - hips[0]) @ to_ours.T / leg
    limbs = motion.leads_to[[*body.legs[:, 0], *body.arms[:, 0]]].any(axis=0)
    lowest = ((motion.positions[:, limbs] - hips[:, None]) @ upright[1]).min(axis=1) / leg
    clip = Clip(name, (to_ours @ world).astype(np.float32), travel, motion.frame_time)
    return grounded(_with_fingers(clip, fingers), lowest)


def facing_front(world: Floats) -> Floats:
    """For each frame, the turn about Y that makes it face +Z."""
    left = world[:, 0, :, 0]
    return Rotation.from_rotvec(np.arctan2(left[:, 2], left[:, 0])[:, None] * _UP).as_matrix()


def _source(motion: Motion) -> _Source:
    body = find_humanoid(motion)
    motion = _without_calibration(motion, body)
    sample = motion.sampled(_SAMPLED_FRAMES)
    standing = rests_standing(sample, body)
    if _moves_by_positions(sample, body):
        rotations = np.broadcast_to(torso_axes(motion, body)[:, None], motion.rotations.shape)
        motion, standing = replace(motion, rotations=rotations), False
        sample = motion.sampled(_SAMPLED_FRAMES)
    if not standing:
        return _Source(motion, body, sample, False, sample, torso_axes(sample, body))
    rest = motion.at_rest()
    return _Source(motion, body, sample, True, rest, squared_up(torso_axes(rest, body)[0], _SQUARE_REST)[None])


def _without_calibration(motion: Motion, body: Humanoid) -> Motion:
    """Many captures start with a T-pose, and snap out of it at once or within a few smoothed frames."""
    if len(motion.positions) < _ENOUGH_FRAMES:
        return motion
    halves = unit(np.diff(motion.positions[:60, np.concatenate([body.legs, body.arms])], axis=2))
    steps = np.linalg.norm(np.diff(halves, axis=0), axis=3).mean(axis=(1, 2))
    straight = (halves[0, :, 0] * halves[0, :, 1]).sum(axis=1).min() > 0.95
    longest = int(np.clip(_SNAP_TIME / motion.frame_time, 1, len(steps) // 2))
    count = int(np.cumprod(steps[:longest] > 3 * steps[longest:].max()).sum())
    return motion.frames(slice(count, None)) if straight and steps[:count].sum() > _SNAP else motion


def _moves_by_positions(motion: Motion, body: Humanoid) -> bool:
    """Some pose estimators write where each joint is, and no rotations."""
    joints, rest = np.concatenate([body.legs, body.arms])[:, :2], motion.at_rest()
    bent = max(abs(unit(motion.line(*upper)) - unit(rest.line(*upper))).max() for upper in joints) > 0.1
    return bool(bent and abs(motion.rotations[:, joints] - rest.rotations[:, joints]).max() < 1e-4)


def _upright(source: _Source) -> Floats:
    """The rotation from the file's axes to some with Y up."""
    up = up_axis(source.sample, source.body, source.neutral_axes[0, :, 1] if source.standing else None)
    return axes((0, 0, 1) if up[0] else (1, 0, 0), up).T


def _trunk(source: _Source, world: Floats) -> None:
    sample, body = source.sample, source.body
    pelvis, chest = sample.fork(*body.legs[:, 0]), sample.fork(*body.arms[:, 0])
    if named(sample, "neck")[chest] and sample.parents[body.arms[0, 0]] != chest:  # 3ds Max hangs clavicles there
        chest = max(sample.parents[chest], 0)
    torso, hips = body.torso(sample), body.hips(sample)
    spine = sample.chain(sample.fork(pelvis, chest) - 1, chest)
    heights = [((sample.positions[:, joint] - hips) * torso).sum() / np.square(torso).sum() for joint in spine]
    joints = {"root": pelvis, "spine01": chest}
    for bone, height in _SPINE_HEIGHTS.items():
        joints[bone] = [pelvis, *(joint for joint, own in zip(spine, heights, strict=True) if own < height)][-1]
    joints["head"] = chest if body.head is None else body.head
    for bone, joint in joints.items():
        world[:, PLACE[bone]] = source.turned(joint)
    neck = [source.turned(joint) for joint in sample.chain(chest, joints["head"])[:-1]]
    neck = neck or [world[:, PLACE["spine01"]], world[:, PLACE["head"]]]
    world[:, PLACE["neck01"]] = nearest_rotation(np.sum(neck, axis=0))


def _limb(source: _Source, world: Floats, limb: tuple[str, ...], side: str, joints: Ints) -> Floats:
    """Aim a limb, and give the axis (frames, 3) about which its elbow or knee bends."""
    top, middle, end = joints
    carrier, sample, neutral = source.motion.parents[middle], source.sample, source.neutral
    bends = np.cross(unit(sample.line(top, middle)), unit(sample.line(middle, end)))
    expected = np.cross(unit(neutral.line(top, middle)), source.neutral_axes[..., 2] * (1 if limb == ARM else -1))
    # A straight limb shows no hinge, so the upper bone carries the one that it shows in the other frames.
    usual = seen_from(sample.rotations[:, carrier], bends) + 0.2 * seen_from(neutral.rotations[:, carrier], expected)
    upper, lower = unit(source.motion.line(top, middle)), unit(source.motion.line(middle, end))
    hinge = unit(np.cross(upper, lower) + 0.5 * source.motion.rotations[:, carrier] @ unit(usual))
    aim(world, limb, side, upper, lower, hinge)
    return hinge


def _clavicle(source: _Source, chest: Floats, shoulder: int) -> Floats:
    collar = source.sample.chain(source.sample.fork(*source.body.arms[:, 0]), shoulder)[0]
    line = source.motion.line(collar, shoulder)
    usual = (
        seen_from(source.neutral_axes, source.neutral.line(collar, shoulder))
        if source.standing
        else seen_from(chest, line)
    )
    return Rotation.from_rotvec(swing(chest @ usual, line)).as_matrix() @ chest


def _arm(source: _Source, world: Floats, side: str, joints: Ints) -> Floats | None:
    """Set the clavicle, arm and hand, and give the fingers' turns."""
    motion, sample, neutral, (shoulder, elbow, wrist) = source.motion, source.sample, source.neutral, joints
    world[:, PLACE[f"clavicle.{side}"]] = _clavicle(source, world[:, PLACE["spine01"]], shoulder)
    hinge = _limb(source, world, ARM, side, joints)

    hand, lower = PLACE[f"wrist.{side}"], unit(motion.line(elbow, wrist))
    fingers = find_fingers(sample, elbow, wrist)
    if fingers:
        palm = palm_axes(motion, wrist, fingers)
    elif source.standing:  # in a T, in an A and with hanging arms alike, the thumbs rest forwards
        palm = source.turned(_tip_carrier(sample, wrist), axes(source.neutral_axes[..., 2], neutral.line(elbow, wrist)))
    else:
        palm = _on_average(motion.rotations[:, _tip_carrier(sample, wrist)], axes(np.cross(hinge, lower), lower))
    straight = world[:, hand].copy()
    if fingers or _turns_by_itself(sample, wrist):
        world[:, hand] = palm @ our_palm_axes(side).T
    twist = Rotation.from_matrix(world[:, hand] @ straight.mT, assume_valid=True).as_quat(canonical=True)
    roll = 2 * np.arctan2((twist[:, :3] * lower).sum(axis=1), twist[:, 3])
    roll *= np.minimum(2 * (np.pi - abs(roll)) / np.pi, 1)  # or it would jump where the hand passes half a turn
    forearm = PLACE[f"lowerarm01.{side}"]
    world[:, forearm] = Rotation.from_rotvec(_FOREARM_TWIST * roll[:, None] * lower).as_matrix() @ world[:, forearm]
    return finger_turns(motion, fingers, world[:, hand], side)


def _leg(source: _Source, world: Floats, side: str, joints: Ints, up: Floats) -> None:
    motion, (_, knee, ankle) = source.motion, joints
    hinge, shin = _limb(source, world, LEG, side, joints), unit(motion.line(ankle, knee))
    carrier, toe = _tip_carrier(source.sample, ankle), toe_of(source.sample, knee, ankle)
    if source.standing:  # where the legs rest apart, as CMU's do, the soles are tilted with them
        foot = source.turned(carrier, _splayed(source, knee, ankle))
    elif toe is not None:
        foot = axes(hinge, motion.line(ankle, toe)) @ turn(x=-90 - _FOOT_SLOPE)
        if _turns_by_itself(source.sample, ankle):
            foot = _on_average(motion.rotations[:, carrier], foot, square=False)
    else:
        foot = _on_average(motion.rotations[:, carrier], axes(hinge, shin))
    if len(foot) >= _ENOUGH_FRAMES or not source.standing:
        foot = _levelled(source, foot, ankle, shin @ up > _UPRIGHT_SHIN, up)
    world[:, PLACE[f"foot.{side}"]] = foot


def _levelled(source: _Source, foot: Floats, ankle: int, upright: Bools, up: Floats) -> Floats:
    """No rest pose is as sure a sign of a flat foot as standing on it."""
    heights = source.motion.positions @ up / source.body.leg_length(source.sample)
    lower = heights[:, source.body.legs[:, 2]].min(axis=1)
    planted = upright & (heights[:, ankle] < lower + _LEVEL_ANKLES) & (lower <= np.median(lower))
    if not planted.any():
        return foot
    sole_up = unit(np.median(up @ foot[planted], axis=0))
    return foot @ axes((1, 0, 0), sole_up) if sole_up[1] > np.cos(np.radians(_TIPTOE)) else foot


def _splayed(source: _Source, knee: int, ankle: int) -> Floats:
    shin = source.neutral.line(ankle, knee)[0] @ source.neutral_axes[0]
    return source.neutral_axes @ axes((1, 0, 0), shin * (abs(shin[0]) > 0.2 * shin[1], 1, 0))


def _on_average(rotations: Floats, wanted: Floats, square: bool = True) -> Floats:
    """A bone's `rotations`, offset so that on average they are `wanted`."""
    return rotations @ squared_up(nearest_rotation((rotations.mT @ wanted).mean(axis=0)), _SQUARE_BONE * square)


def _tip_carrier(motion: Motion, joint: int) -> int:
    """Of the joints that lie on a wrist or an ankle, the last on the way to the tip."""
    same = motion.leads_to[joint] & (motion.reach > 0.999 * motion.reach[joint]) & (motion.reach > 0)
    return int(np.flatnonzero(same).max(initial=joint))


def _turns_by_itself(motion: Motion, joint: int) -> bool:
    """False where a file's joints all share the torso's rotation."""
    return not np.allclose(motion.rotations[:, joint], motion.rotations[:, 0])


def _with_fingers(clip: Clip, hands: list[Floats | None]) -> Clip:
    if all(hand is None for hand in hands):
        return clip
    easy = clip.pose(0)[[load_body().bone(name) for name in FINGER_BONES]].reshape(2, -1, 3)
    turns = np.broadcast_arrays(*(own if hand is None else hand for own, hand in zip(easy, hands, strict=True)))
    return replace(clip, fingers=np.concatenate(turns, axis=1).astype(np.float32))
