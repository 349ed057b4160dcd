"""Where the fit puts arms and hands, on pictures of an avatar whose true pose is known."""

from dataclasses import replace

import numpy as np
import pytest

from manikin import core
from manikin.core.body import anatomy, skeleton
from manikin.core.body.anatomy import FACE_KEYPOINTS, KEYPOINTS
from manikin.core.body.model import load_body
from manikin.core.fitting.arms import fit_arms
from manikin.core.fitting.lens import pixels_per_metre
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import Raster


def knuckles(figure, camera):
    return camera.project(core.surface_of(figure).joints[load_body().bone("finger3-1.L")])[:2]


@pytest.mark.parametrize("angle", [-0.12, 0.12])
def test_a_hand_that_is_a_few_centimetres_out_finds_its_way_back(avatar, networks, angle):
    observation, figure = avatar.observations[0], avatar.figure
    trace, materials = networks.texture.infer(observation.photo, observation.dense_pose, figure.parts)
    pose, shoulder = figure.pose.copy(), load_body().bone("upperarm01.L")
    pose[shoulder] = skeleton.rotation_vectors(skeleton.matrices([0, 0, angle]) @ skeleton.matrices(pose[shoulder]))
    astray = replace(figure, pose=pose)
    before, after = (
        np.linalg.norm(knuckles(each, observation.camera) - knuckles(figure, observation.camera))
        for each in (astray, fit_arms(astray, core.surface_of(astray), observation, trace.fused, materials))
    )
    assert before > 25 and after < 0.5 * before


def test_hands_in_a_real_coats_pockets_do_not_show(networks, shared):
    avatar = core.make_avatar(sorted((shared / "photos" / "street").rglob("*.jpg"))[3], networks=networks)
    surface, camera = avatar.estimate.surface, avatar.observations[0].camera
    face = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces).face
    on_hands = np.isin(face, np.flatnonzero(np.isin(load_body().part[surface.assembly.body_faces], anatomy.HANDS)))
    assert on_hands.sum() < 0.003 * (face >= 0).sum()


def test_a_standing_persons_hands_stay_in_view(avatar, networks):
    surface = core.surface_of(core.set_pose(avatar, "standing").figure)
    camera = Orbit.framing(surface.vertices, 2 / 3).camera((600, 900))
    drawn = draw(surface, avatar.texture, camera, 0.5)
    made = core.make_avatar(np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200])), networks=networks)
    truth = camera.project(surface.joints[load_body().bone("finger3-1.L")])[:2]
    assert np.linalg.norm(knuckles(made.figure, made.observations[0].camera) - truth) < 15


def test_one_stray_keypoint_does_not_decide_a_portraits_scale(avatar):
    found = avatar.observations[0].keypoints
    confidence, points = np.isin(range(len(found.points)), FACE_KEYPOINTS).astype(float), found.points.copy()
    face = pixels_per_metre(replace(found, confidence=confidence))
    knuckle = KEYPOINTS.index("right_index_knuckle")
    confidence[knuckle], points[knuckle] = 0.5, points[KEYPOINTS.index("chin")]
    assert pixels_per_metre(replace(found, confidence=confidence, points=points)) == pytest.approx(face, rel=0.02)
