"""The skeletons that an avatar can be exported on."""

from dataclasses import dataclass

import numpy as np

from ..avatar.surface import Surface
from ..base.arrays import Floats, Ints
from ..body.model import load_body
from ..body.skeleton import strongest_bones

RIGS = ("full", "mixamo")
_MIXAMO_LIMBS = {
    **{"clavicle": "Shoulder", "upperarm01": "Arm", "lowerarm01": "ForeArm", "wrist": "Hand"},
    **{"upperleg01": "UpLeg", "lowerleg01": "Leg", "foot": "Foot", "toe3-1": "ToeBase"},
    **{
        f"finger{number}-{joint}": f"Hand{finger}{joint}"
        for number, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky"), start=1)
        for joint in (1, 2, 3)
    },
}
_MIXAMO = {
    **{"root": "Hips", "spine04": "Spine", "spine02": "Spine1", "spine01": "Spine2", "neck01": "Neck", "head": "Head"},
    **{f"{ours}.{side[0]}": side + theirs for ours, theirs in _MIXAMO_LIMBS.items() for side in ("Left", "Right")},
}


@dataclass(frozen=True, eq=False)
class Rig:
    bones: Ints  # (J,) which of the body's, parents first
    names: list[str]
    parents: Ints  # (J,) places in this rig; -1 for the root
    skin_bones: Ints  # (V, 4) for a surface's vertices
    skin_weights: Floats

    @classmethod
    def of(cls, name: str, surface: Surface) -> "Rig":
        """A bone that is left out gives its vertices to its parent."""
        body = load_body()
        names = {str(bone): str(bone) if name == "full" else _MIXAMO.get(bone) for bone in body.bone_names}
        bones = np.flatnonzero([theirs is not None for theirs in names.values()])
        place = np.full(len(names), -1)
        place[bones] = np.arange(len(bones))
        for bone in np.flatnonzero(place < 0):
            toes = body.bone(f"toe3-1.{body.bone_names[bone][-1]}") if body.bone_names[bone].startswith("toe") else 0
            place[bone] = place[toes or body.parents[bone]]
        skin_bones, skin_weights = surface.skin_bones, surface.skin_weights
        if len(bones) < len(names):
            dense = np.zeros((len(skin_bones), len(bones)), np.float32)
            np.add.at(dense, (np.arange(len(dense))[:, None], place[skin_bones]), skin_weights)
            skin_bones, skin_weights = strongest_bones(dense)
        prefix = "mixamorig:" * (name == "mixamo")
        parents = np.array([-1, *place[body.parents[bones[1:]]]])
        return cls(
            bones, [prefix + n for n in names.values() if n], parents, skin_bones * (skin_weights > 0), skin_weights
        )
