from dataclasses import replace

import numpy as np
import pytest
import trimesh
from atlas import texel_near
from scipy.spatial import ConvexHull

from manikin import core
from manikin.core.body.anatomy import COARSE_OF_PART
from manikin.core.body.measurements import GIRTHS, SLIDERS, measures, tape_plane
from manikin.core.body.mesh import edges, vertex_normals
from manikin.core.body.model import load_body
from manikin.core.editing.sliders import EXPRESSIONS

body = load_body()
BUILDS = {
    "fitted": {},
    "heavy man": {"masculinity": 1, "weight": 1, "muscle": 0.8, "age": 0.9, "height": 195},
    "slight woman": {"masculinity": 0, "weight": 0, "muscle": 0.2, "age": 0, "height": 152},
}
TORSO, HANDS, FEET, THIGHS, CALVES, UPPER_ARMS, FOREARMS, HEAD = (
    {1},
    {2, 3},
    {4, 5},
    {6, 7},
    {8, 9},
    {10, 11},
    {12, 13},
    {14},
)
MAY_MOVE = {
    **dict.fromkeys(("head_girth", "neck_girth"), HEAD | TORSO),
    "chest_girth": TORSO | UPPER_ARMS | HEAD,
    **dict.fromkeys(("waist_girth", "hip_girth"), TORSO | THIGHS),
    "upper_arm_girth": TORSO | UPPER_ARMS | FOREARMS,
    "forearm_girth": UPPER_ARMS | FOREARMS | HANDS,
    "thigh_girth": TORSO | THIGHS | CALVES,
    "calf_girth": THIGHS | CALVES | FEET,
}


@pytest.fixture(scope="module", params=BUILDS)
def built(request, avatar):
    return core.set_sliders(avatar, BUILDS[request.param])


def extremes(avatar, sign):
    """For each slider: its name, the metres asked for, and the avatar."""
    for name, metres in zip(SLIDERS, measures(*avatar.figure.rest), strict=True):
        change = sign * metres * (0.2 if name in GIRTHS and name != "head_girth" else 0.1)
        yield name, change, core.set_sliders(avatar, {name: 100 * (metres + change)})


def taped(figure, name):
    """By another library's section through the whole mesh: the loop round the tape's point, pulled taut."""
    origin, normal = tape_plane(*figure.rest, name)
    loops = trimesh.Trimesh(figure.rest[0], body.faces, process=False).section(normal, origin).discrete
    loop = min(
        (each for each in loops if np.ptp(each, axis=0).max() > 0.02),
        key=lambda each: np.linalg.norm(each.mean(axis=0) - origin),
    )
    return ConvexHull(loop @ np.linalg.svd(normal[None])[2][1:].T).area


@pytest.mark.parametrize("sign", [1, -1])
def test_the_table_of_how_each_slider_moves_each_measure_is_diagonal(built, sign):
    before, rows = measures(*built.figure.rest), list(extremes(built, sign))
    table = np.array([measures(*after.figure.rest) - before for _, _, after in rows])
    print(np.array2string(1000 * table, precision=1, suppress_small=True, max_line_width=160), "mm")
    assert table.shape == (16, 16) and abs(table - np.diag([change for _, change, _ in rows])).max() < 0.0005


@pytest.mark.parametrize("sign", [1, -1])
def test_a_slider_shows_what_a_tape_gives(built, sign):
    for name, _, after in extremes(built, sign):
        if name in GIRTHS:
            assert 100 * taped(after.figure, name) == pytest.approx(core.measure(after)[name], abs=0.2), name


@pytest.mark.parametrize("sign", [1, -1])
def test_the_body_stays_smooth_and_a_girth_stays_local(built, sign):
    before, pairs = built.figure.rest[0], edges(body.faces)
    coarse, used = np.array(COARSE_OF_PART)[body.vertex_part], np.unique(body.faces)

    def bends(vertices):
        normals = vertex_normals(vertices, body.faces)
        return np.degrees(np.arccos(np.clip((normals[pairs[:, 0]] * normals[pairs[:, 1]]).sum(axis=1), -1, 1)))

    for name, _, after in extremes(built, sign):
        assert np.quantile(bends(after.figure.rest[0]) - bends(before), 0.999) < 18, name
        moved = np.linalg.norm(after.figure.rest[0] - before, axis=1)[used] >= 0.001
        assert name not in GIRTHS or set(coarse[used][moved]) <= MAY_MOVE[name], name


