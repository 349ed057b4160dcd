"""What the texture must look like, on a generated person whose every side is known."""

import cv2
import numpy as np
import pytest

from manikin import core
from manikin.core.body import anatomy
from manikin.core.body.model import load_body
from manikin.core.outfit.texels import all_faces, full_layout, mean_maps, texels
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit
from manikin.core.render.sampling import sample as read

POINTS, NORMALS = mean_maps(1024)
X, Y, Z = np.moveaxis(POINTS, -1, 0)
TORSO = np.isin(texels(1024).part, anatomy.TORSO) & texels(1024).on_island
BACK, CHEST = TORSO & (NORMALS[..., 2] < -0.7), TORSO & (NORMALS[..., 2] > 0.5)


def photograph(avatar, texture, yaw=0, shading=0.5):
    surface = core.surface_of(core.set_pose(avatar, "standing").figure)
    drawn = draw(surface, texture, Orbit.framing(surface.vertices, 2 / 3, yaw).camera((600, 900)), shading)
    return np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200]))


def dressed(avatar, colours):
    """The avatar's texture with a plain shirt, and these colours where their masks say."""
    texture = avatar.texture.copy()
    texture[np.isin(texels(1024).part, anatomy.TORSO) & (Y > 1.0) & (Y < 1.42)] = (40, 70, 150)
    for colour, where in colours.items():
        texture[where] = colour
    return texture


def test_a_broad_stripe_goes_round_the_back_and_a_badge_does_not(avatar, networks):
    on_shirt = np.isin(texels(1024).part, anatomy.TORSO)
    stripe, badge = on_shirt & (abs(Y - 1.12) < 0.03), on_shirt & (Z > 0.05) & (abs(Y - 1.27) < 0.035) & (abs(X) < 0.04)
    made = core.make_avatar(
        photograph(avatar, dressed(avatar, {(240, 220, 60): stripe, (230, 30, 30): badge})), networks=networks
    )
    red, green, blue = np.moveaxis(made.texture[BACK & (Y > 1.03) & (Y < 1.36)].astype(int), -1, 0)
    assert 0.1 < ((green > 160) & (blue < 120)).mean() < 0.3 and ((red > 150) & (green < 90)).mean() < 0.002


@pytest.mark.parametrize("lean", [0, 25])
def test_upright_stripes_stay_upright_on_the_back(avatar, networks, lean):
    stripes = np.isin(texels(1024).part, anatomy.TORSO) & (Y > 1.0) & (Y < 1.42) & (X % 0.07 < 0.035)
    photo = photograph(avatar, dressed(avatar, {(220, 60, 50): stripes}))
    turn = cv2.getRotationMatrix2D((300, 450), lean, 1)
    made = core.make_avatar(cv2.warpAffine(photo, turn, (600, 900), borderMode=cv2.BORDER_REPLICATE), networks=networks)
    back = BACK & (Y > 1.08) & (Y < 1.3) & (abs(X) < 0.1)
    red, column = made.texture[back, 0].astype(float), ((X[back] + 0.1) / 0.005).astype(int)
    column_means = (np.bincount(column, red) / np.maximum(np.bincount(column), 1))[column]
    assert column_means.var() > 0.4 * red.var() and red.std() > 20


def test_a_photo_from_behind_replaces_what_was_inferred(avatar, networks):
    patch = (Z < 0) & (abs(Y - 1.15) < 0.06) & (abs(X) < 0.06)
    texture = dressed(avatar, {(230, 30, 30): patch})
    front = core.make_avatar(photograph(avatar, texture), networks=networks)
    whole = core.add_photo(front, photograph(avatar, texture, 180), networks=networks)
    middle = BACK & (abs(Y - 1.15) < 0.025) & (abs(X) < 0.03)
    assert front.texture[middle, 0].mean() < 90 and whole.texture[middle, 0].mean() > 170
    assert not front.observed[middle].any() and whole.observed[middle].mean() > 240
    assert abs(whole.texture[CHEST].astype(int) - front.texture[CHEST]).mean() < 3


def test_a_face_in_profile_is_doubted_until_a_photo_shows_its_front(avatar, networks):
    side = core.make_avatar(photograph(avatar, avatar.texture, 80), networks=networks)
    assert "profile" in " ".join(side.doubts)
    assert not core.add_photo(side, photograph(avatar, avatar.texture), networks=networks).doubts


def test_evening_the_light_flattens_a_plain_shirt_and_keeps_its_colour(avatar, networks):
    lit = core.make_avatar(photograph(avatar, dressed(avatar, {}), shading=1.6), networks=networks)
    shirt = TORSO & (NORMALS[..., 2] > 0.2) & (Y > 1.08) & (Y < 1.34) & (lit.observed > 250)
    before, after = (each.texture[shirt, 2] for each in (lit, core.set_sliders(lit, {"even_light": 1})))
    assert after.std() < 0.7 * before.std() and after.mean() == pytest.approx(before.mean(), rel=0.15)


@pytest.mark.parametrize("size", [512, 2048])
def test_the_two_sides_of_a_seam_have_one_colour(networks, sample, size):
    texture = core.make_avatar(sample, texture_size=size, networks=networks).texture
    vertex, places = all_faces().ravel(), full_layout().reshape(-1, 2)
    colours, first = read(texture, places * size).astype(int), np.zeros(vertex.max() + 1, int)
    first[vertex] = np.arange(len(vertex))
    across = np.linalg.norm(places - places[first[vertex]], axis=1) > 0.01
    steps = abs(colours - colours[first[vertex]])[across].max(axis=1)
    assert texture.shape == (size, size, 3) and steps.mean() < 2 and np.quantile(steps, 0.99) < 16 + 8192 / size


def test_the_face_lies_on_the_meshs_own(avatar):
    surface, observation = avatar.estimate.surface, avatar.observations[0]

    features = [0, 1, 2, 27, 28]  # nose, eyes, and the mouth's corners
    on_mesh = observation.camera.project(
        load_body().keypoint_weights[features] @ surface.vertices[: load_body().vertex_count]
    )
    millimetres = (
        1000
        * np.linalg.norm(on_mesh[:, :2] - observation.keypoints.points[features], axis=1)
        * on_mesh[:, 2]
        / observation.camera.focal
    )
    assert millimetres.max() < 6


def test_a_bag_in_front_of_a_hand_leaves_the_hand_skin(networks, avatar, sample):
    x, y = avatar.observations[0].keypoints.points[anatomy.KEYPOINTS.index("left_index_knuckle")].astype(int)
    with_bag = cv2.rectangle(sample.copy(), (x - 45, y - 25), (x + 75, y + 130), (20, 150, 40), -1)
    red, green, _ = core.make_avatar(with_bag, networks=networks).texture[np.isin(texels(1024).part, anatomy.HANDS)].T
    assert (green > red.astype(int) + 20).mean() < 0.01


def test_a_sleeve_ends_sharply_on_the_unseen_side_of_the_arm(avatar, networks):
    arms, skin = np.isin(texels(1024).part, anatomy.ARMS + anatomy.HANDS), (215, 160, 130)
    texture = dressed(avatar, {(40, 70, 150): arms, skin: arms & (abs(X) > 0.29)})
    made = core.make_avatar(photograph(avatar, texture), networks=networks)
    red = made.texture[arms & texels(1024).on_island & (made.observed == 0) & (abs(X) < 0.4), 0]
    assert (red < 70).mean() > 0.2 and (red > 170).mean() > 0.2 and ((red > 90) & (red < 150)).mean() < 0.05
