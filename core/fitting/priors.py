"""What a pose should be like where the photo leaves it open."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..avatar.observation import Keypoints
from ..base.arrays import Floats, Ints, unit
from ..body.anatomy import KEYPOINTS, POSED_BONES
from ..body.limbs import ARM, LEG, PLACE, SIDES, aim, rest_frames, rest_segments
from ..body.skeleton import posed_parents, rotation_vectors
from .articulation import cross_matrices

# Radians: how far a bone may turn from the network's guess, and from its parent about X, Y and Z.
_FROM_GUESS = {"root": 0.1, "spine04": 0.1, "spine02": 0.1, "spine01": 0.1, "clavicle": 0.12, "neck01": 0.15}
_LIMB_FROM_GUESS, _UNSEEN = 0.22, 0.04
_FROM_PARENT = {
    **dict.fromkeys(("spine04", "spine02", "spine01"), (0.09, 0.09, 0.06)),
    **{"neck01": (0.16, 0.3, 0.12), "head": (0.2, 0.3, 0.14), "clavicle": (0.04, 0.12, 0.12)},
    **{"wrist": (0.3, 0.3, 0.3), "foot": (0.35, 0.25, 0.12)},
}
_JOINTS = {bone: _FROM_PARENT[kind] for name, bone in PLACE.items() if (kind := name.split(".")[0]) in _FROM_PARENT}
_WORLD_FROM_GUESS = (0.04, 0.04, 0.02)  # the camera's tilt, the person's turn from it, and its roll
_LIMB_BONES = np.array([[PLACE[f"{bone}.{side}"] for bone in limb[:2]] for limb in (ARM, LEG) for side, _ in SIDES])
_HINGE_PLAY, _LIMIT_PLAY = 0.05, 0.03
_TRUNK_SWAY, _LEG_SWAY, _STANDING_SWAY = 0.04, 0.08, 0.015  # of each bone, and of both legs on average
# Radians forwards, up each of the trunk's bones and down each thigh and shin: people stand with their hips ahead.
_USUAL_LEAN = (-0.05, -0.05, -0.025, 0, -0.07, -0.055, -0.07, -0.055)
_TRUNK = [PLACE[name] for name in ("root", "spine04", "spine02", "spine01")]


@dataclass(frozen=True, eq=False)
class PosePrior:
    guess: Floats  # (posed bones, 3, 3) in the camera's frame
    spread: Floats  # (posed bones,)
    up: Floats
    standing: bool

    @classmethod
    def of(cls, keypoints: Keypoints) -> "PosePrior":
        """The network's guess, with limbs that lie outside the photo hanging as in someone who stands."""
        guess, up = keypoints.rotations.copy(), keypoints.up
        spread = np.array([_FROM_GUESS.get(name.split(".")[0], _LIMB_FROM_GUESS) for name in POSED_BONES])
        seen = dict(zip(KEYPOINTS, keypoints.in_frame > 0.5, strict=True))
        left = unit(np.cross(up, np.cross(guess[0, :, 0], up)))
        front = np.cross(left, up)
        sitting = any(
            seen[f"{word}_hip"] and _direction(guess, LEG, side, 0) @ up > -0.55
            for word, side in (("left", "L"), ("right", "R"))
        )
        for (side, sign), word in zip(SIDES, ("left", "right"), strict=True):
            arm, leg = ([PLACE[f"{bone}.{side}"] for bone in limb] for limb in (ARM, LEG))
            if not seen[f"{word}_ankle"]:
                thigh = _direction(guess, LEG, side, 0)
                if not (seen["left_knee"] or seen["right_knee"] or sitting):
                    thigh, spread[leg[0]] = unit(0.03 * sign * left - up), 2 * _UNSEEN
                aim(guess, LEG, side, thigh, unit(-up - 0.05 * front), left)
                guess[leg[2]] = np.column_stack([left, up, front])
                spread[leg[1:]] = 2 * _UNSEEN if seen[f"{word}_knee"] else _UNSEEN
            if not (seen[f"{word}_elbow"] or seen[f"{word}_wrist"]):
                aim(guess, ARM, side, unit(0.16 * sign * left - up), unit(0.1 * sign * left + 0.2 * front - up), -left)
                spread[arm] = 2 * _UNSEEN
        straightest = min(max(_direction(guess, LEG, side, segment) @ up for segment in (0, 1)) for side, _ in SIDES)
        standing = straightest < -0.92 and guess[PLACE["spine01"], :, 1] @ up > 0.93
        return cls(guess, spread, up, bool(standing))

    def residuals(self, turned: Floats) -> tuple[Floats, Floats]:
        """Residuals (R,) in standard deviations, and their derivatives (R, 3 * len(turned)) by small world turns.

        `turned` holds the bones' rotations, and lastly the turn by which the whole guess, with its gravity, is out.
        """
        rotations, world, parents = turned[:-1], turned[-1], posed_parents()
        count, values, slopes = len(rotations), [], []

        def add(value: Floats, spread: Floats | float, *by_bone: tuple[Ints, Floats]) -> None:
            """Of n groups of k residuals: the values (n, k), and for some bones (n,) the derivatives (n, k, 3)."""
            slope = np.zeros((*value.shape, count + 1, 3))
            for bones, blocks in by_bone:
                slope[np.arange(len(value)), :, bones] += blocks
            values.append((value / spread).ravel())
            slopes.append((slope / np.asarray(spread)[..., None, None]).reshape(value.size, -1))

        every, itself, jointed = np.arange(count), np.array([count]), np.array(list(_JOINTS))
        frames = rotations[parents[jointed]].mT
        vectors = rotation_vectors(
            np.concatenate([rotations @ self.guess.mT @ world.T, [world], frames @ rotations[jointed]])
        )
        add(vectors[:count], self.spread[:, None], (every, np.eye(3)), (itself, -np.eye(3)))
        add(vectors[itself], np.array(_WORLD_FROM_GUESS), (itself, np.eye(3)))
        add(vectors[count + 1 :], np.array(list(_JOINTS.values())), (jointed, frames), (parents[jointed], -frames))

        first, second = _LIMB_BONES.T
        upper, lower = np.swapaxes(rotations[_LIMB_BONES] @ _limb_frames(), 0, 1)
        hinge, other = upper[..., 1], lower[..., 1]
        add(hinge - other, _HINGE_PLAY, (first, -cross_matrices(hinge)), (second, cross_matrices(other)))
        bend = np.arctan2(-np.vecdot(upper[..., 2], lower[..., 0]), np.vecdot(upper[..., 0], lower[..., 0]))
        backwards = ((-np.pi / 2 < bend) & (bend < 0))[:, None]
        axis = (hinge * backwards)[:, None]
        add(bend[:, None] * backwards, _LIMIT_PLAY, (first, -axis), (second, axis))

        if self.standing:
            # Leaning towards the camera barely shows in a photo, and people who stand do not do it.
            towards = world @ unit(np.array([0, 0, 1.0]) - self.up * self.up[2])
            bones = np.array([*_TRUNK, *_LIMB_BONES[2:].ravel()])
            along = np.vstack([rotations[_TRUNK, :, 1], *np.stack([upper[2:, :, 0], lower[2:, :, 0]], axis=1)])
            usual = np.array(_USUAL_LEAN) * (world @ self.guess[0, :, 2] @ towards)
            lean, by_turn = along @ towards - usual, np.cross(along, towards)[:, None]
            add(lean[:, None], np.repeat([_TRUNK_SWAY, _LEG_SWAY], 4)[:, None], (bones, by_turn), (itself, -by_turn))
            legs = range(len(_TRUNK), len(bones))
            shares = [(bones[[k]], by_turn[k] / 4) for k in legs] + [(itself, -by_turn[legs].mean(axis=0))]
            add(lean[legs].mean().reshape(1, 1), _STANDING_SWAY, *shares)
        return np.concatenate(values), np.concatenate(slopes)


@cache
def _limb_frames() -> Floats:
    return np.array([rest_frames(limb, side) for limb in (ARM, LEG) for side, _ in SIDES])


def _direction(rotations: Floats, limb: tuple[str, ...], side: str, segment: int) -> Floats:
    return rotations[PLACE[f"{limb[segment]}.{side}"]] @ unit(rest_segments(limb, side)[segment])
