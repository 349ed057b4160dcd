"""BVH clips on CMU's or MakeHuman's skeleton, carried over to ours."""

from pathlib import Path

import numpy as np

from ..arrays import Floats, unit
from ..body.anatomy import POSED_BONES
from ..body.limbs import ARM, LEG, PLACE, SIDES, aim
from ..body.skeleton import turn
from ..errors import UnreadableFileError
from ..formats.bvh import read_bvh

_CMU_LIMBS = {
    "clavicle": "Shoulder",
    **dict(zip(ARM, ("Arm", "ForeArm", "Hand"), strict=True)),
    **dict(zip(LEG, ("UpLeg", "Leg", "Foot"), strict=True)),
}
_CMU_NAMES = {
    **dict(zip(POSED_BONES, ("Hips", "LowerBack", "Spine", "Spine1", "Neck1", "Head"), strict=False)),
    **{f"{ours}.{side[0]}": side + theirs for ours, theirs in _CMU_LIMBS.items() for side in ("Left", "Right")},
}


def load_poses(path: Path) -> Floats:
    """World rotations (frames, posed bones, 3, 3), each frame turned to face +Z."""
    motion = read_bvh(path)
    names = [name if name in motion.names else _CMU_NAMES[name] for name in POSED_BONES]
    if missing := set(names) - set(motion.names):
        raise UnreadableFileError(f"{path}: not CMU's or MakeHuman's skeleton (it has no {min(missing)})")
    joints = [motion.names.index(name) for name in names]
    rotations = motion.world_rotations()
    rest, posed = motion.offsets.copy(), np.zeros((len(rotations), len(motion.names), 3))
    for joint, parent in enumerate(motion.parents[1:], start=1):
        rest[joint] += rest[parent]
        posed[:, joint] = posed[:, parent] + rotations[:, parent] @ motion.offsets[joint]
    spine = rest[joints[PLACE["head"]]] - rest[0]
    to_y_up = turn(x=-90) if spine[2] > abs(spine[1]) else np.eye(3)
    rest, posed = rest[joints] @ to_y_up.T, posed[:, joints] @ to_y_up.T
    source = to_y_up @ rotations[:, joints] @ to_y_up.T

    world = source.copy()
    for side, _ in SIDES:
        for limb, bends_towards in ((ARM, (0, 0, 1)), (LEG, (0, 0, -1))):
            top, middle, end = (PLACE[f"{bone}.{side}"] for bone in limb)
            upper, lower = unit(posed[:, middle] - posed[:, top]), unit(posed[:, end] - posed[:, middle])
            # A straight limb shows no hinge of its own, so the source's rotation decides.
            rest_hinge = unit(np.cross(rest[middle] - rest[top], bends_towards))
            aim(world, limb, side, upper, lower, np.cross(upper, lower) + 0.5 * source[:, top] @ rest_hinge)
        calf, foot = PLACE[f"lowerleg01.{side}"], PLACE[f"foot.{side}"]
        world[:, foot] = source[:, foot] @ source[:, calf].mT @ world[:, calf]
    left = world[:, 0, :, 0]
    facing = np.array([turn(y=angle) for angle in np.degrees(np.arctan2(left[:, 2], left[:, 0]))])
    return facing[:, None] @ world
