import zlib
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from atlas import texel_near
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from manikin import core
from manikin.core.body.model import load_body
from manikin.core.body.presets import PRESETS
from manikin.core.editing.brushing import BRUSHES
from manikin.core.editing.history import PARTS
from manikin.core.editing.painting import paintable
from manikin.core.editing.posing import at_frame
from manikin.core.editing.sliders import BUILT_IN
from manikin.core.formats.clips import read_clip
from manikin.core.outfit.parts import KINDS
from manikin.core.outfit.patterns import PART_NAMES

body = load_body()
shares = st.floats(0, 1)
strokes = st.lists(st.tuples(shares, shares), min_size=1, max_size=3)
parts, colours = st.sampled_from(PART_NAMES), st.tuples(*[st.integers(0, 255)] * 3)
brushes = {"stroke": strokes, "radius": st.floats(1, 8), "strength": shares}


def slide(avatar, name, share):
    slider = core.sliders(avatar)[name]
    return core.set_sliders(avatar, {name: slider.least + (0.02 + 0.96 * share) * (slider.most - slider.least)})


def recut(avatar, part, which, share):
    name, limits = list(KINDS[part].parameters.items())[which % len(KINDS[part].parameters)]
    return core.set_cut(core.put_on(avatar, part), part, {name: limits.least + share * (limits.most - limits.least)})


def dye(avatar, part, colour):
    return core.recolour(core.put_on(avatar, part), part, colour)


def borrow(avatar, part):
    return core.put_on(avatar, part, dye(recut(core.reset(avatar), part, 0, 0.5), part, (200, 30, 30)))


def take_off(avatar, part):
    with suppress(core.ManikinError):
        return core.take_off(avatar, part)
    return avatar


def change_kind(avatar):
    return core.change_kind(avatar, "skirt" if "skirt" in core.parts_of(avatar) else "trousers")


def edit(function, **arguments):
    return st.builds(partial, st.just(function), **arguments)


EDITS = st.one_of(
    edit(slide, name=st.sampled_from(BUILT_IN), share=shares),
    edit(core.set_pose, preset=st.sampled_from(PRESETS)),
    edit(core.turn_joint, bone=st.sampled_from(body.bone_names.tolist()), degrees=st.tuples(*[st.floats(-90, 90)] * 3)),
    edit(core.brush, kind=st.sampled_from(BRUSHES), symmetric=st.booleans(), **brushes),
    edit(core.paint, colour=colours, **brushes),
    edit(core.clone, source=st.tuples(shares, shares), **brushes),
    edit(recut, part=parts, which=st.integers(0, 9), share=shares),
    edit(dye, part=parts, colour=colours),
    edit(borrow, part=parts),
    edit(take_off, part=parts),
    edit(change_kind),
    edit(core.reset, part=st.sampled_from([None, *PARTS])),
)


def looks(avatar):
    surface = core.surface_of(avatar.figure)
    arrays = surface.vertices, surface.joints, surface.uv, avatar.texture, avatar.normal_map
    return [zlib.crc32(each.tobytes()) for each in arrays], core.sliders(avatar), core.parts_of(avatar)


@settings(max_examples=16)
@given(st.lists(EDITS, min_size=1, max_size=6))
def test_any_edits_undo_and_redo_exactly_and_survive_saving(avatar, tmp_path_factory, edits):
    history, seen = core.History(avatar), [looks(avatar)]
    for change in edits:
        history = history.then(change(history.present).edited())  # a stroke that changes nothing adds no step
        seen.append(looks(history.present))
    path = tmp_path_factory.getbasetemp() / "edited.manikin"
    core.save_project(history.present, path)
    reopened = core.load_project(path)
    assert looks(reopened) == seen[-1] and looks(core.reset(reopened)) == seen[0]
    for expected in seen[-2::-1]:
        history = history.undo()
        assert looks(history.present) == expected
    assert history.undo() is history
    for expected in seen[1:]:
        history = history.redo()
        assert looks(history.present) == expected


@pytest.mark.parametrize("end", ["least", "most"])
def test_every_slider_at_its_end_survives_saving(avatar, tmp_path, end):
    for name in core.sliders(avatar):
        avatar = core.set_sliders(avatar, {name: getattr(core.sliders(avatar)[name], end)})
    core.save_project(avatar, tmp_path / "a.manikin")
    assert core.sliders(core.load_project(tmp_path / "a.manikin")) == core.sliders(avatar)


def test_a_clip_and_a_sculpt_survive_saving(avatar, walk, tmp_path):
    core.export_rest_body(core.set_sliders(avatar, {"smile": 1}), tmp_path / "grin.obj")
    edited = core.load_clip(core.import_sculpt(avatar, tmp_path / "grin.obj", "<b>a & b"), walk)
    core.save_project(edited, tmp_path / "a.manikin")
    reopened = core.load_project(tmp_path / "a.manikin")
    assert looks(reopened) == looks(edited) and np.array_equal(reopened.edits.clip.world, edited.edits.clip.world)


