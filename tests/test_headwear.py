"""Hair, hats and glasses: that each kind comes back from a picture of it, and how they are edited and worn."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import scipy.ndimage
from labelled import observed, owners

from manikin import core
from manikin.core.body.anatomy import STYLES
from manikin.core.body.model import load_body
from manikin.core.editing.outfit import colour_of
from manikin.core.fitting.headwear import fit_headwear
from manikin.core.outfit.head.glasses import RIM_POINTS, lens_outline
from manikin.core.outfit.head.grid import FROM_FRONT, SKULL
from manikin.core.outfit.head.hair import combing_of, ends_of
from manikin.core.outfit.head.hat import CROWN_ROWS, hat_rows
from manikin.core.outfit.head.kinds import HAIR_STYLES
from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.parts import ON_HEAD, Part
from manikin.core.render.orbit import Orbit


def refitted(avatar, *others):
    views = [(each.figure, observed(each)) for each in others]
    return {part.name: part for part in fit_headwear(avatar.figure, observed(avatar), views).parts}


def styled(avatar, style, **cut):
    return core.set_cut(core.set_hair_style(avatar, style), "hair", cut)


@pytest.mark.parametrize(
    ("style", "cut", "expected"),
    [
        ("short", {}, {"back": (16, 21), "side": (9, 13), "volume": (1, 3), "bun": (0, 0), "ponytail": (0, 0)}),
        ("cropped", {}, {"back": (16, 21), "volume": (0, 0.6)}),
        ("bob", {}, {"side": (17, 24), "back": (18, 30)}),
        ("long", {}, {"front": (26, 44), "back": (34, 52)}),
        ("afro", {}, {"volume": (4.5, 8), "curl": (2, 3), "bun": (0, 0)}),
        ("bun", {"knot": 2}, {"bun": (6.5, 12), "volume": (0, 1.6)}),
        ("short", {"hairline": 1.5}, {"hairline": (0, 3)}),
    ],
)
def test_hair_comes_back_as_it_was_worn(avatar, style, cut, expected):
    found = refitted(styled(avatar, style, **cut))["hair"].cut
    assert {name: found[name] for name, (least, most) in expected.items() if not least <= found[name] <= most} == {}


def test_hair_that_the_network_calls_tied_gets_a_bun_that_the_front_does_not_show(avatar):
    sleek = styled(avatar, "bun", knot=16)
    seen = observed(sleek)

    def bun(chance):
        maps = replace(seen.dense_pose.garments, styles=chance * (np.array(STYLES) == "tied"))
        parts = fit_headwear(sleek.figure, replace(seen, dense_pose=replace(seen.dense_pose, garments=maps))).parts
        return next(part.cut["bun"] for part in parts if part.name == "hair")

    assert bun(0.1) == 0 and bun(0.9) > 5


def test_no_ear_comes_through_a_low_brim(avatar):
    bald = core.put_on(core.set_hair_style(avatar, "bald"), "hat")
    surface = core.surface_of(core.set_cut(bald, "hat", {"peak": 0, "brim": 9, "band": 1, "nape": 13}).figure, "rest")
    hat = surface.vertices[surface.faces[surface.parts["hat"]].ravel()]
    shown = owners(surface, Orbit.framing(hat, 1, 180, 50).camera((200, 200)))
    within = scipy.ndimage.binary_fill_holes(shown == "hat")
    assert (shown[within] == "body").sum() < 4


def test_a_hat_flares_only_where_it_has_a_brim():
    def flares(**cut):
        band, edge = np.linalg.norm(hat_rows(Part.usual("hat", **cut).cut)[CROWN_ROWS - 1 :][:2] - SKULL, axis=2)
        return (edge - band > 0.001)[[0, len(band) // 2]].tolist()  # in front and behind

    assert [flares(peak=0), flares(peak=7), flares(peak=0, brim=6)] == [[False, False], [True, False], [True, True]]


def test_a_bald_head_has_no_parts(avatar):
    assert not refitted(core.set_hair_style(avatar, "bald")).keys() & set(ON_HEAD)


def test_no_locks_are_invented_under_a_hat(avatar):
    hatted = core.set_cut(core.put_on(core.set_hair_style(avatar, "bald"), "hat"), "hat", {"peak": 0, "band": 2})
    assert combing_of(refitted(hatted)["hair"].cut) == "stubble"


def test_a_view_from_behind_shows_a_ponytail(avatar):
    tied = styled(avatar, "ponytail")
    assert refitted(tied, core.turn_joint(tied, "root", (0, 180, 0)))["hair"].cut["ponytail"] > 15


def test_hair_over_one_ear_leaves_the_other_bare(avatar):
    left = np.arange(len(FROM_FRONT)) < len(FROM_FRONT) // 2
    hair = replace(Part.usual("hair"), lengths=tuple(0.09 * left * (FROM_FRONT > 55)))
    parts = tuple(hair if part.name == "hair" else part for part in avatar.figure.parts)
    swept = core.Avatar(replace(avatar.estimate, figure=replace(avatar.estimate.figure, parts=parts)))
    ends, ears = ends_of(refitted(swept)["hair"].whole_cut), abs(FROM_FRONT - 82) < 5
    assert ends[ears & left].min() > 0.21 and ends[ears & ~left].max() < 0.185


@pytest.mark.parametrize("cut", [{"brim": 8}, {"peak": 7, "band": 0.5, "droop": 2.5}, {"band": 5, "nape": 14}])
def test_a_hat_keeps_its_kind(avatar, cut):
    found = refitted(core.set_cut(core.put_on(avatar, "hat"), "hat", {"peak": 0} | cut))["hat"].cut
    assert [found["brim"], found["peak"]] == pytest.approx([cut.get("brim", 0), cut.get("peak", 0)], abs=2)


def test_sunglasses_are_found_with_their_own_outline_which_is_saved(avatar, tmp_path):
    def wearing(glasses):
        figure = replace(avatar.figure, parts=(*avatar.figure.parts, glasses))
        return core.Avatar(replace(avatar.estimate, figure=figure, texture=texture))

    texture = np.full_like(avatar.estimate.texture, 190)
    for panel in panels_of("glasses"):
        texture[panel.window(len(texture))] = 25
    drooping = tuple(0.25 * np.exp(-(((np.arange(RIM_POINTS) - 20.5) / 2) ** 2)))
    true = replace(Part.usual("glasses", tinted=1, lens_height=4.2, lowered=0.6), lengths=drooping)
    found = refitted(wearing(true))["glasses"]
    own, plain = (abs(lens_outline(cut) - lens_outline(true.whole_cut)).mean() for cut in (found.whole_cut, found.cut))
    assert found.cut["tinted"] and own < min(plain, 0.003)
    core.save_project(wearing(found), tmp_path / "a.manikin")
    assert core.load_project(tmp_path / "a.manikin").figure.parts[-1].lengths == found.lengths


@pytest.mark.parametrize("style", ["short", "long", "afro", "bun"])
def test_no_hair_comes_through_a_hat(avatar, style):
    hatted = core.set_cut(core.put_on(core.set_hair_style(avatar, style), "hat"), "hat", {"peak": 0})
    surface = core.surface_of(hatted.figure, "rest")
    alone = core.surface_of(core.take_off(hatted, "hair").figure, "rest")
    hat = surface.vertices[surface.faces[surface.parts["hat"]].ravel()]
    for yaw in (0, 90, 180):
        camera = Orbit.framing(hat, 1, yaw, 20).camera((120, 120))
        crown = cv2.erode((owners(alone, camera) == "hat").view(np.uint8), np.ones((13, 13), np.uint8)) > 0
        assert (owners(surface, camera)[crown] == "hair").mean() < 0.003


@pytest.mark.parametrize("style", HAIR_STYLES)
def test_a_style_keeps_the_colour_and_covers_the_skull(avatar, style):
    changed = core.set_hair_style(core.recolour(avatar, "hair", (180, 120, 60)), style)
    assert colour_of(changed, "hair") == pytest.approx((180, 120, 60), abs=8)
    surface = core.surface_of(changed.figure, "rest")
    skull = surface.vertices[np.flatnonzero(load_body().mean_vertices[:, 1] > 1.62)]
    shown = owners(surface, Orbit.framing(skull, 1, 180, 30).camera((90, 90)))[:60]
    assert (shown == "hair").sum() > 1500 and (shown[:50] == "body").sum() < 10  # a stray pixel between locks


def test_the_styles_are_combed_in_different_ways_and_an_unknown_one_is_refused(avatar):
    assert len({combing_of(Part.usual("hair", **cut).cut) for cut in HAIR_STYLES.values()}) >= 6
    with pytest.raises(core.ManikinError, match=r"no hair style 'mullet'.*ponytail"):
        core.set_hair_style(avatar, "mullet")


def test_the_photos_edge_stays_until_the_user_moves_it(avatar, tmp_path):
    def hair(each):
        return next(part for part in each.figure.parts if part.name == "hair")

    longer = core.set_cut(avatar, "hair", {"back": 40})
    before, after = (np.array(hair(each).lengths) for each in (avatar, longer))
    assert before.any() and (before == after)[FROM_FRONT < 40].all() and not after[FROM_FRONT > 140].any()
    core.save_project(longer, tmp_path / "a.manikin")
    assert hair(core.load_project(tmp_path / "a.manikin")).lengths == hair(longer).lengths