def test_height_scales_everything_and_follows_the_lengths(avatar):
    usual, tall = core.sliders(avatar), core.set_sliders(avatar, {"height": 200})
    ratio = 200 / usual["height"].value
    assert all(core.sliders(tall)[name].value == pytest.approx(ratio * usual[name].value, abs=0.02) for name in SLIDERS)
    assert np.allclose(
        core.surface_of(tall.figure, "rest").vertices,
        ratio * core.surface_of(avatar.figure, "rest").vertices,
        atol=1e-3,
    )
    leggy = core.set_sliders(avatar, {"calf_length": usual["calf_length"].value + 4})
    assert core.sliders(leggy)["height"].value == pytest.approx(usual["height"].value + 4, abs=0.2)
    assert abs(core.surface_of(leggy.figure).vertices[:, 1].min()) < 0.02
    skeletons = [core.surface_of(each.figure, "rest").joints for each in (avatar, leggy)]
    assert skeletons[1][0, 1] - skeletons[0][0, 1] == pytest.approx(0.04, abs=0.002)


def test_build_changes_the_measures_and_expressions_only_the_face(avatar):
    light, heavy = (core.measure(core.set_sliders(avatar, {"weight": value})) for value in (0, 1))
    assert heavy["waist_girth"] > light["waist_girth"] + 5
    for name in EXPRESSIONS:
        moved = np.linalg.norm(core.set_sliders(avatar, {name: 1}).figure.rest[0] - avatar.figure.rest[0], axis=1)
        assert moved.max() > 0.002 and moved[body.mean_vertices[:, 1] < 1.4].max() < 0.001


@pytest.mark.parametrize("confirmed", [False, True], ids=["another height", "the estimate's own"])
def test_a_set_height_stays_when_the_build_changes_also_in_a_reopened_project(avatar, tmp_path, confirmed):
    height = core.sliders(avatar)["height"].value if confirmed else 175
    core.save_project(typed := core.set_sliders(avatar, {"height": height}), tmp_path / "a.manikin")
    for start in (typed, core.load_project(tmp_path / "a.manikin")):
        for build in ({"masculinity": 1}, {"masculinity": 0, "age": 1}, {"weight": 1, "waist_girth": 90}):
            assert 100 * core.set_sliders(start, build).figure.height == pytest.approx(height, abs=0.05)
    woman, man = (core.set_sliders(core.reset(typed, "body"), {"masculinity": x}).figure.height for x in (0, 1))
    assert man > woman + 0.05


def test_set_centimetres_outlive_a_new_estimate(avatar, networks):
    edited = core.set_cut(core.set_sliders(avatar, {"height": 190, "waist_girth": 90}), "top", {"sleeve": 33})
    edited = core.turn_joint(
        core.paint(edited, [chest := texel_near((0, 1.25, 0.15), "top")], (1, 2, 3)), "head", (0, 30, 0)
    )
    knee = avatar.observations[0].keypoints.points[13]
    again = core.move_keypoints(edited, {"left_knee": knee + np.array([5, 40])}, networks=networks)
    assert again.estimate is not avatar.estimate and again.edits.turns == edited.edits.turns
    assert core.measure(again)["waist_girth"] == 90 and again.figure.height == pytest.approx(1.9, abs=1e-3)
    assert core.pick_colour(again, chest) == (1, 2, 3) and core.parts_of(again)["top"]["sleeve"].value == 33


def sculpt_file(avatar, folder, change):
    core.export_rest_body(avatar, folder / "body.obj")
    mesh = trimesh.load_mesh(folder / "body.obj", process=False)
    vertices, faces = change(np.array(mesh.vertices), np.array(mesh.faces))
    trimesh.Trimesh(vertices, faces, process=False).export(folder / "hump.obj")
    return folder / "hump.obj"


