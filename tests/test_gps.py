import numpy as np
import pytest
import trimesh

from manikin.core.body.geodesics import Geodesics
from manikin.core.evaluation import gps


def test_geodesics_on_a_plane_are_straight_lines():
    x, y = np.mgrid[:30, :30].reshape(2, -1) / 10
    first = np.arange(900).reshape(30, 30)[:-1, :-1].ravel()
    points, faces = np.column_stack([x, y, 0 * x]), (first[:, None] + (0, 30, 1, 1, 30, 31)).reshape(-1, 3)
    found = Geodesics(points, faces).between(np.zeros(900), np.arange(900))
    assert found == pytest.approx(np.hypot(x, y), rel=0.01)


def test_geodesics_on_a_sphere_are_arcs_and_not_chords():
    sphere = trimesh.creation.icosphere(4)
    first, second = np.random.default_rng(0).integers(0, len(sphere.vertices), (2, 200))
    arcs = np.arccos(np.clip((sphere.vertices[first] * sphere.vertices[second]).sum(axis=1), -1, 1))
    geodesics = Geodesics(np.array(sphere.vertices), np.array(sphere.faces))
    assert geodesics.between(first, second) == pytest.approx(arcs, rel=0.005, abs=1e-6)
    assert geodesics.between(first, second, 1.0) == pytest.approx(np.minimum(arcs, 1), rel=0.005, abs=1e-6)


def test_one_knee_is_far_from_the_other_and_background_is_farthest():
    middle = np.full((3, 2), 0.5)
    same, other_leg, missed = gps.distances(np.array([13, 13, 13]), middle, np.array([13, 14, 0]), middle)
    assert same == 0 and other_leg > 0.9 and missed == np.inf


def test_similarity_by_hand():
    metres = np.array([0, 0.255, np.inf])
    assert gps.similarity(metres) == pytest.approx((1 + np.exp(-0.5) + 0) / 3)
    on_torso_and_hand = gps.similarity(np.array([0.351, 0.214]), gps.KAPPA_OF_PART[[2, 3]])
    assert on_torso_and_hand == pytest.approx((np.exp(-0.5) + np.exp(-2)) / 2)
    assert gps.KAPPA_OF_PART[[5, 7, 14, 15, 22, 24]].tolist() == [0.126, 0.237, 0.173, 0.142, 0.128, 0.15]


def test_precision_and_recall_by_hand():
    # In order of confidence they score 0.97, 0.62, 0.82 and 0.3.
    precision, recall = gps.precision_and_recall(np.array([0.3, 0.82, 0.97, 0.62]), np.array([0.1, 0.2, 0.9, 0.5]))
    assert recall.tolist() == [0.75] * 3 + [0.5] * 4 + [0.25] * 3
    # Up to 0.6 the first three hit; up to 0.8 the first and third, so precision falls to 2/3 past a recall of 0.25.
    assert precision == pytest.approx(np.array([76] * 3 + [26 + 25 * 2 / 3] * 4 + [26] * 3) / 101)
