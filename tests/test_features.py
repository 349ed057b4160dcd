"""The eyes, lashes, teeth and tongue."""

from dataclasses import replace

import numpy as np
import pytest

from manikin import core
from manikin.core.body.head import IDENTITY_COMPONENTS, expression_of
from manikin.core.body.model import load_body
from manikin.core.formats.morphs import face_morphs
from manikin.core.outfit.head.features import PANELS
from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.patterns import FEATURES, load_pattern
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import Raster
from manikin.core.texturing.features import texture_features
from manikin.core.texturing.maps import Maps
from manikin.core.texturing.visibility import Sight

pattern = load_pattern(FEATURES)


def own(name):
    """Its vertices, counted from the surface's last."""
    return np.unique(pattern.faces[pattern.panel == PANELS.index(name)]) - len(pattern.points)


def pixels(surface, vertices):
    """How many of each feature a close view of the face shows."""
    eyes = surface.joints[load_body().bone("eye.L")] * (0, 1, 1)
    camera = Orbit.framing(eyes + np.array([(0, 0.03, 0), (0, -0.14, 0)]), 1, 0, 0).camera((300, 300))
    face = Raster(camera.size).draw(camera.project(vertices), surface.faces).face - len(surface.assembly.body_faces)
    shown = pattern.panel[face[(face >= 0) & (face < len(pattern.faces))]]
    return dict(zip(PANELS, np.bincount(shown, minlength=len(PANELS)), strict=True))


@pytest.fixture(scope="module")
def face(avatar):
    surface = core.surface_of(core.set_hair_style(avatar, "bald").figure, "rest")
    morphs = face_morphs(avatar.figure, surface)
    return surface, {name: morph.positions.dense(len(surface.vertices)) for name, morph in morphs.items()}


def test_an_open_mouth_shows_teeth_and_a_tongue_and_a_blink_hides_one_eye(face):
    surface, steps = face
    shut, opened, winking = (
        pixels(surface, surface.vertices + steps[n]) for n in ("viseme_PP", "jawOpen", "eyeBlinkLeft")
    )
    assert shut["tongue"] == 0 and shut["left eye"] > 200 and shut["lashes"] > 20
    assert opened["tongue"] > 200 and opened["lower teeth"] > 100
    assert winking["left eye"] < 0.05 * winking["right eye"]


@pytest.mark.parametrize(
    ("morph", "name", "axis", "least"),
    [
        *(("jawOpen", "lower teeth", (0, -1, 0), 0.015), ("viseme_aa", "tongue", (0, -1, 0), 0.008)),
        *(("tongueOut", "tongue", (0, 0, 1), 0.02), ("viseme_TH", "tongue", (0, 0, 1), 0.01)),
        *(("eyeBlinkLeft", "lashes", (0, -1, 0), 0.007), ("eyeLookOutLeft", "left eye", (1, 0, 0), 0.004)),
    ],
)
def test_morphs_move_them(face, morph, name, axis, least):
    assert (face[1][morph][own(name)] @ axis).max() > least


def test_no_expression_moves_the_upper_teeth(face):
    assert max(abs(steps[own("upper teeth")]).max() for steps in face[1].values()) < 0.001


def test_the_eyes_are_skinned_to_their_bones(face):
    for name, bone in (("left eye", "eye.L"), ("right eye", "eye.R")):
        assert (face[0].skin_bones[own(name), 0] == load_body().bone(bone)).all()


@pytest.mark.parametrize("seed", range(6))
def test_teeth_stay_behind_the_lips_of_any_face(avatar, seed):
    head = np.random.default_rng(seed).standard_normal(IDENTITY_COMPONENTS)
    figure = replace(avatar.figure, head=head, expression=expression_of({}), pose=0 * avatar.figure.pose)
    surface = core.surface_of(figure, "rest")
    shown = pixels(surface, surface.vertices)
    assert shown["upper teeth"] + shown["lower teeth"] + shown["tongue"] < 200 and shown["left eye"] > 100


@pytest.mark.parametrize("colour", [(70, 110, 160), (100, 62, 30)])
def test_the_iris_has_the_photos_colour(avatar, colour):
    texture, surface = np.full((1024, 1024, 3), 190, np.uint8), core.surface_of(avatar.figure)
    for panel in panels_of(FEATURES)[:2]:
        eye = texture[panel.window(1024)]
        eye[np.hypot(*(np.indices(eye.shape[:2]) - 25.5)) < 13.5] = colour
    first = avatar.observations[0]
    camera = first.camera.window(np.zeros(2), 3, tuple(3 * side for side in first.camera.size))
    crop = replace(
        first.dense_pose.crop, corner=3 * first.dense_pose.crop.corner, token=3 * first.dense_pose.crop.token
    )
    photo = draw(surface, texture, camera)[..., :3].copy()
    sharp, maps = (
        replace(first, photo=photo, camera=camera, dense_pose=replace(first.dense_pose, crop=crop)),
        Maps.blank(1024),
    )
    texture_features([Sight(avatar.figure, sharp, 1024)], maps)
    assert maps.texture[panels_of(FEATURES)[0].window(1024)][33:35, 22:30].mean(axis=(0, 1)) == pytest.approx(
        colour, abs=25
    )
