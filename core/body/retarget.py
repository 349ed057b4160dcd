"""BVH motion on a CMU, Mixamo, Daz or MakeHuman skeleton, carried over to ours."""

import re
from pathlib import Path

import numpy as np

from ..base.arrays import Floats, unit
from ..base.errors import UnreadableFileError
from .anatomy import POSED_BONES
from .clip import Clip
from .limbs import ARM, LEG, PLACE, SIDES, aim
from .motion import Motion
from .skeleton import turn

# What other skeletons call our bones, in lower case and without the side; the first that a file has is taken.
_ALIASES = {
    "root": ("hips", "hip", "pelvis"),
    "spine04": ("lowerback", "abdomen", "spine", "chest"),
    "spine02": ("spine1", "abdomen2", "chest2", "spine", "abdomen", "chest"),
    "spine01": ("spine2", "spine1", "chest3", "chest2", "chest", "spine"),
    "neck01": ("neck1", "neck"),
    "head": (),
    "clavicle": ("collar", "shoulder"),
    "upperarm01": ("arm", "upperarm", "uparm", "shldr", "shoulder"),
    "lowerarm01": ("forearm", "lowerarm", "lowarm", "elbow"),
    "wrist": ("hand",),
    "upperleg01": ("upleg", "upperleg", "thigh", "hip"),
    "lowerleg01": ("leg", "lowerleg", "lowleg", "shin", "calf", "knee"),
    "foot": ("ankle",),
}


def retarget(motion: Motion, path: Path) -> Clip:
    joints = [_find(motion, bone, path) for bone in POSED_BONES]
    rotations = motion.world_rotations()
    rest, posed = motion.offsets.copy(), np.zeros((len(rotations), len(motion.names), 3))
    posed[:, 0] = motion.travel
    for joint, parent in enumerate(motion.parents[1:], start=1):
        rest[joint] += rest[parent]
        posed[:, joint] = posed[:, parent] + rotations[:, parent] @ motion.offsets[joint]
    rest, posed = rest[joints], posed[:, joints]
    to_ours = _axes(rest)
    rest, posed, source = rest @ to_ours.T, posed @ to_ours.T, to_ours @ rotations[:, joints] @ to_ours.T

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
    leg = np.linalg.norm(np.diff(rest[[PLACE[f"{bone}.L"] for bone in LEG]], axis=0), axis=1).sum()
    if not (leg > 1e-6 and np.allclose(np.linalg.det(world), 1, atol=0.01)):
        raise UnreadableFileError(f"{path}: its limbs have no length.")
    hips, ankles = (posed[:, [PLACE[f"{bone}.L"], PLACE[f"{bone}.R"]]] for bone in LEG[::2])
    start, ahead = hips[0].mean(axis=0), facing_front(world[:1])[0]
    start[1] = np.quantile(ankles[..., 1].min(axis=1), 0.1)
    travel = (hips.mean(axis=1) - start) @ ahead.T / leg
    return Clip(path.stem, (ahead @ world).astype(np.float32), travel.astype(np.float32), motion.frame_time)


def facing_front(world: Floats) -> Floats:
    """For each frame, the turn about Y that makes it face +Z."""
    left = world[:, 0, :, 0]
    return np.array([turn(y=angle) for angle in np.degrees(np.arctan2(left[:, 2], left[:, 0]))])


def _axes(rest: Floats) -> Floats:
    """The rotation that stands a skeleton upright, facing +Z."""
    up, left = rest[PLACE["head"]] - rest[0], rest[PLACE["upperleg01.L"]] - rest[PLACE["upperleg01.R"]]
    up, left = (np.sign(line) * (abs(line) == abs(line).max()) for line in (up, left))
    return np.stack([left, up, np.cross(left, up)])


def _find(motion: Motion, bone: str, path: Path) -> int:
    names = [re.sub(r"^.*:|^mixamorig|[^a-z0-9]", "", name.lower()) for name in motion.names]
    kind, _, side = bone.lower().partition(".")
    word = {"l": "left", "r": "right", "": ""}[side]
    aliases = _ALIASES[kind]
    if "lowerback" in names and kind == "spine02":  # CMU's spine is numbered one lower
        aliases = ("spine",)
    for alias in (kind, *aliases):
        for name in (word + alias, side + alias, alias + side):
            if name in names:
                return names.index(name)
    if kind == "clavicle":
        return _find(motion, "spine01", path)
    raise UnreadableFileError(
        f"{path}: not a human skeleton that Manikin knows (it has no {word} {(*aliases, kind)[0]}).".replace("  ", " ")
    )