def test_a_sculpt_becomes_a_slider(avatar, tmp_path):
    def hump(vertices, faces):
        return vertices - np.outer(
            np.exp(-(((vertices - (0, 1.35, -0.08)) / 0.1) ** 2).sum(axis=1)), (0, 0, 0.05)
        ), faces

    sculpted = core.import_sculpt(avatar, sculpt_file(avatar, tmp_path, hump))
    moved = [
        abs(core.set_sliders(sculpted, {"hump": x}).figure.rest[0] - avatar.figure.rest[0]).max() for x in (0, 0.5, 1)
    ]
    assert moved == pytest.approx([0, moved[2] / 2, 0.045], abs=0.006)
    assert not replace(core.reset(sculpted, "body").edits, sculpts=())
    with pytest.raises(core.ManikinError, match="already a slider"):
        core.import_sculpt(sculpted, tmp_path / "hump.obj")


def widened(path, heights, factor, keep_name=True):
    """A copy of an exported rest body, with the trunk or the legs wider between two heights."""
    lines = path.read_text().splitlines()
    for number, line in enumerate(lines):
        if line.startswith("v "):
            x, y, z = map(float, line.split()[1:])
            by = factor if heights[0] < y < heights[1] and (abs(x) < 0.2 or y < 0.7) else 1
            lines[number] = f"v {by * x:.6f} {y:.6f} {by * z:.6f}"
    copy = path.with_name(f"{path.stem}-{heights[0]}-{factor}.obj")
    copy.write_text("\n".join(line for line in lines if keep_name or not line.startswith("o ")))
    return copy


@pytest.mark.parametrize("keep_name", [True, False], ids=["object's name kept", "name lost"])
def test_a_sculpt_cancels_nothing_that_was_done_since_its_export(avatar, tmp_path, keep_name):
    trunk, legs, plain = (0.9, 1.3), (0.1, 0.7), core.measure(avatar)
    core.export_rest_body(avatar, first := tmp_path / "first.obj")
    one = core.import_sculpt(avatar, widened(first, trunk, 1.1, keep_name))
    core.export_rest_body(one, second := tmp_path / "second.obj")
    slimmed = core.set_sliders(avatar, {"waist_girth": plain["waist_girth"] - 6})
    assert core.measure(one)["waist_girth"] == pytest.approx(1.1 * plain["waist_girth"], abs=0.5)
    for before, exported in ((one, first), (one, second), (slimmed, first)):
        after = core.measure(core.import_sculpt(before, widened(exported, legs, 1.05, keep_name)))
        assert after["waist_girth"] == core.measure(before)["waist_girth"]
        assert after["calf_girth"] > plain["calf_girth"] + 0.3


@pytest.mark.parametrize(
    "since", [{"weight": 0.9}, {"age": 0.8, "fat": 0.3, "jaw_width": 0.5, "hip_girth": 104, "height": 181}]
)
def test_a_sculpt_is_the_same_whatever_sliders_moved_since_its_export(avatar, tmp_path, since):
    exported = core.set_sliders(avatar, {"weight": 0.45, "chest_girth": core.measure(avatar)["chest_girth"] - 3})
    core.export_rest_body(exported, path := tmp_path / "body.obj")
    sculpt = widened(path, (0.2, 0.45), 1.1, keep_name=False)
    at_once, later = (core.import_sculpt(each, sculpt) for each in (exported, core.set_sliders(exported, since)))
    assert abs(at_once.edits.sculpts[0].steps).max() > 0.01
    assert abs(later.edits.sculpts[0].steps - at_once.edits.sculpts[0].steps).max() < 0.002


def test_two_sculpts_of_one_place_add_up(avatar, tmp_path):
    core.export_rest_body(avatar, path := tmp_path / "body.obj")
    both = core.import_sculpt(
        core.import_sculpt(avatar, widened(path, (0.9, 1.3), 1.1)), widened(path, (0.9, 1.3), 1.08)
    )
    assert core.measure(both)["waist_girth"] == pytest.approx(1.18 * core.measure(avatar)["waist_girth"], abs=0.8)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (trimesh.remesh.subdivide, "do not subdivide"),
        (lambda v, f: (v[::-1], len(v) - 1 - f), "another order"),
        (lambda v, f: (100 * v, f), "in metres"),
        (lambda v, f: (v[:, [0, 2, 1]], f), "Y up"),
        (lambda v, f: (v + 0.3, f), "moved or turned"),
        (lambda v, f: (v, f), "nothing has been sculpted"),
    ],
)
def test_a_mesh_that_does_not_match_says_why(avatar, tmp_path, change, reason):
    with pytest.raises(core.UnreadableFileError, match=reason):
        core.import_sculpt(avatar, sculpt_file(avatar, tmp_path, change))
