"""An animation on someone else's skeleton, as a file holds it."""

from dataclasses import dataclass

from ..base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Motion:
    names: list[str]
    parents: list[int]  # -1 for the root; parents come first
    offsets: Floats  # (J, 3) from the parent's joint
    rotations: Floats  # (frames, J, 3, 3) relative to the parent
    travel: Floats  # (frames, 3) the root's position
    frame_time: float  # seconds

    def world_rotations(self) -> Floats:
        world = self.rotations.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                world[:, joint] = world[:, parent] @ world[:, joint]
        return world
