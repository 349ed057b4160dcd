"""Chains of bones for what hangs loose, and the capsules that they must stay out of: VRM's spring bones."""

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep
from ..body.skeleton import strongest_bones
from .meshes import Mesh
from .rigs import Rig, dense_weights

_CHAINS, _LINKS = 8, 3  # round the body, and down each chain
_CLEARANCE = 0.005  # metres between a collider and any chain at rest
_THICKEST = {"upperleg01": 0.09, "lowerleg01": 0.06, "spine02": 0.12, "neck01": 0.06, "clavicle": 0.06}  # radii, metres


@dataclass(frozen=True)
class Sway:
    name: str
    parts: tuple[str, ...]
    carriers: tuple[str, str]  # the bones that its left and right halves hang from
    shortest: float  # metres below their joints; what ends higher does not swing
    obstacles: tuple[tuple[str, str], ...]  # the joints at the ends of each capsule
    stiffness: float
    gravity: float
    drag: float
    radius: float  # metres, of a chain's joints


# Cloth hangs from the thighs and not from the hips, or a stride would pass between two chains.
_LEGS = tuple(
    (f"{a}.{side}", f"{b}.{side}") for side in "LR" for a, b in (("upperleg01", "lowerleg01"), ("lowerleg01", "foot"))
)
_SHOULDERS = (("spine02", "neck01"), ("neck01", "head"), ("clavicle.L", "upperarm01.L"), ("clavicle.R", "upperarm01.R"))
SWAYS = (
    Sway("skirt", ("skirt", "outer"), ("upperleg01.L", "upperleg01.R"), 0.25, _LEGS, 1.2, 0.1, 0.5, 0.02),
    Sway("hair", ("hair",), ("head", "head"), 0.1, _SHOULDERS, 0.8, 0.1, 0.5, 0.01),
)


@dataclass(frozen=True)
class Capsule:
    start: int  # places in the rig; it moves with the first
    end: int
    radius: float  # metres


@dataclass(frozen=True)
class Spring:
    sway: Sway
    chains: list[list[int]]  # places in the rig, from the top down
    capsules: list[Capsule]


def with_springs(rig: Rig, vertices: Floats, meshes: list[Mesh]) -> tuple[Rig, list[Spring]]:
    """The rig with chains weighted into each long skirt, coat and head of hair. The vertices stand in the T-pose."""
    springs = []
    for sway in SWAYS:
        loose = [mesh.source for mesh in meshes if mesh.name in sway.parts]
        first = len(rig.names)
        rig = _with_chains(rig, sway, vertices, np.unique(np.concatenate(loose))) if loose else rig
        if len(rig.names) > first:
            chains = np.arange(first, len(rig.names)).reshape(-1, _LINKS + 1)
            swinging = rig.joints[chains[:, 1:].ravel()]
            capsules = [_capsule(rig, *ends, swinging, sway.radius) for ends in sway.obstacles]
            springs.append(Spring(sway, chains.tolist(), capsules))
    return rig, springs


def _with_chains(rig: Rig, sway: Sway, vertices: Floats, loose: Ints) -> Rig:
    carriers = [rig.place(bone) for bone in sway.carriers]
    top = rig.joints[carriers].mean(axis=0)
    loose = loose[vertices[loose, 1] < top[1]]
    x, y, z = (vertices[loose] - top).T
    # From the front, round the left side. No chain lies on the middle line, where it would belong to neither side.
    turn = np.arctan2(x, z) * _CHAINS / (2 * np.pi) - 0.5
    nearness = np.maximum(1 - abs((turn[:, None] - np.arange(_CHAINS) + _CHAINS / 2) % _CHAINS - _CHAINS / 2), 0)
    weights = dense_weights(rig.skin_bones[loose], rig.skin_weights[loose], len(rig.names))
    kept, added, names, parents, joints = np.ones(len(loose)), [], list(rig.names), rig.parents.tolist(), [*rig.joints]
    for chain, near in enumerate(nearness.T):
        length = -y[near > 0.5].min(initial=0)
        if length < sway.shortest:
            continue
        down = np.minimum(-y / length, 1) * _LINKS
        share = near * smoothstep(0, 1, down)
        kept -= share
        for link in range(_LINKS + 1):
            beside = near * np.exp(-np.square(3 * (down - link))) + 1e-30
            across, forward = np.average([x, z], axis=1, weights=beside)
            parents.append(len(names) - 1 if link else carriers[chain >= _CHAINS / 2])
            names.append(f"{sway.name}{chain + 1}-{link + 1}")
            joints.append(top + np.array([across, -length * link / _LINKS, forward]))
            added.append(share * np.maximum(1 - abs(np.clip(down - 0.5, 0, _LINKS - 1) - link), 0))
    if not added:
        return rig
    skin_bones, skin_weights = rig.skin_bones.copy(), rig.skin_weights.copy()
    skin_bones[loose], skin_weights[loose] = strongest_bones(np.column_stack([weights * kept.clip(0)[:, None], *added]))
    return replace(
        rig,
        bones=np.append(rig.bones, np.full(len(added), -1)),
        names=names,
        parents=np.array(parents),
        joints=np.array(joints),
        frames=np.concatenate([rig.frames, np.tile(np.eye(3), (len(added), 1, 1))]),
        skin_bones=skin_bones,
        skin_weights=skin_weights,
    )


def _capsule(rig: Rig, start: str, end: str, swinging: Floats, margin: float) -> Capsule:
    """About as thick as the limb, but clear of the chains at rest, which it would otherwise hold out."""
    first, second = rig.place(start), rig.place(end)
    origin, line = rig.joints[first], rig.joints[second] - rig.joints[first]
    along = np.clip((swinging - origin) @ line / (line @ line), 0, 1)
    room = np.linalg.norm(swinging - origin - np.outer(along, line), axis=1).min() - margin - _CLEARANCE
    return Capsule(first, second, float(np.clip(room, 0, _THICKEST[start.partition(".")[0]])))
