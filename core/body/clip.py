"""An animation on the body's own skeleton."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats
from .fingers import with_easy_hands
from .model import load_body
from .skeleton import pose_from_world

FINGER_BONES = tuple(f"finger{finger}-{joint}.{side}" for side in "LR" for finger in range(1, 6) for joint in (1, 2, 3))
# The arrays that a clip may lack, and their shapes in one frame.
OPTIONAL_ARRAYS = {"fingers": (len(FINGER_BONES), 3), "toes": (2,), "clearance": ()}


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    world: Floats  # (frames, posed bones, 3, 3); the first frame faces about +Z
    travel: Floats  # (frames, 3) where the hips are, in lengths of the leg, from the ankles' level when standing
    frame_time: float  # seconds
    fingers: Floats | None = None  # (frames, finger bones, 3) rotation vectors; without them the hands are at ease
    toes: Floats | None = None  # (frames, 2) radians by which the left and the right toes bend up
    clearance: Floats | None = None  # (frames,) from the floor to the body's lowest point, in lengths of the leg

    def pose(self, frame: int) -> Floats:
        body, pose = load_body(), with_easy_hands(pose_from_world(self.world[frame]))
        if self.fingers is not None:
            pose[[body.bone(name) for name in FINGER_BONES]] = self.fingers[frame]
        if self.toes is not None:
            for side, bend in zip("LR", self.toes[frame], strict=True):
                pose[[body.bone(f"toe{toe}-1.{side}") for toe in range(1, 6)], 0] = -bend
        return pose

    def frame_at(self, seconds: float) -> int:
        """The frame to show when playing in a loop. A cycle that ends on its first pose shows that pose once."""
        closed = len(self.world) > 2 and np.allclose(self.world[0], self.world[-1], atol=1e-3)
        return int(seconds / self.frame_time) % (len(self.world) - closed)
