"""Chains of bones for what hangs loose, and the capsules that they must stay out of: VRM's spring bones."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep
from ..body.skeleton import strongest_bones
from .meshes import Mesh
from .rigs import Rig, dense_weights

_CLEARANCE = 0.005  # metres between a collider and any chain at rest
_SIDE_SEAM = 0.04  # metres to each side of a leg's joint, over which cloth passes from its front chain to its back one
_HAIR_CHAINS, _HAIR_LINKS = 8, 3  # round the head, and down each chain
_SHORTEST_CLOTH, _SHORTEST_HAIR = 0.2, 0.12  # metres below the joint that it hangs from; what ends higher stays still
_LEG_BONES = tuple(f"{bone}.{side}" for bone in ("upperleg01", "lowerleg01") for side in "LR")


@dataclass(frozen=True)
class Sway:
    """At a steady speed v in m/s, a chain trails by about drag x v / stiffness radians."""

    name: str
    parts: tuple[str, ...]
    obstacles: tuple[tuple[str, str, float], ...]  # the joints at the ends of each capsule, and its largest radius
    stiffness: float
    drag: float
    gravity: float
    radius: float  # metres, of a chain's joints


_LEGS = (
    *((f"upperleg01.{side}", f"lowerleg01.{side}", 0.09) for side in "LR"),
    *((f"lowerleg01.{side}", f"foot.{side}", 0.06) for side in "LR"),
)
_SHOULDERS = (
    *(("spine02", "neck01", 0.12), ("neck01", "head", 0.06)),
    *((f"clavicle.{side}", f"upperarm01.{side}", 0.06) for side in "LR"),
)
_CLOTH = Sway("skirt", ("skirt", "outer"), _LEGS, stiffness=3, drag=0.15, gravity=0.1, radius=0.02)
_HAIR = Sway("hair", ("hair",), _SHOULDERS, stiffness=1.5, drag=0.2, gravity=0.15, radius=0.01)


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


@dataclass(frozen=True, eq=False)
class _Chain:
    parent: int
    joints: Floats  # (links + 1, 3)
    weights: Floats  # (n, links) for the n vertices that hang loose
    taken: Floats  # (n, J) what those replace of the rig's own


def with_springs(rig: Rig, vertices: Floats, meshes: list[Mesh]) -> tuple[Rig, list[Spring]]:
    """The rig with chains weighted into each long skirt, coat and head of hair. The vertices stand in the T-pose."""
    springs = []
    for sway, find_chains in ((_CLOTH, _cloth_chains), (_HAIR, _hair_chains)):
        loose = np.unique([vertex for mesh in meshes if mesh.name in sway.parts for vertex in mesh.source]).astype(int)
        weights = dense_weights(rig.skin_bones[loose], rig.skin_weights[loose], len(rig.names))
        if chains := find_chains(rig, vertices[loose], weights):
            rig, places = _attached(rig, sway.name, chains, loose, weights)
            swinging = np.concatenate([chain.joints[1:] for chain in chains])
            springs.append(
                Spring(sway, places, [_capsule(rig, *each, swinging, sway.radius) for each in sway.obstacles])
            )
    return rig, springs


def _cloth_chains(rig: Rig, points: Floats, weights: Floats) -> list[_Chain]:
    """A link before and behind each thigh and calf, which takes over that bone's weights.

    The cloth then still goes where the legs go, and only sways about that. A long chain from the hips would let a
    stride through, and the legs under a skirt have no faces.
    """
    chains = []
    for bone, side in product(map(rig.place, _LEG_BONES), (1, -1)):
        share = smoothstep(-_SIDE_SEAM, _SIDE_SEAM, side * (points[:, 2] - rig.joints[bone, 2]))
        own, taken = weights[:, bone] * share, np.zeros_like(weights)
        taken[:, bone] = own
        if len(joints := _down(points, own, rig.joints[bone, 1], 1, _SHORTEST_CLOTH)):
            chains.append(_Chain(bone, joints, own[:, None], taken))
    return chains


def _hair_chains(rig: Rig, points: Floats, weights: Floats) -> list[_Chain]:
    head, chains = rig.place("head"), []
    x, y, z = (points - rig.joints[head]).T
    turn = np.arctan2(x, z) * _HAIR_CHAINS / (2 * np.pi) - 0.5
    for chain in range(_HAIR_CHAINS):
        near = np.maximum(1 - abs((turn - chain + _HAIR_CHAINS / 2) % _HAIR_CHAINS - _HAIR_CHAINS / 2), 0)
        if len(joints := _down(points, near, rig.joints[head, 1], _HAIR_LINKS, _SHORTEST_HAIR)):
            down = y / (joints[1, 1] - joints[0, 1])  # in links
            share = (near * smoothstep(0, 1, down))[:, None]
            links = np.maximum(1 - abs(np.clip(down - 0.5, 0, _HAIR_LINKS - 1)[:, None] - np.arange(_HAIR_LINKS)), 0)
            chains.append(_Chain(head, joints, share * links, share * weights))
    return chains


def _down(points: Floats, shares: Floats, top: float, links: int, shortest: float) -> Floats:
    """Joints through the points that have a share, from the height `top` to their end; none if that is too near."""
    length = top - points[shares > 0.3, 1].min(initial=top)
    heights = top - np.linspace(0, length, links + 1 if length >= shortest else 0)
    beside = shares * (
        np.exp(-np.square(3 * links * (points[:, 1] - heights[:, None]) / max(length, shortest))) + 1e-30
    )
    joints = beside @ points / beside.sum(axis=1, keepdims=True)
    joints[:, 1] = heights
    return joints


def _attached(rig: Rig, name: str, chains: list[_Chain], loose: Ints, weights: Floats) -> tuple[Rig, list[list[int]]]:
    names, parents, places = list(rig.names), rig.parents.tolist(), []
    for number, chain in enumerate(chains, start=1):
        places.append(list(range(len(names), len(names) + len(chain.joints))))
        names += [f"{name}{number}-{link + 1}" for link in range(len(chain.joints))]
        parents += [chain.parent, *places[-1][:-1]]
    kept = (weights - sum(chain.taken for chain in chains)).clip(0)
    added = [np.pad(chain.weights, ((0, 0), (0, 1))) for chain in chains]  # a chain's last joint only marks its end
    skin_bones, skin_weights, count = rig.skin_bones.copy(), rig.skin_weights.copy(), len(names) - len(rig.names)
    skin_bones[loose], skin_weights[loose] = strongest_bones(np.hstack([kept, *added]))
    return replace(
        rig,
        bones=np.append(rig.bones, np.full(count, -1)),
        names=names,
        parents=np.array(parents),
        joints=np.vstack([rig.joints, *(chain.joints for chain in chains)]),
        frames=np.concatenate([rig.frames, np.tile(np.eye(3), (count, 1, 1))]),
        skin_bones=skin_bones,
        skin_weights=skin_weights,
    ), places


def _capsule(rig: Rig, start: str, end: str, largest: float, swinging: Floats, margin: float) -> Capsule:
    """Clear of the chains at rest, which it would otherwise hold out."""
    first, second = rig.place(start), rig.place(end)
    origin, line = rig.joints[first], rig.joints[second] - rig.joints[first]
    along = np.clip((swinging - origin) @ line / (line @ line), 0, 1)
    room = np.linalg.norm(swinging - origin - np.outer(along, line), axis=1).min() - margin - _CLEARANCE
    return Capsule(first, second, float(np.clip(room, 0, largest)))
