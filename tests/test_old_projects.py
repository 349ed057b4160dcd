"""Projects of versions 1 and 2, whose avatars are one surface."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from atlas import texel_near
from PIL import Image

from manikin import core
from manikin.cli.main import main
from manikin.core.body import anatomy
from manikin.core.editing.sliders import with_estimate
from manikin.core.outfit.parts import Part, layered
from manikin.core.outfit.skirt import LEVELS, SEGMENTS
from manikin.core.outfit.texels import mean_maps, texels

DATA = Path(__file__).parent / "data"
VERSION_1, VERSION_2 = DATA / "version-1.manikin", DATA / "version-2.manikin"  # with one of every kind of edit
GREEN = (0, 255, 0)


@pytest.fixture(scope="module")
def skirted(tmp_path_factory):
    """Version 2's project, with a flared skirt and evened light."""
    path = tmp_path_factory.mktemp("old") / "skirted.manikin"
    with zipfile.ZipFile(VERSION_2) as old, zipfile.ZipFile(path, "w") as new:
        description = json.loads(old.read("project.json"))
        description["skirt"] = {"hem": 0.6, "ease": [[0.006 * level] * SEGMENTS for level in range(LEVELS)]}
        description["edits"]["even_light"] = 0.7
        for name in old.namelist():
            new.writestr(name, json.dumps(description) if name == "project.json" else old.read(name))
    return path


def old_texel_near(point, on_skirt=False):
    layout = texels(256)
    apart = np.where(
        layout.on_island & (layout.on_skirt == on_skirt), np.linalg.norm(mean_maps(256)[0] - point, axis=2), 9
    )
    return (np.array(np.unravel_index(apart.argmin(), apart.shape))[::-1] + 0.5) / 256


def test_they_are_drawn_as_0_3_1_drew_them_also_once_saved_again(skirted, tmp_path):
    def views(path):
        avatar = core.load_project(path)
        return [core.render_avatar(avatar, *view, 150) for view in (("front", "photo"), ("back", "rest"))]

    paths = VERSION_1, VERSION_2, skirted
    drawn = np.hstack([view for path in paths for view in views(path)])
    with Image.open(DATA / "drawn-by-0.3.1.png") as expected:
        assert (abs(drawn.astype(int) - expected).max(axis=2) > 2).mean() < 0.0005
    for path in paths:
        core.save_project(core.load_project(path), tmp_path / "again.manikin")
        assert np.array_equal(views(tmp_path / "again.manikin"), views(path))


def test_a_version_1_project_still_opens_and_draws_itself():
    avatar = core.load_project(VERSION_1)
    drawn, observation = core.render_avatar(avatar), avatar.observations[0]
    covered, mask = drawn[..., 3] > 0, observation.mask() > 0
    assert (covered & mask).sum() / (covered | mask).sum() > 0.8
    assert np.median(abs(drawn[covered, :3].astype(int) - observation.photo[covered])) < 10
    assert avatar.trace.attention((0.4, 0.3)).sum() == pytest.approx(1, abs=1e-3)


def test_a_version_2_project_opens_with_its_edits():
    avatar = core.load_project(VERSION_2)
    edits, measured = avatar.edits, core.sliders(avatar)
    values = [round(measured[name].value, 1) for name in ("height", "waist_girth", "weight", "grin")]
    assert values == [181, 88, 0.7, 0.5]
    assert (edits.preset, edits.turns, len(edits.clip.world)) == ("waving", {"head": (0, 20, 0)}, 5)
    assert core.pick_colour(avatar, (0.4, 0.3)) == (9, 200, 9) and edits.brushwork.offsets.any()


def test_one_surface_is_still_brushed_painted_and_exported_but_has_no_outfit(skirted, tmp_path):
    avatar, hem = core.load_project(skirted), old_texel_near((0, 0.7, 0.2), on_skirt=True)
    edited = core.paint(core.brush(avatar, "pull", [hem], 12), [hem], GREEN, 4)
    assert (edited.figure.skirt.ease - avatar.figure.skirt.ease).max() > 0.002
    assert core.pick_colour(edited, hem) == GREEN and core.Locator(edited).at_texel(hem).owner == "skirt"
    core.export(edited, tmp_path / "a.glb")
    assert core.parts_of(avatar) == {}
    with pytest.raises(core.ManikinError, match="Remake it"):
        core.put_on(avatar, "outer")


def test_evening_the_light_flattens_a_plain_shirt_and_keeps_its_colour():
    estimate = core.load_project(VERSION_1).estimate
    layout, (points, normals) = texels(len(estimate.texture)), mean_maps(len(estimate.texture))
    torso, texture = np.isin(layout.part, anatomy.TORSO), estimate.texture.copy()
    texture[torso] = np.outer(1 + 0.4 * normals[torso, 0], (40, 70, 150))
    lit = core.Avatar(replace(estimate, texture=texture))
    shirt = torso & layout.on_island & (normals[..., 2] > 0.2) & (abs(points[..., 1] - 1.2) < 0.13)
    before, after = (each.texture[shirt, 2] for each in (lit, core.set_sliders(lit, {"even_light": 1})))
    assert after.std() < 0.7 * before.std() and after.mean() == pytest.approx(before.mean(), rel=0.15)


def test_remake_gives_parts_and_keeps_the_edits(tmp_path, capsys):
    command = ["remake", str(VERSION_2), "-o", str(tmp_path / "new.manikin")]
    assert main(command) == 0
    old, new = core.load_project(VERSION_2), core.load_project(tmp_path / "new.manikin")
    assert "top" in core.parts_of(new) and new.edits.brushwork.relief["top"].any()
    for name in ("height", "waist_girth", "weight", "grin"):
        assert core.sliders(new)[name].value == pytest.approx(core.sliders(old)[name].value, abs=0.05)
    assert (new.edits.preset, new.edits.turns, len(new.edits.clip.world)) == (old.edits.preset, old.edits.turns, 5)
    painted = mean_maps(256)[0][round(0.3 * 256), round(0.4 * 256)]
    assert core.pick_colour(new, texel_near(painted, "top")) == (9, 200, 9)
    assert main(command) == 1 and "exists" in capsys.readouterr().err


def test_paint_and_brushwork_on_the_old_skirt_go_onto_the_new_one(avatar, skirted):
    place, aside = np.array([0, 0.7, 0.2]), np.array([0.09, 0, 0])
    hem = old_texel_near(place, on_skirt=True)
    old = core.paint(core.brush(core.reset(core.load_project(skirted)), "pull", [hem], 15, 1), [hem], GREEN, 4)
    figure = replace(avatar.figure, parts=layered(map(Part.usual, ("top", "skirt"))))
    new = with_estimate(old, replace(avatar.estimate, figure=figure))
    assert [core.pick_colour(new, texel_near(each, "skirt")) == GREEN for each in (place, place + aside)] == [
        True,
        False,
    ]
    assert new.edits.brushwork.relief["skirt"].max() == pytest.approx(old.edits.brushwork.ease.max(), rel=0.3)


def test_an_avatar_of_one_surface_takes_the_newer_brushes(skirted):
    avatar = core.reset(core.load_project(skirted))
    hem = avatar.estimate.surface.uv[avatar.estimate.surface.parts["skirt"]][-1].mean(axis=0)
    green = core.heal(core.mirror(core.fill(avatar, "skirt", GREEN), [hem]), [hem])
    assert core.pick_colour(green, hem) == pytest.approx(GREEN, abs=3)
    assert abs(core.grab(avatar, hem, (3, 0, 3), 15).edits.brushwork.ease).max() > 0.005
