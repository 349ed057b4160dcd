"""Changing what an avatar wears."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import trimesh
from atlas import LAYOUT, Y, mapped, owned_by, shown, texel_near
from scipy.spatial import KDTree

from manikin import core
from manikin.core.body import anatomy
from manikin.core.body.model import load_body
from manikin.core.editing.outfit import colour_of
from manikin.core.editing.sliders import with_estimate
from manikin.core.outfit.layers import BODY, depth_under
from manikin.core.outfit.parts import KINDS, ON_HEAD, Part, layered
from manikin.core.outfit.patterns import PART_NAMES

CHEST, RED = (0, 1.25, 0.15), (200, 30, 30)


def estimated_in(avatar, *names):
    figure = replace(avatar.estimate.figure, parts=layered(map(Part.usual, names)))
    return core.Avatar(replace(avatar.estimate, figure=figure))


def worn(avatar):
    return set(core.parts_of(avatar))


def test_the_sample_wears_a_top_trousers_shoes_and_hair(avatar):
    assert worn(avatar) == {"top", "trousers", "shoes", "hair"} == set(avatar.estimate.surface.parts) - {BODY}
    assert core.parts_of(avatar)["top"]["sleeve"].value < 25 and core.parts_of(avatar)["trousers"]["length"].value > 85


@pytest.mark.parametrize(("part", "name"), [(part, name) for part in PART_NAMES for name in KINDS[part].parameters])
def test_each_parameter_changes_its_part_and_no_measure(avatar, part, name):
    dressed, limits = core.put_on(avatar, part), KINDS[part].parameters[name]
    dressed = core.set_cut(dressed, part, {"bun": 8}) if name == "knot" else dressed
    least, most = (core.set_cut(dressed, part, {name: value}) for value in (limits.least, limits.most))
    # Alone, since another part may hide the edge that moves. Tucking in shows only beside another.
    shown = PART_NAMES if limits.switch else [part]
    first, second = (
        core.surface_of(replace(each.figure, parts=tuple(p for p in each.figure.parts if p.name in shown)))
        for each in (least, most)
    )
    shapes = (each.vertices[each.faces[each.parts[part]]] for each in (first, second))
    assert not np.array_equal(*((first.assembly.opacity, second.assembly.opacity) if name == "tinted" else shapes))
    assert core.parts_of(most)[part][name].value == limits.most and core.measure(most) == core.measure(avatar)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda a: core.set_cut(a, "top", {"sleeve": 400}), "top.sleeve must be from"),
        (lambda a: core.set_cut(a, "top", {"sleeve": float("nan")}), "top.sleeve must be from"),
        (lambda a: core.set_cut(a, "top", {"shaft": 4}), "has no 'shaft'"),
        (lambda a: core.set_cut(a, "skirt", {"length": 50}), "has no skirt"),
        (lambda a: core.put_on(a, "cape"), "no part 'cape'"),
        (lambda a: core.put_on(a, "skirt", a), "other avatar has no skirt"),
        (lambda a: core.recolour(a, "top", (0, 0, 300)), "from 0 to 255"),
        (lambda a: core.change_kind(a, "top"), "Only a skirt and trousers"),
        (lambda a: core.take_off(a, "top"), "stays on"),
        (lambda a: core.take_off(a, "trousers"), "stays on"),
        (lambda a: core.take_off(core.change_kind(a, "trousers"), "skirt"), "stays on"),
    ],
)
def test_what_cannot_be_done_says_why(avatar, change, reason):
    with pytest.raises(core.ManikinError, match=reason):
        change(avatar)


def test_trousers_become_a_skirt_of_their_length_and_colour(avatar):
    skirted = core.change_kind(avatar, "trousers")
    assert worn(skirted) ^ worn(avatar) == {"skirt", "trousers"}
    assert core.parts_of(skirted)["skirt"]["length"].value == core.parts_of(avatar)["trousers"]["length"].value
    assert colour_of(skirted, "skirt") == pytest.approx(colour_of(avatar, "trousers"), abs=15)


def test_a_dye_takes_one_part_and_keeps_its_pattern(avatar):
    before, after = (mapped(each.texture) for each in (avatar, core.recolour(avatar, "top", RED)))
    top = owned_by("top") & LAYOUT.on_island
    assert np.median(after[top], axis=0) == pytest.approx(RED, abs=12)
    assert np.corrcoef(before[top].mean(axis=1), after[top, 0])[0, 1] > 0.9
    assert np.array_equal(*(each[LAYOUT.on_island & ~top] for each in (before, after)))


def test_a_borrowed_part_brings_its_cut_and_fabric_and_keeps_nothing_of_the_old_one(avatar):
    chest, knee = texel_near(CHEST, "top"), texel_near((0.1, 0.5, 0.1), "trousers")
    theirs = core.set_cut(core.recolour(avatar, "top", RED), "top", {"sleeve": 40})
    mine = core.brush(core.paint(core.recolour(avatar, "top", (0, 0, 0)), [chest, knee], (1, 2, 3)), "pull", [chest])
    borrowed = core.put_on(mine, "top", theirs)
    assert core.parts_of(borrowed)["top"] == core.parts_of(theirs)["top"]
    assert [core.pick_colour(borrowed, texel) for texel in (chest, knee)] == [
        core.pick_colour(theirs, chest),
        (1, 2, 3),
    ]
    assert all(part.relief is part.swing is None for part in borrowed.figure.parts if part.name == "top")
    assert core.Locator(avatar).at_texel(chest).observed > 0.9 and not core.Locator(borrowed).at_texel(chest).observed


def test_a_part_that_is_put_back_on_is_the_photos_own(avatar):
    borrowed = core.put_on(avatar, "shoes", core.recolour(avatar, "shoes", RED))
    again = core.put_on(core.take_off(borrowed, "shoes"), "shoes")
    assert np.array_equal(
        core.render_avatar(again, "front", height=200), core.render_avatar(avatar, "front", height=200)
    )


def test_taking_off_everything_in_any_order_leaves_the_chest_and_the_hips_dressed(avatar):
    for start in (estimated_in(avatar, "outer", "trousers", "skirt"), estimated_in(avatar, *PART_NAMES)):
        for order in permutations(("top", "outer", "trousers", "skirt")):
            left = start
            for part in order:
                with suppress(core.ManikinError):
                    left = core.take_off(left, part)
            assert "top" in worn(left) and "outer" not in worn(left) and len(worn(left) & {"trousers", "skirt"}) == 1


def test_edits_over_a_new_estimate_neither_undress_it_nor_add_blank_parts(avatar):
    edited = core.set_cut(estimated_in(avatar, *PART_NAMES), "skirt", {"length": 60})
    edited = core.take_off(core.take_off(edited, "trousers"), "outer")
    assert worn(with_estimate(edited, estimated_in(avatar, "outer", "trousers").estimate)) == {"outer", "trousers"}
    assert worn(with_estimate(edited, estimated_in(avatar, "top", "outer", "skirt").estimate)) == {"top", "skirt"}


def test_the_scantiest_cuts_show_grey_cloth_on_the_trunk_and_no_skin(avatar):
    least, most = ({n: limits[end] for n, limits in KINDS["top"].parameters.items()} for end in (1, 2))
    scant = core.set_cut(avatar, "top", {"length": least["length"], "neckline": most["neckline"], "tucked": 0})
    scant = core.set_cut(scant, "trousers", {n: KINDS["trousers"].parameters[n].least for n in ("length", "waist")})
    bared = shown(scant) & ~shown(avatar) & np.isin(LAYOUT.part, anatomy.TORSO + anatomy.LEGS) & (Y > 0.7) & (Y < 1.38)
    colours = mapped(scant.texture)[bared]
    assert len(colours) > 2000 and np.ptp(colours, axis=1).max() < 12 and colours.std(axis=0).max() < 4


@pytest.mark.parametrize("name", ["a.glb", "a.obj"])
def test_an_export_holds_none_of_the_body_under_the_clothes(avatar, tmp_path, name):
    core.export(avatar, tmp_path / name)
    surface = core.surface_of(avatar.figure, "rest")
    hidden = depth_under(BODY, tuple(part for part in avatar.figure.parts if part.name not in ON_HEAD)) > 0.1
    under = surface.vertices[: load_body().vertex_count][hidden]
    exported = trimesh.load_scene(tmp_path / name, process=False).geometry.values()
    tree = KDTree(np.concatenate([mesh.vertices for mesh in exported]))
    assert tree.query(surface.vertices[surface.faces[:, 0]])[0].max() < 1e-4
    assert len(under) > 1000 and tree.query(under)[0].min() > 1e-4


def test_pointing_finds_what_is_worn_now_in_every_view(avatar):
    cuff, shin = texel_near((0.42, 1.1, 0.12), "top"), texel_near((0.15, 0.3, 0.1), "trousers")
    edited = core.set_cut(core.set_cut(avatar, "top", {"sleeve": 46}), "trousers", {"length": 45})
    edited = core.set_pose(edited, "waving")
    before, after, surface = core.Locator(avatar), core.Locator(edited), core.surface_of(edited.figure)
    assert before.at_texel(cuff) is after.at_texel(shin) is before.at_texel(shin).position(surface) is None
    point = after.at_texel(cuff)
    assert point.owner == "top" and point.texel == pytest.approx(cuff, abs=1e-5)
    elbow, wrist = avatar.observations[0].keypoints.points[[7, 9]]
    assert np.linalg.norm(point.pixel - (elbow + wrist) / 2) < 0.6 * np.linalg.norm(elbow - wrist)
    chest, camera = before.at_texel(texel_near(CHEST, "top")), avatar.observations[0].camera
    found = after.in_view(camera, surface, camera.project(chest.position(surface))[:2])
    assert found.texel == pytest.approx(chest.texel, abs=1e-4) and found.pixel == pytest.approx(chest.pixel, abs=0.2)


def test_paint_stays_on_its_own_part_and_in_place_when_the_cut_changes(avatar):
    dressed = core.put_on(avatar, "outer")
    on_coat, on_top = texel_near(CHEST, "outer"), texel_near(CHEST, "top")
    painted = core.set_cut(core.paint(dressed, [on_coat], RED, 6), "outer", {"length": 100})
    assert core.pick_colour(painted, on_coat) == RED
    assert core.pick_colour(painted, on_top) == core.pick_colour(avatar, on_top)
    assert core.pick_colour(core.clone(painted, [on_top], on_coat), on_top) == RED


def test_brushwork_stays_on_its_own_part_when_the_cut_changes(avatar):
    dressed = core.put_on(avatar, "outer")
    chest, pulled = texel_near(CHEST, "outer"), core.brush(dressed, "pull", [texel_near(CHEST, "outer")], 10, 1)
    plain, bulging = (core.set_cut(each, "outer", {"length": 100}) for each in (dressed, pulled))
    places = [core.Locator(a).at_texel(chest).position(core.surface_of(a.figure, "rest")) for a in (plain, bulging)]
    assert set(pulled.edits.brushwork.relief) == {"outer"} and places[1][2] - places[0][2] > 0.008
