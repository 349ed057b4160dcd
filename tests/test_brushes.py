"""Fill, erase, mirror, heal, hardness and grab. test_editing.py has paint, clone, pull and push."""

from functools import partial

import numpy as np
import pytest
from atlas import POINTS, X, Y, mapped, owned_by, shown, texel_near
from PIL import Image

from manikin import core
from manikin.core.texturing.skin import UNDERCLOTHES

PINK, SKIN = (255, 0, 255), (225, 170, 140)
CHEST, OTHER_SIDE = np.array([(0.09, 1.25, 0.15), (-0.09, 1.25, 0.15)])


def pinkness(avatar):
    return 1 - abs(mapped(avatar.texture).astype(int) - PINK).max(axis=2) / 255


def test_hardness_sets_how_much_of_the_radius_is_solid(avatar):
    soft, usual, hard = (
        (pinkness(core.paint(avatar, [texel_near(CHEST, "top")], PINK, 5, hardness=hardness)) > 0.97).sum()
        for hardness in (0, 0.6, 1)
    )
    assert 0 < soft < 0.2 * hard < usual < 0.7 * hard
    with pytest.raises(core.ManikinError, match="hardness"):
        core.paint(avatar, [], PINK, hardness=2)


def test_paint_can_go_on_both_sides_and_erase_takes_it_off(avatar):
    here, there = texel_near(CHEST, "top"), texel_near(OTHER_SIDE, "top")
    painted = core.paint(avatar, [here], PINK, symmetric=True)
    assert core.pick_colour(painted, here) == core.pick_colour(painted, there) == PINK
    half = core.erase(painted, [here], 4)
    assert [core.pick_colour(half, texel) for texel in (here, there)] == [core.pick_colour(avatar, here), PINK]
    assert core.erase(painted, [here], 4, symmetric=True).edits.paint is None
    assert core.erase(avatar, [here]) is avatar


def test_fill_covers_one_part_and_no_other(avatar):
    pink = pinkness(core.fill(avatar, "trousers", PINK)) > 0.97
    assert pink[shown(avatar) & owned_by("trousers")].mean() > 0.99 and not pink[shown(avatar) & owned_by("top")].any()
    for part in ("body", "skirt"):
        with pytest.raises(core.ManikinError, match="worn"):
            core.fill(avatar, part, PINK)


@pytest.mark.parametrize(("owner", "place"), [("top", (0.27, 1.33, 0.05)), ("body", (0.04, 1.56, 0.13))])
def test_mirror_copies_the_other_side(avatar, owner, place):
    painted = core.paint(avatar, [texel_near(place, owner)], PINK, 1.5, hardness=1)
    mirrored = core.mirror(painted, [texel_near(np.multiply(place, (-1, 1, 1)), owner)], 3.5, hardness=1)
    left, right = (POINTS[(pinkness(mirrored) > 0.9) & shown(avatar) & side] for side in (X > 0, X < 0))
    assert len(right) == pytest.approx(len(left), rel=0.25)
    assert right.mean(axis=0) * (-1, 1, 1) == pytest.approx(left.mean(axis=0), abs=0.002)


def test_heal_carries_stripes_through_a_blemish(avatar, tmp_path):
    striped = mapped(avatar.texture)
    striped[owned_by("top")] = (130 + 70 * np.sin(Y[owned_by("top")] * 2 * np.pi / 0.03))[:, None]
    Image.fromarray(striped).save(tmp_path / "striped.png")
    clean, stroke = core.load_texture(avatar, tmp_path / "striped.png"), [texel_near(CHEST, "top")]
    stained = core.paint(clean, stroke, PINK, 1.5, hardness=1)
    healed, stain = core.heal(stained, stroke, 3), pinkness(stained) > 0.97
    assert stain.sum() > 20 and abs(mapped(healed.texture)[stain].astype(int) - striped[stain]).mean() < 20
    assert core.heal(stained, []) is stained


def test_no_paint_reaches_the_body_under_the_clothes(avatar, tmp_path):
    belly, hand = texel_near((0, 1.1, 0.13), "body"), texel_near((0.5, 1.05, 0.2), "body")
    Image.new("RGB", (1024, 1024), SKIN).save(tmp_path / "skin.png")
    for edit in (
        partial(core.paint, stroke=[belly, hand], colour=SKIN, radius=25),
        partial(core.clone, stroke=[belly], source=hand, radius=10),
        partial(core.load_texture, path=tmp_path / "skin.png"),
    ):
        assert core.pick_colour(edit(avatar), belly) == pytest.approx(UNDERCLOTHES, abs=3)
    assert core.pick_colour(core.paint(avatar, [hand], PINK), hand) == PINK


@pytest.mark.parametrize(("owner", "place"), [("top", CHEST), ("body", (0.04, 1.56, 0.13))])
def test_grab_drags_the_surface_and_a_project_keeps_it(avatar, tmp_path, owner, place):
    before = core.surface_of(avatar.figure, "rest").vertices
    grabbed = core.grab(avatar, texel_near(place, owner), (1, 0, 2), radius=4, hardness=0.5)
    core.save_project(grabbed, tmp_path / "a.manikin")
    steps = core.surface_of(core.load_project(tmp_path / "a.manikin").figure, "rest").vertices - before
    for side in (1, -1):
        own = steps[side * before[:, 0] > 0]
        assert own[np.linalg.norm(own, axis=1).argmax()] == pytest.approx((side * 0.01, 0, 0.02), abs=0.003)
    assert core.measure(grabbed) == core.measure(avatar) and not core.reset(grabbed, "mesh").edits


def test_grab_cannot_pull_a_garment_off(avatar):
    for _ in range(4):
        avatar = core.grab(avatar, texel_near((0, 1.0, 0.13), "top"), (0, 30, 0), radius=25, hardness=1)
    steps, outward = avatar.edits.brushwork.steps["top"], core.Avatar(avatar.estimate).figure.parts
    outward = next(part for part in outward if part.name == "top").pattern.outward
    assert 0.02 < np.linalg.norm(np.cross(steps, outward), axis=1).max() < 0.027
    for step in ((0, 99, 0), (0, float("nan"), 0), (1, 2)):
        with pytest.raises(core.ManikinError, match="A step is"):
            core.grab(avatar, (0.5, 0.5), step)
