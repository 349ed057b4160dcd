"""What the texture must look like, on a generated person whose every side is known."""

from dataclasses import replace

import atlas
import cv2
import numpy as np
import pytest
from atlas import LAYOUT, NORMALS, X, Y, Z, mapped, owned_by, shown, sleeves_of

from manikin import core
from manikin.core.body import anatomy
from manikin.core.body.anatomy import ARMS, HANDS, Material
from manikin.core.body.model import load_body
from manikin.core.outfit.texels import texels
from manikin.core.render.sampling import sample as read
from manikin.core.texturing.priors import apply_texture_priors

SHIRT = owned_by("top") & ~sleeves_of("top")
BACK, CHEST = (SHIRT & LAYOUT.on_island & facing for facing in (NORMALS[..., 2] < -0.7, NORMALS[..., 2] > 0.5))


@pytest.fixture
def make(networks):
    return lambda photo: core.make_avatar(photo, texture_size=atlas.SIZE, networks=networks)


@pytest.fixture(scope="module")
def sized(networks, sample):
    return {size: core.make_avatar(sample, texture_size=size, networks=networks) for size in (512, 2048)}


def photograph(avatar, texture, yaw=0, shading=0.5):
    return atlas.photograph(core.set_pose(avatar, "standing").figure, texture, yaw, shading)


def dressed(avatar, colours):
    """The avatar's texture with a plain shirt, and these colours where their masks say."""
    texture = mapped(avatar.texture)
    texture[owned_by("top")] = (40, 70, 150)
    for colour, where in colours.items():
        texture[where] = colour
    return texture


def test_a_broad_stripe_goes_round_the_back_and_a_badge_does_not(avatar, make):
    stripe, badge = SHIRT & (abs(Y - 1.12) < 0.03), SHIRT & (Z > 0.05) & (abs(Y - 1.27) < 0.035) & (abs(X) < 0.04)
    made = make(photograph(avatar, dressed(avatar, {(240, 220, 60): stripe, (230, 30, 30): badge})))
    red, green, blue = np.moveaxis(made.texture[BACK & (Y > 1.03) & (Y < 1.36)].astype(int), -1, 0)
    assert ((red > 150) & (green < 90)).mean() < 0.002
    assert 0.1 < ((green > 160) & (blue < 120)).mean() < 0.3


def test_a_yoke_covers_the_shoulders_behind(avatar, make):
    shirt = core.take_off(avatar, "outer") if "outer" in core.surface_of(avatar.figure).parts else avatar
    made = make(photograph(core.set_hair_style(shirt, "bald"), dressed(avatar, {(240, 220, 60): SHIRT & (Y > 1.3)})))
    shoulders, waist = (made.texture[BACK & (abs(Y - y) < 0.015) & (abs(X) < 0.12), 1].mean() for y in (1.395, 1.15))
    assert shoulders > 150 > 100 > waist


@pytest.mark.parametrize("lean", [0, 25])
def test_upright_stripes_stay_upright_on_the_back(avatar, make, lean):
    photo = photograph(avatar, dressed(avatar, {(220, 60, 50): SHIRT & (X % 0.07 < 0.035)}))
    turn = cv2.getRotationMatrix2D((300, 450), lean, 1)
    made = make(cv2.warpAffine(photo, turn, (600, 900), borderMode=cv2.BORDER_REPLICATE))
    back = BACK & (Y > 1.08) & (Y < 1.3) & (abs(X) < 0.1)
    red, column = made.texture[back, 0].astype(float), ((X[back] + 0.1) / 0.005).astype(int)
    column_means = (np.bincount(column, red) / np.maximum(np.bincount(column), 1))[column]
    assert column_means.var() > 0.4 * red.var() and red.std() > 20


def test_a_photo_from_behind_replaces_what_was_inferred(avatar, networks, make):
    texture = dressed(avatar, {(230, 30, 30): SHIRT & (Z < 0) & (abs(Y - 1.15) < 0.06) & (abs(X) < 0.06)})
    front = make(photograph(avatar, texture))
    whole = core.add_photo(front, photograph(avatar, texture, 180), networks=networks)
    middle, chest = BACK & (abs(Y - 1.15) < 0.025) & (abs(X) < 0.03), CHEST & shown(front)
    assert front.texture[middle, 0].mean() < 90 and whole.texture[middle, 0].mean() > 170
    assert not front.observed[middle].any() and whole.observed[middle].mean() > 240
    assert abs(whole.texture[chest].astype(int) - front.texture[chest]).mean() < 3


def test_a_face_in_profile_is_doubted_until_a_photo_shows_its_front(avatar, networks, make):
    side = make(photograph(avatar, avatar.texture, 80))
    assert "profile" in " ".join(side.doubts)
    assert not core.add_photo(side, photograph(avatar, avatar.texture), networks=networks).doubts