def test_a_finger_turns_alone(avatar):
    before, after = (
        core.surface_of(a.figure).vertices for a in (avatar, core.turn_joint(avatar, "finger2-1.L", (0, 0, 50)))
    )
    moved = np.linalg.norm(after - before, axis=1)[: body.vertex_count] > 0.001
    assert moved.sum() > 50 and set(body.vertex_part[moved]) == {4}


def test_a_clip_moves_the_limbs_that_it_moves_and_keeps_the_feet_down(avatar, walk):
    clip = core.load_clip(avatar, walk).edits.clip
    first, last = (core.surface_of(at_frame(avatar.figure, clip, frame)) for frame in (0, 4))
    moved = dict(zip(body.bone_names, last.joints - first.joints - (last.joints[0] - first.joints[0]), strict=True))
    assert moved["wrist.L"][1] < -0.4 and moved["lowerleg01.L"][2] > 0.2 and abs(moved["wrist.R"]).max() < 0.01
    assert last.joints[0, 2] - first.joints[0, 2] == pytest.approx(0.4, abs=0.06)
    assert abs(last.vertices[:, 1].min()) < 0.03


def test_public_clips_stand_upright(shared):
    for path in sorted((shared / "assets").rglob("*.bvh"))[::12]:
        assert np.median(read_clip(path).world[:, 0, 1, 1]) > 0.3, path


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(("owner", "place"), [("trousers", (0.12, 0.65, 0.12)), ("body", (0.42, 1.1, 0.15))])
def test_the_brush_moves_the_surface_and_not_the_measures(avatar, symmetric, owner, place):
    stroke, surface = [texel_near(place, owner)], core.surface_of(avatar.figure, "rest")

    def outward(edited):
        return ((core.surface_of(edited.figure, "rest").vertices - surface.vertices) * surface.normals).sum(axis=1)

    pulled = core.brush(avatar, "pull", stroke, symmetric=symmetric)
    assert outward(pulled).max() > 0.002 and (outward(pulled)[surface.vertices[:, 0] < 0].max() > 0.002) == symmetric
    assert core.measure(pulled) == core.measure(avatar)
    assert abs(outward(core.brush(pulled, "push", stroke, symmetric=symmetric))).max() < 1e-5
    spike = core.brush(avatar, "pull", stroke * 2, 2.5, 1)
    tip = outward(spike).argmax()
    assert outward(core.brush(spike, "smooth", stroke, strength=1))[tip] < 0.6 * outward(spike)[tip]


@pytest.mark.parametrize("owner", ["body", "top", "trousers"])
def test_paint_crosses_a_seam_and_shares_untouched_tiles(avatar, owner):
    surface = avatar.estimate.surface
    faces, middles = surface.faces[surface.parts[owner]], surface.uv[surface.parts[owner]].mean(axis=1)
    around = (middles[(faces == vertex).any(axis=1)] for vertex in np.unique(faces)[::7])
    sides = next(each for each in around if np.ptp(each, axis=0).max() > 0.08)
    painted = core.paint(avatar, sides[:1], (255, 0, 255), radius=5)
    assert all(core.pick_colour(painted, side) == (255, 0, 255) for side in sides)
    assert (painted.texture != avatar.texture).any(axis=2).mean() < 0.01
    more = core.paint(painted, [texel_near((0.18, 0.05, 0.1), "shoes")], (0, 0, 0))
    assert all(more.edits.paint.tiles[place] is tile for place, tile in painted.edits.paint.tiles.items())


@pytest.mark.parametrize(("owner", "target"), [("top", (0, 1.15, -0.06)), ("trousers", (0.11, 0.65, 0.12))])
def test_clone_copies_a_pattern_the_right_way_up(avatar, owner, target):
    source, up = np.array([0, 1.1, 0.14]), np.array([0, 0.03, 0])
    for step, colour in ((up, (0, 255, 0)), (-up, (0, 0, 255))):
        avatar = core.paint(avatar, [texel_near(source + step, "top")], colour)
    cloned = core.clone(avatar, [texel_near(target, owner)], texel_near(source, "top"), radius=9)
    copied = [core.pick_colour(cloned, texel_near(target + step, owner)) for step in (up, -up)]
    assert copied == [(0, 255, 0), (0, 0, 255)]


def test_a_texture_edited_elsewhere_comes_back_exactly(avatar, tmp_path):
    changed = avatar.texture.copy()
    changed[70:90, 900:920] = 7
    Image.fromarray(changed).save(tmp_path / "a.png")
    loaded = core.load_texture(avatar, tmp_path / "a.png")
    assert np.array_equal(loaded.texture, changed) and len(loaded.edits.paint.tiles) == 1
    Image.fromarray(changed).resize((4096, 4096)).save(tmp_path / "large.png", compress_level=1)
    large, edited = core.load_texture(avatar, tmp_path / "large.png").texture, core.read_photo(tmp_path / "large.png")
    assert not ((large != edited).any(axis=2) & paintable(avatar.estimate, 4096)).any()
    Image.fromarray(changed[:900]).save(tmp_path / "cut.png")
    with pytest.raises(core.UnreadableFileError, match="square"):
        core.load_texture(avatar, tmp_path / "cut.png")
