"""The humanoid skeleton that Mixamo and VRM share: its bones, its strict T-pose, and Mixamo's frame for each bone."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.figure import Figure
from ..base.arrays import Floats, unit
from ..body import skeleton
from ..body.limbs import SIDES
from ..body.model import load_body
from ..body.presets import preset_pose

_FINGERS = (("Thumb", "Thumb"), ("Index", "Index"), ("Middle", "Middle"), ("Ring", "Ring"), ("Pinky", "Little"))
_PHALANGES, _THUMB = ("Proximal", "Intermediate", "Distal"), ("Metacarpal", "Proximal", "Distal")
# Our bone, to Mixamo's name and VRM's.
_TRUNK = {
    "root": ("Hips", "hips"),
    "spine04": ("Spine", "spine"),
    "spine02": ("Spine1", "chest"),
    "spine01": ("Spine2", "upperChest"),
    "neck01": ("Neck", "neck"),
    "head": ("Head", "head"),
}
_PAIRED = {
    "eye": ("Eye", "Eye"),
    "clavicle": ("Shoulder", "Shoulder"),
    "upperarm01": ("Arm", "UpperArm"),
    "lowerarm01": ("ForeArm", "LowerArm"),
    "wrist": ("Hand", "Hand"),
    "upperleg01": ("UpLeg", "UpperLeg"),
    "lowerleg01": ("Leg", "LowerLeg"),
    "foot": ("Foot", "Foot"),
    "toe3-1": ("ToeBase", "Toes"),
    **{
        f"finger{number}-{joint}": (f"Hand{mixamo}{joint}", vrm + phalanx)
        for number, (mixamo, vrm) in enumerate(_FINGERS, start=1)
        for joint, phalanx in enumerate(_THUMB if number == 1 else _PHALANGES, start=1)
    },
}
_NAMES = _TRUNK | {
    f"{ours}.{side[0]}": (side + mixamo, side.lower() + vrm)
    for ours, (mixamo, vrm) in _PAIRED.items()
    for side in ("Left", "Right")
}
MIXAMO_NAMES = {ours: f"mixamorig:{mixamo}" for ours, (mixamo, _) in _NAMES.items()}
VRM_NAMES = {ours: vrm for ours, (_, vrm) in _NAMES.items()}

# The joint that each bone of a limb points at. A finger's last bone points at the middle of its own skin.
_POINTS_AT = {
    **{"clavicle": "upperarm01", "upperarm01": "lowerarm01", "lowerarm01": "wrist", "wrist": "finger3-1"},
    **{"upperleg01": "lowerleg01", "lowerleg01": "foot", "foot": "toe3-1"},
    **{f"finger{number}-{joint}": f"finger{number}-{joint + 1}" for number in range(1, 6) for joint in (1, 2)},
}
# Degrees. Mixamo's characters stand with their spine's frames leaning back, and their feet's pointing down.
_SPINE_LEAN, _FOOT_SLOPE = 3, 36
_TOE_SLOPE = 30  # degrees down from the ankle to the sole under the ball of the foot
_DOWN, _FORWARD = (0, -1, 0), (0, 0, 1)


def in_t_pose(figure: Figure) -> Figure:
    """Standing at the origin as VRM demands: arms and fingers along X, palms down, thumbs level and half forward."""
    body, pose = load_body(), preset_pose("t").copy()
    joints, pointing = figure.rest[1], _directions(figure)
    turned = skeleton.bone_transforms(joints, pose)[..., :3]
    world: dict[int, Floats] = {}

    def point(name: str, carried: Floats, direction: tuple[float, float, float]) -> Floats:
        bone = body.bone(name)
        world[bone] = Rotation.align_vectors(direction, carried @ pointing[bone])[0].as_matrix() @ carried
        return world[bone]

    for side, sign in SIDES:
        for name in (f"upperarm01.{side}", f"lowerarm01.{side}"):
            point(name, turned[body.bone(name)], (sign, 0, 0))
        wrist, knuckles = body.bone(f"wrist.{side}"), joints[[body.bone(f"finger{n}-1.{side}") for n in (5, 2)]]
        axes = [pointing[wrist], knuckles[1] - knuckles[0]]
        world[wrist] = Rotation.align_vectors([(sign, 0, 0), _FORWARD], axes, (np.inf, 1))[0].as_matrix()
        for finger in range(1, 6):
            carried = world[wrist]
            for joint in (1, 2, 3):
                carried = point(f"finger{finger}-{joint}.{side}", carried, (sign, 0, finger == 1))
    for bone, parent in enumerate(body.parents[1:], start=1):
        if bone in world:
            pose[bone] = skeleton.rotation_vectors(turned[parent].T @ world[bone])
        turned[bone] = turned[parent] @ skeleton.matrices(pose[bone])
    return replace(figure, pose=pose, position=np.zeros(3), lowest=0.0, swung_in=None, expression=0 * figure.expression)


def mixamo_rest(figure: Figure) -> tuple[Floats, Floats]:
    """On the rest body, each bone's joint (B, 3) and its axes as columns (B, 3, 3), with +Y along the bone.

    Mixamo's clips replace each bone's rotation, so the mesh stands as they mean it to only in these frames.
    """
    body, joints = load_body(), figure.rest[1].copy()
    to_t = skeleton.bone_transforms(joints, in_t_pose(figure).pose)[..., :3]
    along, facing = np.einsum("bij,bj->bi", to_t, _directions(figure)), np.tile(np.eye(3)[2], (len(joints), 1))
    for name in _NAMES:
        bone, kind = body.bone(name), name.partition(".")[0]
        if kind in (*_TRUNK, "eye"):
            along[bone] = skeleton.turn(-_SPINE_LEAN * kind.startswith("spine"))[:, 1]
        elif kind == "foot":  # the toes' joint goes down to the sole, where Mixamo has it
            along[bone], to_toes = (skeleton.turn(slope)[:, 2] for slope in (_FOOT_SLOPE, _TOE_SLOPE))
            reach = (joints[bone, 1] - figure.rest[0][:, 1].min()) / -to_toes[1]
            joints[body.bone(name.replace("foot", "toe3-1"))] = joints[bone] + reach * to_toes @ to_t[bone]
        elif kind == "toe3-1":
            along[bone], facing[bone] = _FORWARD, (0, 1, 0)
        elif "leg" not in kind:
            facing[bone] = _DOWN
    across = unit(np.cross(along, facing))
    return joints + figure.shod[1] - figure.rest[1], to_t.mT @ np.stack(
        [across, along, np.cross(across, along)], axis=-1
    )


def _directions(figure: Figure) -> Floats:
    """Where each bone of the limbs points on the rest body (B, 3)."""
    body, (vertices, joints) = load_body(), figure.rest
    ends = (body.skin_matrix.T @ vertices) / np.maximum(body.skin_matrix.sum(axis=0), 1e-6)[:, None]
    for side, _ in SIDES:
        for bone, end in _POINTS_AT.items():
            ends[body.bone(f"{bone}.{side}")] = joints[body.bone(f"{end}.{side}")]
    return unit((ends - joints).astype(float))
