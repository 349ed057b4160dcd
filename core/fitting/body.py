"""One shape, and each photo's pose and camera, by Gauss-Newton from the networks' first guesses.

The keypoints and the dense pose give the pose and the lengths. The outline, less the clothes' ease, gives the girths.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..avatar.figure import Figure
from ..avatar.known import NOTHING, Known
from ..avatar.observation import Detection, Observation
from ..base.arrays import Floats, unit
from ..body import anatomy, physique, skeleton
from ..body.model import load_body
from ..render.camera import Camera
from .articulation import Articulation
from .correspondences import correspondences
from .girths import EasePrior, RimFinder
from .lens import LensPrior
from .priors import PosePrior
from .shape_prior import ShapePrior, pooled_traits

_STEPS, _OUTLINE_FROM = 8, 2
_PLACEMENT, _BONES = 4, len(anatomy.POSED_BONES)
_OWN = _PLACEMENT + 3 * _BONES + 3  # unknowns of one view: its placement, and the turns of each bone and of the world
_TURN_DAMPING, _LARGEST_MOVE = 9.0, 0.3


def fit_bodies(
    detections: Sequence[Detection], known: Known = NOTHING, steps: int = _STEPS
) -> list[tuple[Figure, Camera]]:
    """For each photo of one person: the bare figure, upright and facing +Z, and the camera that sees it so.

    The figures share one shape, which does not depend on the photos' order.
    """
    found = [each.keypoints for each in detections]
    prior, ease = ShapePrior.of(found, known), EasePrior.of(pooled_traits(found))
    views, shapes = [_View(each, prior, ease) for each in detections], len(prior.directions)
    shared = np.zeros(shapes + ease.size)
    for step in range(steps):
        rows = np.insert(prior.residuals(shared[:shapes]), [shapes] * ease.size, 0, axis=1)
        system = rows[:, :-1].T @ rows
        system[shapes:, shapes:] += np.column_stack([np.eye(ease.size), shared[shapes:]])
        solved = []
        for view in views:
            # Each view's own unknowns are eliminated (the Schur complement), so the cost is linear in the views.
            own = view.equations(shared[:shapes], shared[shapes:], step)
            solved.append(np.linalg.solve(own[:_OWN, :_OWN], own[:_OWN, _OWN:]))
            # The networks err alike in all views of one person, so many views say less than their number.
            system += (own[_OWN:-1, _OWN:] - own[_OWN:-1, :_OWN] @ solved[-1]) * min(1, (2 / len(views)) ** 0.5)
        update = -np.linalg.solve(system[:, :-1], system[:, -1])
        shared += update
        for view, own in zip(views, solved, strict=True):
            view.move(-own @ np.append(update, 1))
    shape = prior.shape(shared[:shapes])
    return [_stood_up(shape, view.rotations[:-1], view.up, view.camera) for view in views]


def at_known_height(
    figure: Figure, observations: tuple[Observation, ...], known: Known
) -> tuple[Figure, tuple[Observation, ...]]:
    """Fitting the head moves the crown a little. The whole scene is scaled, so the figure stays over its photos."""
    if not known.height:
        return figure, observations
    ratio, bare = known.height / 100 / figure.height, physique.height_of(load_body().rest(figure.shape)[0])
    shape = physique.with_height(figure.shape, bare + known.height / 100 - figure.height)
    moved = (
        replace(
            each,
            camera=replace(each.camera, translation=ratio * each.camera.translation),
            stance=each.stance and (each.stance[0], ratio * each.stance[1]),
        )
        for each in observations
    )
    return replace(figure, shape=shape, position=ratio * figure.position), tuple(moved)


class _View:
    """One photo's pose and camera."""

    def __init__(self, found: Detection, shape: ShapePrior, ease: EasePrior) -> None:
        self._prior, self._targets = PosePrior.of(found.keypoints), correspondences(found.keypoints, found.dense_pose)
        self._lens, self._shape, self._ease = LensPrior.of(found, self._prior.guess, shape.height), shape, ease
        self._articulation = Articulation(shape.body, self._targets.mix, self._targets.stand_off)
        self._rims = RimFinder(found.dense_pose, found.photo, shape.body)
        self._placement = self._lens.start
        self.rotations = np.concatenate([self._prior.guess, np.eye(3)[None]])

    @property
    def camera(self) -> Camera:
        return self._lens.camera(self._placement)

    @property
    def up(self) -> Floats:
        return self.rotations[-1] @ self._prior.up

    def equations(self, change: Floats, looseness: Floats, step: int) -> Floats:
        """JᵀJ, where J's columns are the view's own unknowns, the shape, the ease, and lastly the residuals."""
        # The first steps forgive large errors, which later ones treat as outliers.
        rows = [self._correspondence_rows(change, max(12 * 0.55**step, 2))]
        if step >= _OUTLINE_FROM:
            rows.append(self._outline_rows(change, looseness))
        jacobian = np.vstack(rows, dtype=np.float64)
        system = jacobian.T @ jacobian

        lens, turns = np.arange(2, _PLACEMENT), slice(_PLACEMENT, _OWN)
        system[lens, lens] += self._lens.spread**-2
        system[lens, -1] += (self._placement[lens] - self._lens.expected) / self._lens.spread**2
        for values, slope in (self._prior.residuals(self.rotations), self._targets.slants.residuals(self.rotations)):
            system[turns, turns] += slope.T @ slope
            system[turns, -1] += slope.T @ values
        system[:_OWN, :_OWN] += _TURN_DAMPING * np.eye(_OWN)
        return system

    def move(self, update: Floats) -> None:
        self._placement = LensPrior.not_too_near(
            self._placement + update[:_PLACEMENT].clip(-_LARGEST_MOVE, _LARGEST_MOVE)
        )
        self.rotations = skeleton.matrices(update[_PLACEMENT:].reshape(-1, 3)) @ self.rotations

    def _correspondence_rows(self, change: Floats, tolerance: float) -> Floats:
        points, slopes = self._articulation(self.rotations[:-1], change)
        slopes[..., 3 * _BONES :][..., self._shape.girths] = 0  # these points are on the clothes, however loose
        pixels, by_point, by_placement = self._lens.project(self._placement, points)
        errors, weights = self._targets.residuals(pixels, -points[:, 2], tolerance)
        by_body = np.concatenate([by_point.astype(np.float32) @ slopes, -slopes[:, 2:]], axis=1)
        by_placement = np.pad(by_placement, ((0, 0), (0, 1), (0, 0)))  # depths are relative to the body's own
        return self._rows(
            by_placement.reshape(-1, _PLACEMENT), by_body.reshape(errors.size, -1), 0, errors.ravel(), weights.ravel()
        )

    def _outline_rows(self, change: Floats, looseness: Floats) -> Floats:
        rim = self._rims.rim(self.rotations[:-1], change, self.camera)
        points, slopes = Articulation(self._shape.body, rim.mix)(self.rotations[:-1], change)
        _, by_point, by_placement = self._lens.project(self._placement, points)
        errors, weights, by_ease = self._ease.residuals(rim, looseness)
        outward = rim.outward[:, None]
        return self._rows((outward @ by_placement)[:, 0], (outward @ by_point @ slopes)[:, 0], by_ease, errors, weights)

    def _rows(
        self, by_placement: Floats, by_body: Floats, by_ease: Floats | float, errors: Floats, weights: Floats
    ) -> Floats:
        shapes = _OWN + len(self._shape.directions)
        rows = np.zeros((len(errors), shapes + self._ease.size + 1), np.float32)
        rows[:, :_PLACEMENT], rows[:, _PLACEMENT : _OWN - 3] = by_placement, by_body[:, : 3 * _BONES]
        rows[:, _OWN:shapes], rows[:, shapes:-1], rows[:, -1] = by_body[:, 3 * _BONES :], by_ease, errors
        return rows * weights.astype(np.float32)[:, None]


def _stood_up(shape: Floats, rotations: Floats, up: Floats, root_camera: Camera) -> tuple[Figure, Camera]:
    """Move from the camera's frame, where `root_camera` sees the root at the origin, to the world's."""
    body = load_body()
    across = rotations[[0, anatomy.POSED_BONES.index("spine01")], :, 0].sum(axis=0)
    front = unit(np.cross(across, up))
    to_camera = np.column_stack([np.cross(up, front), up, front])
    pose = skeleton.pose_from_world(to_camera.T @ rotations)
    vertices, joints = body.rest(shape)
    posed = skeleton.skin(vertices, body.skin_bones, body.skin_weights, skeleton.bone_transforms(joints, pose))
    position = np.array([0, -posed[:, 1].min(), 0])
    translation = root_camera.translation - root_camera.rotation @ to_camera @ (joints[0] + position)
    camera = Camera(
        root_camera.rotation @ to_camera, translation, root_camera.focal, root_camera.centre, root_camera.size
    )
    return Figure(shape, pose, position, np.zeros_like(vertices), None), camera
