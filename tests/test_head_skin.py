"""The head's skin is completed in the person's own colour, whatever is round it in the photo."""

from dataclasses import replace

import numpy as np
import pytest

from manikin.core.avatar.surface import surface_of
from manikin.core.body.anatomy import Garment
from manikin.core.body.model import load_body
from manikin.core.outfit.parts import Part
from manikin.core.render.raster import Raster
from manikin.core.texturing.head_layout import COARSE, HEAD_ROWS, head_layout, zones
from manikin.core.texturing.head_skin import texture_head
from manikin.core.texturing.scalp import with_roots
from manikin.core.texturing.symmetry import mirrored, side_light
from manikin.core.texturing.visibility import Sight

SHEET, GREEN = head_layout(COARSE), (20, 200, 40)


def test_the_mirror_image_of_a_texel_is_on_the_other_side():
    face = zones().features[:HEAD_ROWS] > 0.5
    assert abs(mirrored(SHEET.points) * (-1, 1, 1) - SHEET.points)[:HEAD_ROWS][face].mean() < 0.0005


@pytest.mark.parametrize("skin", [(236, 196, 176), (84, 54, 40)], ids=["lighter", "darker"])
def test_no_background_reaches_the_ears_neck_or_scalp(avatar, skin):
    """The photo is a plain head on green, drawn three pixels to the side of where the fit has it."""
    observation, figure = avatar.observations[0], replace(avatar.figure, parts=())
    camera, body = observation.camera, load_body()
    points = camera.project(surface_of(figure).vertices) + np.array([3, 0, 0])
    photo = np.where(Raster(camera.size).draw(points, body.faces).face[..., None] >= 0, skin, GREEN).astype(np.uint8)
    head = texture_head([Sight(figure, replace(observation, photo=photo), 1024)], COARSE, np.array([128, 128, 128]))

    colours = head.colours[zones().plain + zones().ears > 0.9].astype(float)
    assert (colours[:, 1] <= colours[:, 0]).all()
    assert np.median(colours / colours.sum(axis=1, keepdims=True), axis=0) == pytest.approx(
        np.divide(skin, sum(skin)), abs=0.02
    )
    assert head.observed[SHEET.points[..., 2] < 0].max() == 0 and head.observed[zones().features > 0.9].mean() > 0.5


def test_a_shadow_on_one_cheek_is_taken_for_light_and_the_brows_are_not():
    x, y, _ = SHEET.points.transpose(2, 0, 1)
    face, shadow, brows = zones().features > 0.9, (x > 0.015) & (y < 1.58), abs(y - 1.615) < 0.004
    light = side_light(np.dstack([5 - 0.6 * shadow - 0.8 * brows] * 3), zones().features)[..., 0]
    assert np.median(light[face & shadow]) < -0.25 and abs(light[face & brows]).mean() < 0.02


def test_the_skin_fades_into_the_hairs_colour_at_the_hairline():
    plain = np.full((*SHEET.shape[::-1], 3), 200, np.uint8)
    rooted = with_roots(plain, COARSE, Part.usual("hair"), np.full(3, 20.0), np.full(3, 200.0))[..., 0]
    x, y, z = SHEET.points.transpose(2, 0, 1)
    brow, hairline, scalp = (
        rooted[(abs(x) < 0.02) & (z > 0.08) & (abs(y - height) < 0.003)].mean() for height in (1.635, 1.668, 1.685)
    )
    assert brow == 200 and 120 < hairline < 190 and scalp < 120


def test_skin_that_the_network_takes_for_shade_is_not_lightened(avatar):
    seen = avatar.observations[0]
    maps = seen.dense_pose.garments
    bare = maps.label == Garment.SKIN
    shaded = replace(seen, dense_pose=replace(seen.dense_pose, garments=replace(maps, shading=maps.shading - bare)))
    sights = [Sight(avatar.figure, each, 1024) for each in (seen, shaded)]
    assert np.median(sights[1].shade[bare]) == pytest.approx(0, abs=0.03)
    plain, doubted = (texture_head([each], COARSE, np.full(3, 128)).colours[zones().cheeks > 0.9] for each in sights)
    assert doubted.mean() == pytest.approx(plain.mean(), rel=0.02)
