"""The skeletons that an avatar can be exported on, and a clip as their keyframes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.figure import Figure
from ..avatar.surface import Surface
from ..base.arrays import Floats, Ints
from ..body.clip import Clip
from ..body.model import load_body
from ..body.skeleton import bone_transforms, posed_joints, strongest_bones
from ..editing.posing import at_frame
from .humanoid import MIXAMO_NAMES, mixamo_rest

RIGS = ("full", "mixamo")


@dataclass(frozen=True, eq=False)
class Rig:
    """J bones, parents first, bound to a surface as it stands."""

    bones: Ints  # (J,) which of the body's each is; -1 for a spring bone
    names: list[str]
    parents: Ints  # (J,) places in this rig; -1 for the root
    joints: Floats  # (J, 3)
    frames: Floats  # (J, 3, 3) each bone's axes, as columns
    skin_bones: Ints  # (V, 4) for the surface's vertices
    skin_weights: Floats

    @classmethod
    def of(cls, name: str, figure: Figure, surface: Surface) -> "Rig":
        body, skin_bones, skin_weights = load_body(), surface.skin_bones, surface.skin_weights
        if name == "full":
            count = len(body.parents)
            axes, names = np.tile(np.eye(3), (count, 1, 1)), body.bone_names.tolist()
            return cls(np.arange(count), names, body.parents, surface.joints, axes, skin_bones, skin_weights)
        bones = np.flatnonzero(np.isin(body.bone_names, list(MIXAMO_NAMES)))
        place = np.full(len(body.parents), -1)
        place[bones] = np.arange(len(bones))
        for bone in np.flatnonzero(place < 0):  # a bone that is left out gives its vertices to its parent
            toes = body.bone(f"toe3-1.{body.bone_names[bone][-1]}") if body.bone_names[bone].startswith("toe") else 0
            place[bone] = place[toes or body.parents[bone]]
        joints, frames = mixamo_rest(figure)
        return cls(
            bones,
            [MIXAMO_NAMES[bone] for bone in body.bone_names[bones]],
            np.array([-1, *place[body.parents[bones[1:]]]]),
            posed_joints(joints, surface.transforms)[bones],
            (surface.transforms[..., :3] @ frames)[bones],
            *strongest_bones(dense_weights(place[skin_bones], skin_weights, len(bones))),
        )

    def unturned(self) -> "Rig":
        """With the world's axes for every bone."""
        return replace(self, frames=np.tile(np.eye(3), (len(self.names), 1, 1)))

    def place(self, bone: str) -> int:
        """Of one of the body's bones."""
        return self.bones.tolist().index(load_body().bone(bone))

    @property
    def bind_matrices(self) -> Floats:
        """(J, 4, 4) from each bone's frame to the world, for row vectors, as glTF and USD lay matrices out."""
        matrices = np.tile(np.eye(4), (len(self.names), 1, 1))
        matrices[:, :3, :3], matrices[:, 3, :3] = self.frames.mT, self.joints
        return matrices

    @property
    def translations(self) -> Floats:
        """(J, 3) of each joint in its parent's frame."""
        parents = self.parents[1:]
        steps = np.einsum("jik,ji->jk", self.frames[parents], self.joints[1:] - self.joints[parents])
        return np.vstack([self.joints[:1], steps])

    @property
    def rotations(self) -> Floats:
        """(J, 4) quaternions x, y, z, w of each bone in its parent's frame."""
        return self.local(self.frames[None])[0]

    def local(self, frames: Floats) -> Floats:
        """The bones' axes at several times (T, J, 3, 3) as quaternions (T, J, 4) in their parents' frames."""
        local = np.concatenate([frames[:, :1], frames[:, self.parents[1:]].mT @ frames[:, 1:]], axis=1)
        turns = Rotation.from_matrix(local.reshape(-1, 3, 3), assume_valid=True).as_quat().reshape(len(frames), -1, 4)
        # A quaternion and its negative are one rotation, but interpolating between them goes the long way round.
        turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=2, keepdims=True) < 0, -1, 1), axis=0)
        return turns


@dataclass(frozen=True, eq=False)
class Keyframes:
    name: str
    frame_time: float  # seconds
    travel: Floats  # (T, 3) the root's joint
    rotations: Floats  # (T, J, 4) as `Rig.rotations`

    @classmethod
    def of(cls, clip: Clip, figure: Figure, bind: Surface, rig: Rig) -> "Keyframes":
        joints, at_rest = figure.rest[1], bind.transforms[rig.bones, :, :3].mT @ rig.frames
        frames = [at_frame(figure, clip, number) for number in range(len(clip.world))]
        turned = np.array([bone_transforms(joints, frame.pose)[rig.bones, :, :3] for frame in frames])
        travel = np.array([joints[0] + frame.position for frame in frames])
        return cls(clip.name, clip.frame_time, travel, rig.local(turned @ at_rest))


def dense_weights(bones: Ints, weights: Floats, count: int) -> Floats:
    """Skin weights (V, k) as (V, count); those of one bone add up."""
    dense = np.zeros((len(bones), count), np.float32)
    np.add.at(dense, (np.arange(len(dense))[:, None], bones), weights)
    return dense
