"""Skirts, dresses and coat tails, draped by position-based dynamics: they fall, fold and rest on legs and floor."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints, compiled
from ..body.anatomy import LEGS
from ..body.limbs import LEG
from ..body.model import load_body
from ..outfit.skirt import LEVELS, SEGMENTS, Skirt

_HELD_LEVEL = 0.17  # above this the cloth sits on the hips
_STEPS, _PASSES = 26, 2
_FALL, _DAMPING = 0.004, 0.8  # metres a step a step; the share of its speed that cloth keeps
_CLEARANCE = 0.014  # metres
_SECTIONS = 3  # capsules along a thigh or a calf


def drape(skirt: Skirt, rest: Floats, posed: Floats, joints: Floats, pelvis: Floats, wind: Floats) -> Floats:
    """The skirt's vertices on a body whose vertices are `rest` and `posed`, and whose posed joints are `joints`."""
    cut, cloth = skirt.vertices(rest, np.eye(3)), skirt.vertices(posed, pelvis).astype(np.float64)
    links, stiffness = _links()
    lengths = np.linalg.norm(cut[links[:, 0]] - cut[links[:, 1]], axis=1)
    free = np.repeat(skirt.levels() > min(_HELD_LEVEL, skirt.hem / 2), SEGMENTS).astype(np.float64)
    pull = _FALL * (wind + np.array([0, -1.0, 0]))
    _settle(cloth, free, links, lengths, stiffness, _leg_capsules(posed, joints), float(posed[:, 1].min()), pull)
    return cloth.astype(np.float32)


def _leg_capsules(posed: Floats, joints: Floats) -> Floats:
    """Rows of a start, an end and a radius."""
    capsules = []
    for (start, end), share, ring in _sections():
        first, second = (joints[start] + (joints[end] - joints[start]) * s for s in (share, share + 1 / _SECTIONS))
        axis, points = (second - first) / np.linalg.norm(second - first), posed[ring] - first
        across = points - np.outer(points @ axis, axis)
        middle = (across.min(axis=0) + across.max(axis=0)) / 2
        radius = np.linalg.norm(across - middle, axis=1).max() + _CLEARANCE
        capsules.append([*(first + middle), *(second + middle), radius])
    return np.array(capsules)


@cache
def _sections() -> list[tuple[tuple[int, int], float, Ints]]:
    """For each capsule: its bone's two joints, where along the bone it starts, and the vertices round it."""
    body = load_body()
    sections: list[tuple[tuple[int, int], float, Ints]] = []
    for side, sign in (("L", 1), ("R", -1)):
        leg = np.isin(body.vertex_part, LEGS) & (sign * body.mean_vertices[:, 0] > 0)
        for upper, lower in (LEG[:2], LEG[1:]):
            names = f"{upper}.{side}", f"{lower}.{side}"
            start, end = map(body.mean_joint, names)
            along = (body.mean_vertices - start) @ (end - start) / ((end - start) @ (end - start))
            for share in np.arange(_SECTIONS) / _SECTIONS:
                ring = np.flatnonzero(leg & (along > share) & (along < share + 1 / _SECTIONS))
                sections.append(((body.bone(names[0]), body.bone(names[1])), float(share), ring))
    return sections


@cache
def _links() -> tuple[Ints, Floats]:
    """Pairs of vertices from the waist down, and how firmly each keeps its length: threads, shear, bending."""
    number, pairs, stiffness = np.arange(LEVELS * SEGMENTS).reshape(LEVELS, SEGMENTS), [], []
    for down, across, firmness in ((1, 0, 1), (0, 1, 0.9), (1, 1, 0.15), (1, -1, 0.15), (2, 0, 0.3), (0, 2, 0.12)):
        ends = number[: LEVELS - down].ravel(), np.roll(number, -across, axis=1)[down:].ravel()
        pairs.append(np.column_stack(ends))
        stiffness.append(np.full(len(ends[0]), firmness, float))
    order = np.argsort(np.concatenate(pairs)[:, 0] // SEGMENTS, kind="stable")
    return np.concatenate(pairs)[order], np.concatenate(stiffness)[order]


@compiled
def _settle(
    cloth: Floats, free: Floats, links: Ints, lengths: Floats, stiffness: Floats, capsules: Floats, floor: float,
    pull: Floats,
) -> None:  # fmt: skip
    before, offset = cloth.copy(), np.zeros(3)
    for _ in range(_STEPS):
        for v in range(len(cloth)):
            for k in range(3):
                speed, before[v, k] = cloth[v, k] - before[v, k], cloth[v, k]
                cloth[v, k] += free[v] * (_DAMPING * speed + pull[k])
        for _ in range(_PASSES):
            for link in range(len(links)):
                a, b = links[link, 0], links[link, 1]
                # The upper end gives way less, which carries the cloth's weight to the waist in few passes.
                give = free[a] * (1.0 if a // SEGMENTS == b // SEGMENTS else 0.25)
                if give + free[b] == 0:
                    continue
                length = 1e-9
                for k in range(3):
                    offset[k] = cloth[b, k] - cloth[a, k]
                    length += offset[k] ** 2
                excess = stiffness[link] * (1 - lengths[link] / np.sqrt(length)) / (give + free[b])
                for k in range(3):
                    cloth[a, k] += give * excess * offset[k]
                    cloth[b, k] -= free[b] * excess * offset[k]
            for v in range(len(cloth)):
                for c in range(len(capsules) if free[v] else 0):
                    along, squared, distance = 0.0, 0.0, 1e-9
                    for k in range(3):
                        along += (cloth[v, k] - capsules[c, k]) * (capsules[c, 3 + k] - capsules[c, k])
                        squared += (capsules[c, 3 + k] - capsules[c, k]) ** 2
                    along = min(max(along / squared, 0), 1)
                    for k in range(3):
                        offset[k] = cloth[v, k] - capsules[c, k] - along * (capsules[c, 3 + k] - capsules[c, k])
                        distance += offset[k] ** 2
                    if distance < capsules[c, 6] ** 2:
                        for k in range(3):
                            cloth[v, k] += offset[k] * (capsules[c, 6] / np.sqrt(distance) - 1)
                            before[v, k] += 0.5 * (cloth[v, k] - before[v, k])  # friction
                cloth[v, 1] = max(cloth[v, 1], floor)
