"""An animation on someone else's skeleton, in the axes and units of its file."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints

MOST_JOINTS = 2000
MOST_TURNS = 3_000_000  # frames times joints


@dataclass(frozen=True, eq=False)
class Motion:
    """Rotations and positions are in the world, not relative to the parent."""

    names: list[str]
    parents: list[int]  # -1 for a root; parents come first
    rotations: Floats  # (frames, J, 3, 3)
    positions: Floats  # (frames, J, 3)
    rest_rotations: Floats  # (J, 3, 3)
    rest_positions: Floats  # (J, 3); not always a pose that a body could hold
    frame_time: float  # seconds
    y_up: bool = False  # whether the format says so

    def frames(self, chosen: slice | Ints) -> "Motion":
        return replace(self, rotations=self.rotations[chosen], positions=self.positions[chosen])

    def sampled(self, most: int) -> "Motion":
        count = len(self.positions)
        return self.frames(np.linspace(0, count - 1, min(most, count)).astype(int))

    def at_rest(self) -> "Motion":
        return replace(self, rotations=self.rest_rotations[None], positions=self.rest_positions[None])

    def line(self, start: int, end: int) -> Floats:
        """(frames, 3)"""
        return self.positions[:, end] - self.positions[:, start]

    def length(self, start: int, end: int) -> float:
        return float(np.linalg.norm(self.line(start, end), axis=1).mean())

    def chain(self, ancestor: int, joint: int) -> list[int]:
        """The joints after `ancestor`, down to `joint`."""
        return np.flatnonzero(self.leads_to[:, joint] & (np.arange(len(self.names)) > ancestor)).tolist()

    def fork(self, first: int, second: int) -> int:
        """The last joint that leads to both, or -1."""
        return int(np.flatnonzero(self.leads_to[:, first] & self.leads_to[:, second]).max(initial=-1))

    @cached_property
    def plain_names(self) -> list[str]:
        """In lower-case letters only, and without the rig's own name."""
        return [re.sub(r"^.*[:|]|armature|[^a-z]", "", name.lower()) for name in self.names]

    @cached_property
    def leads_to(self) -> Bools:
        """(J, J) whether the first joint is the second or an ancestor of it."""
        descends = np.eye(len(self.parents), dtype=bool)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                descends[joint] |= descends[parent]
        return descends.T

    @cached_property
    def bone_lengths(self) -> Floats:
        """(J,) from each joint's parent."""
        lengths = np.linalg.norm(self.positions - self.positions[:, self.parents], axis=2).mean(axis=0)
        return lengths * (np.array(self.parents) >= 0)

    @cached_property
    def reach(self) -> Floats:
        """(J,) the length of the longest chain below each joint."""
        reach = np.zeros(len(self.parents))
        for joint, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                reach[parent] = max(reach[parent], reach[joint] + self.bone_lengths[joint])
        return reach


def check_size(frames: float, joints: int) -> None:
    if joints > MOST_JOINTS:
        raise ValueError(f"it has {joints:,} joints, and the limit is {MOST_JOINTS:,}")
    if frames * joints > MOST_TURNS:
        raise ValueError(f"it has {frames:,.0f} frames, and the limit for its skeleton is {MOST_TURNS // joints:,}")


def in_world(parents: list[int], matrices: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Compose each joint's matrix (frames, J, 3, 3) and offset (frames, J, 3) with its parent's, in place."""
    for joint, parent in enumerate(parents):
        if parent >= 0:
            offsets[:, joint] = offsets[:, parent] + np.einsum("fij,fj->fi", matrices[:, parent], offsets[:, joint])
            matrices[:, joint] = matrices[:, parent] @ matrices[:, joint]
    return matrices, offsets
