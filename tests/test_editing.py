from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from manikin import core
from manikin.core.body.model import load_body
from manikin.core.body.presets import PRESETS
from manikin.core.editing.brushing import BRUSHES
from manikin.core.editing.history import PARTS
from manikin.core.editing.posing import at_frame
from manikin.core.editing.sliders import BUILT_IN
from manikin.core.formats.clips import read_clip
from manikin.core.outfit.texels import mean_maps, texels

body = load_body()
shares = st.floats(0, 1)
strokes = st.lists(st.tuples(shares, shares), min_size=1, max_size=3)
brushes = {"stroke": strokes, "radius": st.floats(1, 8), "strength": shares}


def slide(avatar, name, share):
    slider = core.sliders(avatar)[name]
    return core.set_sliders(avatar, {name: slider.least + (0.02 + 0.96 * share) * (slider.most - slider.least)})


def edit(function, **arguments):
    return st.builds(partial, st.just(function), **arguments)


EDITS = st.one_of(
    edit(slide, name=st.sampled_from(BUILT_IN), share=shares),
    edit(core.set_pose, preset=st.sampled_from(PRESETS)),
    edit(core.turn_joint, bone=st.sampled_from(body.bone_names.tolist()), degrees=st.tuples(*[st.floats(-90, 90)] * 3)),
    edit(core.brush, kind=st.sampled_from(BRUSHES), symmetric=st.booleans(), **brushes),
    edit(core.paint, colour=st.tuples(*[st.integers(0, 255)] * 3), **brushes),
    edit(core.clone, source=st.tuples(shares, shares), **brushes),
    edit(core.reset, part=st.sampled_from([None, *PARTS])),
)


def looks(avatar):
    surface = core.surface_of(avatar.figure)
    return surface.vertices.tobytes(), surface.joints.tobytes(), avatar.texture.tobytes(), core.sliders(avatar)


def texel_near(point):
    layout, points = texels(256), mean_maps(256)[0]
    distance = np.where(layout.on_island & ~layout.on_skirt, np.linalg.norm(points - point, axis=-1), 9)
    return (np.array(np.unravel_index(distance.argmin(), distance.shape))[::-1] + 0.5) / 256


@settings(max_examples=25)
@given(st.lists(EDITS, min_size=1, max_size=6))
def test_any_edits_undo_and_redo_exactly_and_survive_saving(avatar, tmp_path_factory, edits):
    history, seen = core.History(avatar), [looks(avatar)]
    for change in edits:
        history = history.then(change(history.present))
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
def test_the_brush_moves_the_surface_and_not_the_measures(avatar, symmetric):
    stroke = [texel_near((0.12, 0.65, 0.12))]
    pulled = core.brush(avatar, "pull", stroke, symmetric=symmetric)
    outward = ((pulled.figure.offsets - avatar.figure.offsets) * body.outward).sum(axis=1)
    assert outward.max() > 0.002 and (outward[body.mean_vertices[:, 0] < 0].max() > 0.002) == symmetric
    assert core.measure(pulled) == core.measure(avatar)
    assert np.allclose(
        core.brush(pulled, "push", stroke, symmetric=symmetric).figure.offsets, avatar.figure.offsets, atol=1e-6
    )
    spike = core.brush(avatar, "pull", stroke * 2, 2.5, 1)
    tip = np.linalg.norm(spike.edits.brushwork.offsets, axis=1).argmax()
    assert (
        core.brush(spike, "smooth", stroke, strength=1).edits.brushwork.offsets[tip] @ body.outward[tip]
        < 0.6 * spike.edits.brushwork.offsets[tip] @ body.outward[tip]
    )


def test_paint_crosses_a_seam_and_shares_untouched_tiles(avatar):
    spine = np.array([0, 1.2, -0.075])
    painted = core.paint(avatar, [texel_near(spine)], (255, 0, 255), radius=5)
    sides = [texel_near(spine + np.array([x, 0, 0])) for x in (-0.02, 0.02)]
    assert abs(sides[0] - sides[1]).max() > 0.2 and all(
        core.pick_colour(painted, side) == (255, 0, 255) for side in sides
    )
    assert (painted.texture != avatar.texture).any(axis=2).mean() < 0.02
    more = core.paint(painted, [texel_near((0.15, 0.4, 0.08))], (0, 0, 0))
    assert all(more.edits.paint.tiles[place] is tile for place, tile in painted.edits.paint.tiles.items())


def test_clone_copies_a_pattern_the_right_way_up(avatar):
    source, target = np.array([0, 1.1, 0.14]), np.array([0, 1.15, -0.06])
    up = np.array([0, 0.03, 0])
    marked = core.paint(
        core.paint(avatar, [texel_near(source + up)], (0, 255, 0)), [texel_near(source - up)], (0, 0, 255)
    )
    cloned = core.clone(marked, [texel_near(target)], texel_near(source), radius=9)
    assert [core.pick_colour(cloned, texel_near(target + step)) for step in (up, -up)] == [(0, 255, 0), (0, 0, 255)]


def test_a_texture_edited_elsewhere_comes_back_exactly(avatar, tmp_path):
    changed = avatar.texture.copy()
    changed[300:320, 400:420] = 7
    Image.fromarray(changed).save(tmp_path / "a.png")
    loaded = core.load_texture(avatar, tmp_path / "a.png")
    assert np.array_equal(loaded.texture, changed) and len(loaded.edits.paint.tiles) == 1
    Image.fromarray(changed).resize((2048, 2048)).save(tmp_path / "large.png")
    assert np.array_equal(
        core.load_texture(avatar, tmp_path / "large.png").texture, core.read_photo(tmp_path / "large.png")
    )
    Image.fromarray(changed[:900]).save(tmp_path / "cut.png")
    with pytest.raises(core.UnreadableFileError, match="square"):
        core.load_texture(avatar, tmp_path / "cut.png")
