"""Heads and hands are fitted to landmarks that are made from known figures."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from manikin.core.avatar.figure import Figure
from manikin.core.avatar.landmarks import Landmarks
from manikin.core.avatar.surface import surface_of
from manikin.core.body import grips, skeleton
from manikin.core.body.anatomy import KEYPOINTS, Garment
from manikin.core.body.head import IDENTITY_COMPONENTS, expression_names, expression_of, load_head
from manikin.core.body.landmarks import face_landmark_weights, fingertips, hand_landmarks
from manikin.core.body.model import load_body
from manikin.core.fitting.hands import fit_hands
from manikin.core.fitting.head import fit_heads
from manikin.core.render.close_up import FRAMINGS, CloseUp
from manikin.core.render.orbit import Orbit

BODY = load_body()
PLAIN = Figure(BODY.average_shape, skeleton.rest_pose(), np.zeros(3), np.zeros_like(BODY.mean_vertices), None)
PERSON = replace(PLAIN, head=np.random.default_rng(3).normal(0, 0.9, IDENTITY_COMPONENTS))
SCALE = 1000  # pixels a metre, so that a pixel is a millimetre


def camera_at(yaw):
    return Orbit((0, 1.3, 0.1), yaw, span=2).camera((2 * SCALE, 2 * SCALE))


def face_points(figure, pose="photo"):
    return face_landmark_weights() @ surface_of(figure, pose).vertices


def hand_points(figure, side):
    surface = surface_of(figure)
    return hand_landmarks(surface.vertices[fingertips(side)], surface.joints, side)


def seen(name, points, camera, error=(1, 1e4), corrected=()):
    """Keypoints that hold one close-up."""
    points = camera.project(points).astype(float)
    points[:, 2] = SCALE * (points[:, 2] - points[:, 2].mean())
    frame = CloseUp.of(points[:, :2].mean(axis=0), np.array([0, -1]), SCALE * FRAMINGS[name.split("_")[-1]].metres)
    found = Landmarks(frame, points, 1.0 * np.tile(error, (len(points), 1)), np.zeros((2, 2, len(Garment)), np.uint8))
    placed = np.isin(KEYPOINTS, corrected)
    return SimpleNamespace(close_ups={name: found}, points=np.zeros((len(KEYPOINTS), 2)), corrected=placed)


def turned(figure, bone, **degrees):
    pose = figure.pose.copy()
    pose[BODY.bone(bone)] = skeleton.rotation_vectors(skeleton.turn(**degrees))
    return replace(figure, pose=pose)


def millimetres(first, second):
    return 1000 * np.linalg.norm((first - first.mean(axis=0)) - (second - second.mean(axis=0)), axis=1).mean()


def test_a_turned_smiling_head_lands_on_its_landmarks_and_rests_neutral():
    grin = expression_of({"mouthSmile": 0.8, "jawOpen": 0.2, "mouthUpperUp": 0.5})
    truth, camera = turned(replace(PERSON, expression=grin), "head", x=8, y=15, z=-5), camera_at(0)
    truth = replace(truth, position=np.array([0.01, -0.008, 0]))
    (fitted,) = fit_heads([(PLAIN, camera, seen("face", face_points(truth), camera, (1, 3)))])

    missed = camera.project(face_points(fitted)) - camera.project(face_points(truth))
    assert np.linalg.norm(missed[:, :2], axis=1).mean() < 0.6
    weights = dict(zip(expression_names(), fitted.expression, strict=True))
    assert weights["mouthSmileLeft"] == pytest.approx(0.8, abs=0.25)
    assert weights["jawOpen"] == pytest.approx(0.2, abs=0.1)
    at_rest = [millimetres(face_points(each, "rest"), face_points(truth, "rest")) for each in (fitted, PLAIN)]
    assert at_rest[0] < 0.5 * at_rest[1]


def test_a_profile_refines_the_shape_and_a_view_from_behind_shares_it():
    front, side = ((PLAIN, camera, seen("face", face_points(PERSON), camera)) for camera in map(camera_at, (0, 85)))
    behind = PLAIN, camera_at(180), SimpleNamespace(close_ups={})
    alone, together = fit_heads([front]), fit_heads([behind, side, front])

    errors = [
        millimetres(face_points(replace(PLAIN, head=each[0].head)), face_points(PERSON)) for each in (alone, together)
    ]
    assert errors[1] < 0.7 * errors[0]
    assert together[0].pose is PLAIN.pose
    assert together[0].head == pytest.approx(fit_heads([front, side])[0].head, abs=1e-6)


def test_a_keypoint_that_the_user_moved_overrules_the_close_up():
    camera = camera_at(0)
    (fitted,) = fit_heads([(PLAIN, camera, seen("face", face_points(PERSON), camera, corrected=["nose"]))])
    assert np.array_equal(fitted.head, load_head().usual)


@pytest.mark.parametrize(("side", "name"), [("L", "left_hand"), ("R", "right_hand")])
@pytest.mark.parametrize("curls", [(0, 0, 0, 0, 0), (0.5, 0, 0, 1.2, 1.2), (0.5, 1.1, 1.1, 1.1, 1.1)])
def test_open_signing_and_closed_hands_are_found(side, name, curls):
    angles = np.column_stack([np.zeros(5), np.outer(curls, (0.9, 1.1, 0.7))])
    truth = turned(replace(PLAIN, pose=grips.with_grip(PLAIN.pose, angles, side)), f"wrist.{side}", x=20, y=25)
    camera = camera_at(30)
    fitted, sides = fit_hands(PLAIN, camera, seen(name, hand_points(truth, side), camera, (2, 5)))
    assert sides == {side}
    assert millimetres(hand_points(fitted, side), hand_points(truth, side)) < 3
