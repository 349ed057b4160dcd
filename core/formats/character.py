"""An avatar as engines take it, whatever the format: meshes, maps, a skeleton, morph targets, a clip and a camera."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..avatar.document import Avatar
from ..avatar.figure import Figure
from ..avatar.surface import PoseName, Surface, surface_of
from ..base.arrays import Floats
from ..base.errors import ManikinError
from ..body import anatomy, skeleton
from ..body.decimation import decimate
from ..body.expressions import Morph
from ..body.fingers import with_fingers
from ..body.limbs import SIDES
from ..body.model import load_body
from ..body.presets import preset_pose
from ..render.camera import Camera
from .materials import Maps
from .meshes import Mesh, meshes_of
from .morphs import face_morphs, measure_morphs
from .rigs import Keyframes, Rig

FEWEST_TRIANGLES = 8000
CLIPPING = (0.05, 1000.0)  # the nearest and farthest metres that an exported camera draws
# Decimation keeps the shape that the surface has in each of these expressions, and with its limbs bent.
_KEPT_EXPRESSIONS = (("eyeBlinkLeft", "eyeBlinkRight", "jawOpen"), ("mouthSmileLeft", "mouthSmileRight", "browInnerUp"))
_FIST = 1.0  # radians a joint
_IMPORTANCE = {"head": 6, "face": 25, "eyes": 400}  # how many times an error counts there


@dataclass(frozen=True, eq=False)
class Character:
    """The pose and the sliders are baked in: they are the bind pose. Each piece is made when a format asks for it."""

    avatar: Avatar
    figure: Figure
    pose: PoseName
    rig_name: str = "full"
    triangles: int | None = None  # at most

    @cached_property
    def surface(self) -> Surface:
        surface = surface_of(self.figure, self.pose)
        known = surface.normals.any(axis=1, keepdims=True)  # a collapsed face gives none, and formats demand one
        return replace(surface, normals=np.where(known, surface.normals, np.array([0, 1, 0], np.float32)))

    @cached_property
    def meshes(self) -> list[Mesh]:
        if not (self.triangles and self.decimated):
            return meshes_of(self.surface)
        kept = decimate(self._states(), *self.surface.split_at_seams, self._importance(), self.triangles)
        if len(kept[0]) > self.triangles:
            raise ManikinError(f"This avatar's seams and edges need {len(kept[0]):,} triangles. Ask for that many.")
        return meshes_of(self.surface, kept)

    @property
    def decimated(self) -> bool:
        return self.triangles is not None and self.triangles < len(self.surface.faces)

    @cached_property
    def maps(self) -> Maps:
        return Maps.of(self.avatar, self.surface)

    @cached_property
    def rig(self) -> Rig:
        return Rig.of(self.rig_name, self.figure, self.surface)

    @cached_property
    def measures(self) -> dict[str, Morph]:
        return measure_morphs(self.figure, self.pose, self.surface)

    @cached_property
    def expressions(self) -> dict[str, Morph]:
        return face_morphs(self.figure, self.surface)

    @property
    def keyframes(self) -> Keyframes | None:
        clip = self.avatar.edits.clip
        return Keyframes.of(clip, self.figure, self.surface, self.rig) if clip else None

    @property
    def camera(self) -> Camera | None:
        return self.avatar.observations[0].camera if self.pose == "photo" else None

    def _importance(self) -> Floats:
        body, importance = load_body(), np.ones(len(self.surface.vertices))
        importance[np.flatnonzero(np.isin(body.vertex_part, anatomy.HEAD))] = _IMPORTANCE["head"]
        for morph in self.expressions.values():
            importance[morph.positions.vertices] = _IMPORTANCE["face"]
        for name in ("eyeLookInLeft", "eyeLookInRight"):  # the eyeballs and the lids on them
            importance[self.expressions[name].positions.vertices] = _IMPORTANCE["eyes"]
        return importance

    def _states(self) -> Floats:
        """The vertices (states, V, 3) as they stand, bent, and the steps of the kept expressions."""
        surface, bent = self.surface, preset_pose("sitting")
        for side, sign in SIDES:
            bent = with_fingers(bent, side, sign, _FIST)
        rest = self.figure.shod[1]
        to_bent = skeleton.bone_transforms(rest, bent)
        turns, joints = to_bent[..., :3] @ surface.transforms[..., :3].mT, skeleton.posed_joints(rest, to_bent)
        transforms = np.dstack([turns, joints - np.einsum("bij,bj->bi", turns, surface.joints)])
        steps = [[self.expressions[name].positions for name in names] for names in _KEPT_EXPRESSIONS]
        faces = [np.sum([each.dense(len(surface.vertices)) for each in group], axis=0) for group in steps]
        return np.array(
            [
                surface.vertices,
                skeleton.skin(surface.vertices, surface.skin_bones, surface.skin_weights, transforms),
                *faces,
            ]
        )