def test_a_plain_shirt_is_evenly_lit_and_the_slider_brings_the_photos_light_back(avatar, make):
    even = make(photograph(avatar, dressed(avatar, {}), shading=1.6))
    shirt = SHIRT & (NORMALS[..., 2] > 0.2) & (Y > 1.08) & (Y < 1.34) & (even.observed > 250)
    lit, plain = (each.texture[shirt, 2] for each in (core.set_sliders(even, {"even_light": 0}), even))
    assert core.sliders(even)["even_light"].value == 1
    assert plain.std() < 0.7 * lit.std() and plain.mean() == pytest.approx(lit.mean(), rel=0.15)


def test_the_slider_brings_back_as_much_of_the_stored_light_as_it_says(avatar):
    light, grey = np.full_like(avatar.estimate.light, 128), np.full_like(avatar.texture, 100)
    light[:, : len(light) // 2] = 88
    even = core.Avatar(replace(avatar.estimate, texture=grey, light=light))
    for amount, shaded in ((1, 100), (0.5, 78), (0, 61)):
        assert core.set_sliders(even, {"even_light": amount}).texture[9, [9, -9], 0].tolist() == [shaded, 100]


@pytest.mark.parametrize("size", [512, 2048])
@pytest.mark.parametrize("name", ["body", "top", "trousers"])
def test_the_two_sides_of_a_seam_have_one_colour(sized, size, name):
    texture, surface = sized[size].texture, sized[size].estimate.surface
    vertex, places = surface.faces[surface.parts[name]].ravel(), surface.uv[surface.parts[name]].reshape(-1, 2)
    colours, first = read(texture, places * size).astype(int), np.zeros(vertex.max() + 1, int)
    first[vertex] = np.arange(len(vertex))
    across = np.linalg.norm(places - places[first[vertex]], axis=1) > 0.01
    if name == "body":  # the sockets' linings have many seams to a texel, behind the eyeballs
        across &= vertex < load_body().vertex_count  # and eyes, teeth and tongue have panels of their own
        points = abs(load_body().mean_vertices.take(vertex, axis=0, mode="clip"))
        across &= np.linalg.norm(points - load_body().mean_joint("eye.L"), axis=1) > 0.03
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


def test_a_bag_in_front_of_a_hand_leaves_the_hand_skin(make, avatar, sample):
    x, y = avatar.observations[0].keypoints.points[anatomy.KEYPOINTS.index("left_index_knuckle")].astype(int)
    with_bag = cv2.rectangle(sample.copy(), (x - 45, y - 25), (x + 75, y + 130), (20, 150, 40), -1)
    red, green, _ = make(with_bag).texture[np.isin(LAYOUT.part, anatomy.HANDS)].T
    assert (green > red.astype(int) + 20).mean() < 0.01


def test_unseen_hands_have_the_hue_of_the_photos_skin_however_texformer_tints_them(avatar):
    seen, part = avatar.observations[0], texels(128).part
    guessed = np.where(np.isin(part, ARMS + HANDS)[..., None], (0.9, 0.35, 0.1), (0.7, 0.55, 0.45)).astype("f4")
    corrected = apply_texture_priors(guessed, np.full(part.shape, Material.SKIN, "u1"), seen.dense_pose, seen.photo)
    hand = np.median(corrected[np.isin(part, HANDS)], axis=0)
    skin = np.median(seen.dense_pose.crop.cut(seen.photo, 8)[seen.dense_pose.visible_material == Material.SKIN], axis=0)
    assert hand / hand.sum() == pytest.approx(skin / skin.sum(), abs=0.035)


def test_a_sleeve_ends_sharply_on_the_unseen_side_of_the_arm(avatar, make):
    arms = np.isin(LAYOUT.part, anatomy.ARMS + anatomy.HANDS)
    made = make(photograph(avatar, dressed(avatar, {})))
    blue = made.texture[(arms | sleeves_of("top")) & shown(made) & (made.observed == 0) & (abs(X) < 0.4), 2]
    assert (blue > 120).mean() > 0.2 and (blue < 60).mean() > 0.2 and ((blue > 70) & (blue < 110)).mean() < 0.05


def test_a_bright_wall_leaves_no_streak_down_dark_trousers(avatar, make):
    legs = owned_by("trousers") & LAYOUT.on_island & (Y > 0.2) & (Y < 0.7)
    made = make(photograph(avatar, dressed(avatar, {(25, 25, 35): owned_by("trousers")})))
    assert (made.texture[legs].mean(axis=1) > 60).mean() < 0.0005


def test_a_hem_that_rides_up_on_one_side_leaves_no_skin_on_the_shorts(avatar, make):
    shorts = core.set_cut(avatar, "trousers", {"length": 52})
    bare = (owned_by("body") & (Y < 0.6)) | (owned_by("trousers") & (X > 0) & (Y < 0.63))
    made = make(photograph(shorts, dressed(avatar, {(25, 25, 35): owned_by("trousers"), (215, 160, 135): bare})))
    hem = 1.06 - core.parts_of(made)["trousers"]["length"].value / 100
    worn = owned_by("trousers") & LAYOUT.on_island & (hem + 0.01 < Y) & (Y < 0.8)
    assert hem < 0.66 and (made.texture[worn, 0] > 120).mean() < 0.01
