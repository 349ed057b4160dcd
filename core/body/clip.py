"""An animation on the body's own skeleton."""

from dataclasses import dataclass

from ..base.arrays import Floats
from .fingers import with_easy_hands
from .skeleton import pose_from_world


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    world: Floats  # (frames, posed bones, 3, 3); the first frame faces +Z
    travel: Floats  # (frames, 3) where the hips are, in lengths of the leg, from the ankles' lowest level
    frame_time: float  # seconds

    def pose(self, frame: int) -> Floats:
        return with_easy_hands(pose_from_world(self.world[frame]))
