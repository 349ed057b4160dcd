"""A foreign skeleton's fingers, carried over to ours by the directions in which they point."""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats, unit
from .alignment import axes, seen_from, swing
from .humanoid import named
from .model import load_body
from .motion import Motion

# Where a finger's first joint and the thumb's are, from the wrist, as shares of the forearm.
_KNUCKLE, _THUMB_BASE = 0.36, 0.14
_SHORTEST_BONE = 0.02  # of the forearm


def find_fingers(motion: Motion, elbow: int, wrist: int) -> list[list[int]]:
    """The thumb's joints, then each finger's from the index on, from the knuckle to the tip; or none."""
    forearm = motion.length(elbow, wrist)
    chains: dict[int, list[int]] = {}
    for tip in np.flatnonzero(motion.leads_to[wrist] & (motion.leads_to.sum(axis=1) == 1)).tolist():
        chain = [joint for joint in motion.chain(wrist, tip) if motion.bone_lengths[joint] > _SHORTEST_BONE * forearm]
        if len(chain) >= 3 and motion.bone_lengths[chain].max() < forearm:
            chains.setdefault(chain[1], chain)
    if not 3 <= len(chains) <= 5:
        return []

    def starting_near(chain: list[int], share: float) -> list[int]:
        errors = [abs(motion.length(wrist, joint) / forearm - share) for joint in chain[:-1]]
        return chain[np.argmin(errors) :][:4]

    fingers = [starting_near(chain, _KNUCKLE) for chain in chains.values()]
    gaps = np.array([[motion.length(first[0], second[0]) for second in fingers] for first in fingers])
    called_thumb = named(motion, "thumb")[[finger[0] for finger in fingers]]
    thumb = int((np.sort(gaps)[:, 1] + forearm * called_thumb).argmax())
    chain = list(chains.values())[thumb]
    base = starting_near(chain[:-1], _THUMB_BASE)[0]
    others = sorted(set(range(len(fingers))) - {thumb})
    # The outer two knuckles are the farthest apart, and the index is the one on the thumb's side.
    outer = np.unravel_index(gaps[np.ix_(others, others)].argmax(), (len(others),) * 2)
    index = min((others[each] for each in outer), key=lambda each: gaps[thumb, each])
    return [chain[chain.index(base) :][:4], *(fingers[n] for n in sorted(others, key=lambda each: gaps[index, each]))]


def palm_axes(motion: Motion, wrist: int, fingers: list[list[int]]) -> Floats:
    """For each frame, rotations that take Y along the hand and X to the thumb's side."""
    knuckles = [finger[0] for finger in fingers[1:]]
    return axes(motion.line(knuckles[-1], knuckles[0]), sum(motion.line(wrist, knuckle) for knuckle in knuckles))


@cache
def our_palm_axes(side: str) -> Floats:
    body = load_body()
    knuckles = np.array([body.mean_joint(f"finger{finger}-1.{side}") for finger in range(2, 6)])
    return axes(knuckles[0] - knuckles[-1], knuckles.mean(axis=0) - body.mean_joint(f"wrist.{side}"))


def finger_turns(motion: Motion, fingers: list[list[int]], hand: Floats, side: str) -> Floats | None:
    """Rotation vectors (frames, 15, 3) for a hand whose world rotations are `hand`; None if it never leaves rest."""
    if not any(_posed(motion, finger) for finger in fingers[1:]):
        return None
    turns = []
    for number, source in enumerate([0, *np.linspace(1, len(fingers) - 1, 4).round().astype(int)], start=1):
        carried = hand
        for ours, theirs in zip(_our_phalanges(number, side), _phalanges(motion, fingers[source]), strict=True):
            turns.append(swing(ours, np.einsum("fji,fj->fi", carried, theirs)))
            carried = carried @ Rotation.from_rotvec(turns[-1]).as_matrix()
    return np.stack(turns, axis=1)


def _posed(motion: Motion, finger: list[int]) -> bool:
    """Many suits export fingers that they did not record."""
    joint, parent = finger[1], motion.parents[motion.parents[finger[1]]]
    now, rest = (each.rotations[:, parent].mT @ each.rotations[:, joint] for each in (motion, motion.at_rest()))
    return bool(abs(now - rest).max() > 0.02)


def _phalanges(motion: Motion, finger: list[int]) -> list[Floats]:
    directions = [unit(motion.line(*pair)) for pair in pairwise(finger)]
    if len(directions) < 3:  # with no joint at the tip, the last bone is taken to rest in line with the one before
        rest = motion.at_rest()
        along = seen_from(rest.rotations[:, finger[-1]], unit(rest.line(*finger[-2:])))
        directions += [motion.rotations[:, finger[-1]] @ along] * (3 - len(directions))
    return directions


@cache
def _our_phalanges(finger: int, side: str) -> Floats:
    body = load_body()
    joints = [body.mean_joint(f"finger{finger}-{joint}.{side}") for joint in (1, 2, 3)]
    tip = body.skin_matrix[:, [body.bone(f"finger{finger}-3.{side}")]].toarray().ravel() > 0.9
    return unit(np.diff([*joints, body.mean_vertices[tip].mean(axis=0)], axis=0).astype(float))
