"""The poses of all the views at once, so that one dressed figure lies on every photo.

A photo shows little of how far each limb is from the camera, and a photo from the side shows just that. So each limb is
tied to a pose that the views have in common, the more tightly the stiller it seems to have been held.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import linalg
from scipy.spatial.transform import Rotation

from ..avatar.figure import Figure
from ..base.arrays import Floats, Ints, unit
from ..body import anatomy, skeleton
from ..body.model import load_body
from .drawn import Drawn, Gaps
from .stereo import Overlap

_OWN = 3 + 3 * len(anatomy.POSED_BONES)  # unknowns of a view: its position, the root's turn, and each other bone's
_EDGE_ERROR = 0.024  # metres; wide, because neighbouring points of an outline err together
_FLOW_ERROR = 0.02  # likewise, of detail that two views show
_DEPTH_ERROR = 0.25  # metres, of a keypoint as the body's fit left it
_PLACED = 12  # the weight of a keypoint that the user placed, against one that the network did
_TURN_ERROR = 0.25  # radians, of each bone as the body's fit left it
_STILLEST = 0.01  # radians by which a bone that is held still may yet move
_FIRST_DOUBT = 0.1  # of the differences between the views' first poses, the share that is taken for real movement
_SWINGING = 0.85  # of its weight, that the outline of a skirt loses
_REWEIGHTINGS = 3


class Registration:
    def __init__(self, views: Sequence[Drawn]) -> None:
        """The views as their bodies were fitted, from which they do not stray far."""
        self._first = [_turns(view.figure) for view in views]
        self._anchors = [_keypoints(view) for view in views]
        self._moved: Floats | None = None  # (views, bones but the root) radians from the common pose

    def steps(
        self, views: Sequence[Drawn], gaps: Sequence[Gaps], overlaps: Sequence[Overlap], tolerance: float
    ) -> Floats:
        """(views, unknowns): one step of Gauss-Newton. Gaps beyond `tolerance` metres count for less."""
        size, shared = len(views) * _OWN, _OWN - 6
        system = np.zeros((size + shared,) * 2)
        wanted = np.zeros(len(system))
        for number, (view, found) in enumerate(zip(views, gaps, strict=True)):
            block = slice(number * _OWN, (number + 1) * _OWN)
            rows = np.vstack([_edge_rows(view, found, tolerance), self._anchor_rows(number, view)])
            system[block, block], wanted[block] = rows[:, :-1].T @ rows[:, :-1], rows[:, :-1].T @ rows[:, -1]
        for overlap in overlaps:
            weights = np.sqrt(overlap.weights / (1 + (overlap.metres / tolerance) ** 2)) / _FLOW_ERROR
            rows = np.column_stack([overlap.slopes(views), overlap.metres]) * weights[:, None]
            both = np.concatenate([number * _OWN + np.arange(_OWN) for number in overlap.views])
            system[np.ix_(both, both)] += rows[:, :-1].T @ rows[:, :-1]
            wanted[both] += rows[:, :-1].T @ rows[:, -1]

        turns = np.array([_turns(view.figure)[1:] for view in views])
        common = Rotation.from_matrix(turns, assume_valid=True).mean(axis=0).as_matrix()
        apart = skeleton.rotation_vectors(turns @ common.mT).reshape(len(views), -1)
        if self._moved is None:
            self._moved = _FIRST_DOUBT * _by_limb(apart)
        own = (np.arange(len(views))[:, None] * _OWN + 6 + np.arange(shared)).ravel()
        theirs = np.tile(size + np.arange(shared), len(views))
        for _ in range(_REWEIGHTINGS):
            ties = (1 / (_STILLEST**2 + self._moved**2)).repeat(3)
            tied, pulled = system.copy(), wanted.copy()
            for row, column, sign in ((own, own, 1), (theirs, theirs, 1), (own, theirs, -1), (theirs, own, -1)):
                np.add.at(tied, (row, column), sign * ties)
            np.add.at(pulled, np.r_[own, theirs], np.r_[-ties * apart.ravel(), ties * apart.ravel()])
            steps = linalg.cho_solve(linalg.cho_factor(tied, overwrite_a=True, check_finite=False), pulled)
            self._moved = _by_limb(apart + (steps[own] - steps[theirs]).reshape(apart.shape))
        return steps[:size].reshape(len(views), _OWN)

    def _anchor_rows(self, number: int, view: Drawn) -> Floats:
        body, found, points = load_body(), view.observation.keypoints, _keypoints(view)
        used = np.flatnonzero(body.keypoint_weights.any(axis=0))
        shares, rays = body.keypoint_weights[:, used] @ view.shares(used), view.rays(points)
        right = unit(np.cross(rays, view.camera.rotation[1]))
        metres = found.error * view.camera.project(points)[:, 2] / view.observation.camera.focal
        sure = np.where(found.corrected, _PLACED, np.maximum(found.confidence, 0.1)) / metres
        missed, rows = self._anchors[number] - points, []
        for directions, weights in ((right, sure), (np.cross(right, rays), sure), (rays, 0 * sure + 1 / _DEPTH_ERROR)):
            slopes = view.slopes(points, shares, directions)
            rows.append(np.column_stack([slopes, (missed * directions).sum(axis=1)]) * weights[:, None])
        turned = skeleton.rotation_vectors(self._first[number] @ _turns(view.figure).mT).ravel()
        return np.vstack([*rows, np.column_stack([np.eye(_OWN)[3:], turned]) / _TURN_ERROR])


def moved(figure: Figure, step: Floats) -> Figure:
    pose = figure.pose.copy()
    turns = skeleton.matrices(step[3:].reshape(-1, 3)) @ _turns(figure)
    pose[load_body().posed_bones] = skeleton.rotation_vectors(turns)
    return replace(figure, pose=pose, position=figure.position + step[:3])


def gaps_after(view: Drawn, gaps: Gaps, step: Floats) -> Gaps:
    return replace(
        gaps, metres=gaps.metres - view.slopes(gaps.points, view.shares(gaps.vertices), gaps.directions) @ step
    )


def _edge_rows(view: Drawn, gaps: Gaps, tolerance: float) -> Floats:
    """Cloth that hangs round both legs swings, and says little of them."""
    layer, source = (each[gaps.vertices] for each in view.sources)
    weights = gaps.weights / (1 + (gaps.metres / tolerance) ** 2)
    for part in view.figure.parts:
        own = layer == list(view.layers).index(part.name)
        weights[own] *= 1 - _SWINGING * part.pattern.hanging[source[own]]
    slopes = view.slopes(gaps.points, view.shares(gaps.vertices), gaps.directions)
    return np.column_stack([slopes, gaps.metres]) * (np.sqrt(weights) / _EDGE_ERROR)[:, None]


def _turns(figure: Figure) -> Floats:
    return skeleton.matrices(figure.pose[load_body().posed_bones])


def _keypoints(view: Drawn) -> Floats:
    bare = skeleton.skin(view.figure.rest[0], *skeleton.four_bone_skin(), view.surface.transforms)
    return load_body().keypoint_weights @ bare


def _by_limb(apart: Floats) -> Floats:
    """For each bone, the root mean square of these turns (views, 3 * bones) over its limb."""
    together = _limbs()[:, None] == _limbs()
    return np.sqrt(np.square(apart).reshape(len(apart), -1, 3).mean(axis=2) @ (together / together.sum(axis=0)))


@cache
def _limbs() -> Ints:
    """Of each posed bone but the root: the spine, the neck with the head, each arm and each leg have a number."""
    parents = skeleton.posed_parents()
    limbs = np.arange(len(parents))
    for bone in range(1, len(parents)):
        if (parents == parents[bone]).sum() == 1:
            limbs[bone] = limbs[parents[bone]]
    return limbs[1:]
