"""What a pose should be like where the photo leaves it open."""

from dataclasses import dataclass

import numpy as np

from ..avatar.observation import Keypoints
from ..base.arrays import Floats, unit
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
_HINGE_PLAY, _LIMIT_PLAY = 0.05, 0.03
_STANDING_SWAY = 0.025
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

    def residuals(self, rotations: Floats) -> tuple[Floats, Floats]:
        """Residuals (R,) in standard deviations, and their derivatives (R, 3 * bones) by small world turns."""
        count, parents = len(rotations), posed_parents()
        values, slopes = [], []

        def add(value: Floats, by_bone: dict[int, Floats], spread: Floats | float) -> None:
            slope = np.zeros((len(value), count, 3))
            for bone, block in by_bone.items():
                slope[:, bone] = block
            values.append(value / spread)
            slopes.append(slope.reshape(len(value), -1) / np.reshape(spread, (-1, 1)))

        strayed, local = (rotation_vectors(r) for r in (rotations @ self.guess.mT, rotations[parents].mT @ rotations))
        for bone, name in enumerate(POSED_BONES):
            add(strayed[bone], {bone: np.eye(3)}, self.spread[bone])
            if spread := _FROM_PARENT.get(name.split(".")[0]):
                frame = rotations[parents[bone]].T
                add(local[bone], {bone: frame, parents[bone]: -frame}, np.array(spread))
        for side, _ in SIDES:
            for limb in (ARM, LEG):
                first, second = (PLACE[f"{bone}.{side}"] for bone in limb[:2])
                upper, lower = (
                    rotations[bone] @ frame
                    for bone, frame in zip((first, second), rest_frames(limb, side), strict=True)
                )
                axes = {first: -cross_matrices(upper[:, 1]), second: cross_matrices(lower[:, 1])}
                add(upper[:, 1] - lower[:, 1], axes, _HINGE_PLAY)
                bend = np.arctan2(np.cross(upper[:, 0], lower[:, 0]) @ upper[:, 1], upper[:, 0] @ lower[:, 0])
                if -np.pi / 2 < bend < 0:
                    add(np.array([bend]), {first: -upper[:, 1], second: upper[:, 1]}, _LIMIT_PLAY)
        if self.standing:
            # Leaning towards the camera barely shows in a photo, and people who stand do not do it.
            towards = unit(np.array([0, 0, 1.0]) - self.up * self.up[2])
            for bone in _TRUNK:
                spine = rotations[bone, :, 1]
                add(np.array([spine @ towards]), {bone: np.cross(spine, towards)}, 2 * _STANDING_SWAY)
            legs = {PLACE[f"{LEG[k]}.{side}"]: _direction(rotations, LEG, side, k) for side, _ in SIDES for k in (0, 1)}
            for bone, along in legs.items():
                add(np.array([along @ towards]), {bone: np.cross(along, towards)}, 2 * _STANDING_SWAY)
            lean = sum(legs.values()) @ towards / 4
            add(
                np.array([lean]),
                {bone: np.cross(along, towards) / 4 for bone, along in legs.items()},
                _STANDING_SWAY / 2,
            )
        return np.concatenate(values), np.concatenate(slopes)


def _direction(rotations: Floats, limb: tuple[str, ...], side: str, segment: int) -> Floats:
    return rotations[PLACE[f"{limb[segment]}.{side}"]] @ unit(rest_segments(limb, side)[segment])
