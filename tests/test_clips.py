import copy
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skeletons as rigs
from hypothesis import given
from hypothesis import strategies as st

from manikin import core
from manikin.core.base.arrays import unit
from manikin.core.body.builtin_clips import BUILTIN_CLIPS, builtin_clip
from manikin.core.body.limbs import PLACE
from manikin.core.body.model import load_body
from manikin.core.body.skeleton import bone_transforms, four_bone_skin, posed_joints, skin
from manikin.core.editing.posing import at_frame
from manikin.core.formats.clips import read_clip
from manikin.core.formats.fbx import find_blender, run_blender

body, TRUTH = load_body(), rigs.performance()
DATA = Path(__file__).parent / "data"
TIME = np.arange(rigs.FRAMES) * rigs.FRAME_TIME
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
LIMBS = {
    (f"{word}{start}", f"{word}{end}"): (f"{ours}.{side}", f"{next_of_ours}.{side}")
    for word, side in (("Left", "L"), ("Right", "R"))
    for start, end, ours, next_of_ours in (
        ("UpLeg", "Leg", "upperleg01", "lowerleg01"),
        ("Leg", "Foot", "lowerleg01", "foot"),
        ("Arm", "ForeArm", "upperarm01", "lowerarm01"),
        ("ForeArm", "Hand", "lowerarm01", "wrist"),
    )
}
needs_blender = pytest.mark.skipif(not find_blender(), reason="needs Blender")


@pytest.fixture(scope="module")
def figure():
    return core.load_project(DATA / "version-2.manikin").figure


def played(figure, clip, frames=None):
    """The bare body's joints by name (frames, 3), and its vertices (frames, V, 3)."""
    joints, skins = [], []
    for frame in frames or range(len(clip.world)):
        posed = at_frame(figure, clip, frame)
        transforms = bone_transforms(figure.rest[1], posed.pose)
        joints.append(posed_joints(figure.rest[1], transforms) + posed.position)
        skins.append(skin(figure.rest[0], *four_bone_skin(), transforms) + posed.position)
    return dict(zip(body.bone_names, np.swapaxes(joints, 0, 1), strict=True)), np.array(skins)


def degrees(first, second):
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(axis=-1), -1, 1)))


def check_performance(figure, clip, head=True):
    joints, vertices = played(figure, clip)
    for theirs, (start, end) in LIMBS.items():
        assert degrees(joints[end] - joints[start], TRUTH.direction(*theirs)).max() < 8, theirs
    for theirs, ours in (("Hips", "root"), ("Spine2", "spine01"), ("RightFoot", "foot.R"), ("Head", "head"))[
        : 3 + head
    ]:
        wanted = TRUTH.rotations[1:, TRUTH.names.index(theirs)]
        assert degrees(clip.world[:, PLACE[ours]].mT, wanted.mT).max() < 8, theirs
    assert clip.travel[-1, ::2] == pytest.approx((0, 60 / rigs.LEG_CM), abs=0.02)
    assert abs(vertices[..., 1].min(axis=1)).max() < 0.002
    assert clip.frame_time == pytest.approx(rigs.FRAME_TIME, rel=0.01)


RIGS = {
    "plain": (TRUTH, {}),
    "another order of axes": (TRUTH, {"order": "XYZ"}),
    "Z up, in metres": (rigs.in_axes(TRUTH, (90, 0, 0), 0.01), {}),
    "Z up only in motion": (rigs.in_axes(TRUTH, (90, 0, 0), rest_too=False), {}),
    "facing backwards": (rigs.in_axes(TRUTH, (0, 180, 0)), {}),
    "bones along X": (rigs.bones_along_x(TRUTH), {}),
    "twist bones": (rigs.with_twist_bones(TRUTH), {}),
    "no fingers or toes": (rigs.without(TRUTH, "Toe", *FINGERS), {}),
    "travel below the root": (rigs.with_joint(TRUTH, "Floor", None, "Hips", 0), {"positions": "in place"}),
    "positions added to offsets": (TRUTH, {"positions": "added"}),
}


@pytest.mark.parametrize("naming", [lambda rig: rig, rigs.nameless], ids=["named", "nameless"])
@pytest.mark.parametrize("kind", RIGS)
def test_one_performance_plays_alike_on_any_rig(figure, tmp_path, kind, naming):
    rig, options = RIGS[kind]
    check_performance(figure, read_clip(rigs.write_bvh(naming(rig), tmp_path / "a.bvh", **options)))


def test_positions_without_rotations_play(figure, tmp_path):
    path = rigs.write_bvh(rigs.positions_only(TRUTH), tmp_path / "a.bvh", positions="in place")
    check_performance(figure, read_clip(path), head=False)


def test_the_knees_outweigh_swapped_names(figure, tmp_path):
    names = [name.replace("Left", "#").replace("Right", "Left").replace("#", "Right") for name in TRUTH.names]
    check_performance(figure, read_clip(rigs.write_bvh(replace(TRUTH, names=names), tmp_path / "a.bvh")))


def test_a_climb_keeps_its_height(figure, tmp_path):
    path = rigs.write_bvh(rigs.performance(np.clip(200 * (TIME - 0.2), 0, 50)), tmp_path / "a.bvh")
    assert played(figure, read_clip(path))[1][[0, -1], :, 1].min(axis=1) == pytest.approx((0, 0.5), abs=0.06)


def test_a_leading_t_pose_is_dropped(figure, tmp_path):
    rows = [0, *range(rigs.FRAMES + 1)]
    rig = replace(TRUTH, rotations=TRUTH.rotations[rows], positions=TRUTH.positions[rows])
    check_performance(figure, read_clip(rigs.write_bvh(rig, tmp_path / "a.bvh")))


def test_someone_who_lies_down_is_not_stood_up(tmp_path):
    lying = rigs.performance(-87, Hips=(-90, 0, 0), LeftLeg=(0, 0, 0))
    assert abs(read_clip(rigs.write_bvh(lying, tmp_path / "a.bvh")).world[:, 0, 1, 1]).max() < 0.1


@pytest.mark.parametrize("kind", ["plain", "bones along X"])
def test_the_finger_that_bends_is_the_one_that_bent(figure, tmp_path, kind):
    clip = read_clip(rigs.write_bvh(rigs.nameless(RIGS[kind][0]), tmp_path / "a.bvh"))
    joints, _ = played(figure, clip)
    for number, finger in enumerate(FINGERS, start=1):
        for bone in (1, 2):
            ours = joints[f"finger{number}-{bone + 1}.L"] - joints[f"finger{number}-{bone}.L"]
            assert degrees(ours, TRUTH.direction(f"Left{finger}{bone}", f"Left{finger}{bone + 1}")).max() < 12
    if kind == "plain":  # the right hand's fingers never leave their rest, so they are at ease
        assert clip.fingers[0, 15:] == pytest.approx(builtin_clip("wave").fingers[0, 15:], abs=1e-5)


LEAP = np.maximum(30 - 490 * (TIME - 0.4) ** 2, 0)


@pytest.mark.parametrize(
    ("height", "wanted"),
    [(-9 * TIME, 0), (40 + 0 * TIME, 0), (np.where(np.arange(rigs.FRAMES) == 9, -50, 0), 0), (LEAP, LEAP)],
    ids=["drift", "a raised floor", "a glitch", "a jump"],
)
def test_only_a_jump_leaves_the_floor(figure, tmp_path, height, wanted):
    _, vertices = played(figure, read_clip(rigs.write_bvh(rigs.performance(height), tmp_path / "a.bvh")))
    assert abs(100 * vertices[..., 1].min(axis=1) - wanted).max() < 4


def four_legged():
    turns = {"Hips": (90, 0, 0), "LeftUpLeg": (-90, 0, 0), "RightUpLeg": (-90, 0, 0), "LeftLeg": (20, 0, 0)}
    rig = rigs.performance(**turns, LeftArm=(0, -90, 0), RightArm=(0, 90, 0), LeftForeArm=(0, 0, 0))
    rows = [1, *range(1, rigs.FRAMES + 1)]
    return replace(rigs.positions_only(rig), positions=rig.positions[rows])


@pytest.mark.parametrize(
    ("rig", "cause"),
    [
        (rigs.without(TRUTH, "Left"), "no two arms and two legs"),
        (rigs.without(TRUTH, "UpLeg"), "no two arms and two legs"),
        (rigs.without(TRUTH, "Spine", "Leg"), "no pair of limbs"),
        (four_legged(), "four legs"),
        (rigs.nameless(rigs.without(rigs.performance(LeftLeg=(0, 0, 0)), "Toe")), "its left from its right"),
    ],
)
def test_what_is_no_person_is_refused(tmp_path, rig, cause):
    with pytest.raises(core.UnreadableFileError, match=rf"a\.bvh: not a human skeleton.*{cause}"):
        read_clip(rigs.write_bvh(rig, tmp_path / "a.bvh"))


@pytest.mark.parametrize(
    "change",
    [("\n", "\r\n"), (" ", "\t"), (".", ","), ("Frames: 24", "Frames:25"), ("\n{", "{"), ("Left", "Bip01 L ")],
)
def test_bvh_reads_as_exporters_write_it(figure, tmp_path, change):
    path = rigs.write_bvh(TRUTH, tmp_path / "a.bvh")
    path.write_bytes(path.read_text().replace(*change).encode())
    check_performance(figure, read_clip(path))


def test_a_bvh_that_is_cut_short_is_refused(tmp_path):
    path = rigs.write_bvh(TRUTH, tmp_path / "a.bvh")
    path.write_text(path.read_text()[:-100])
    with pytest.raises(core.UnreadableFileError, match="numbers for 24 frames"):
        read_clip(path)


@pytest.mark.parametrize("name", ["bones-along-x", "cmu-with-chest", "feet-sink", "older-makehuman", "rest-is-no-pose"])
def test_public_clips_stand_on_the_floor(figure, shared, name):
    clip = read_clip(shared / "clips" / f"{name}.bvh")
    joints, vertices = played(figure, clip, range(0, len(clip.world), 10))
    assert (joints["head"][:, 1] > 0.7 * figure.height).all() and abs(vertices[..., 1].min(axis=1)).max() < 0.015
    assert np.linalg.norm(joints["upperarm01.L"] - joints["upperarm01.R"], axis=1).min() > 0.15 * figure.height
    assert name != "bones-along-x" or clip.travel[-1, 2] > 4


@pytest.mark.parametrize(
    ("suffix", "interpolation", "every"), [(".glb", "LINEAR", 6), (".gltf", "CUBICSPLINE", 6), (".GLB", "STEP", 1)]
)
def test_gltf_animations_play(figure, tmp_path, suffix, interpolation, every):
    made = rigs.gltf_of({"Take": rigs.bones_along_x(TRUTH)}, interpolation, every)
    clip = read_clip(rigs.write_gltf(*made, tmp_path / f"a{suffix}"))
    check_performance(figure, clip)
    assert clip.name == "a" and clip.fingers is not None


def test_gltf_data_is_read_only_from_its_own_folder(figure, tmp_path):
    document, data = rigs.gltf_of({"Take": TRUTH})
    (tmp_path / "inner").mkdir()
    (tmp_path / "my keys.bin").write_bytes(data)
    for path, uri in ((tmp_path / "a.gltf", "my%20keys.bin"), (tmp_path / "inner/a.gltf", "../my%20keys.bin")):
        path.write_text(json.dumps(document | {"buffers": [{"uri": uri}]}))
    check_performance(figure, read_clip(tmp_path / "a.gltf"))
    with pytest.raises(core.UnreadableFileError, match="not in its folder"):
        read_clip(tmp_path / "inner/a.gltf")


def test_of_several_animations_the_longest_plays_unless_one_is_named(tmp_path):
    avatar = core.load_project(DATA / "version-2.manikin")
    short = replace(TRUTH, rotations=TRUTH.rotations[:6], positions=TRUTH.positions[:6])
    path = rigs.write_gltf(*rigs.gltf_of({"Short": short, "Long": TRUTH}), tmp_path / "a#1.glb")
    clips = [core.load_clip(avatar, name).edits.clip for name in (path, f"{path}#short")]
    assert [(clip.name, len(clip.world)) for clip in clips] == [("a#1 Long", 24), ("a#1 Short", 5)]
    assert core.animations_in(path) == ("Short", "Long")
    with pytest.raises(core.UnreadableFileError, match="only Short, Long"):
        core.load_clip(avatar, f"{path}#Run")
    with pytest.raises(core.UnreadableFileError, match="idle, walk, wave"):
        core.load_clip(avatar, "run")


@pytest.mark.parametrize("rig", ["full", "mixamo"])
def test_an_exported_clip_reads_back(tmp_path, rig):
    avatar = core.load_clip(core.load_project(DATA / "version-2.manikin"), "wave")
    core.export(avatar, tmp_path / "a.glb", rig=rig)
    (before, _), (after, _) = (
        played(avatar.figure, clip, [60]) for clip in (avatar.edits.clip, read_clip(tmp_path / "a.glb"))
    )
    assert max(np.linalg.norm(after[name] - before[name]) for name in before) < 0.04


SMALL = rigs.gltf_of({"Take": rigs.without(TRUTH, *FINGERS)}, every=12)


@given(st.data())
def test_fuzzed_gltf_plays_or_is_refused(tmp_path_factory, data):
    document, keys = copy.deepcopy(SMALL[0]), bytearray(SMALL[1])
    holder, key = document, data.draw(st.sampled_from(sorted(document)))
    for _ in range(data.draw(st.integers(0, 5))):
        if isinstance(inner := holder[key], dict | list):
            holder, key = (
                inner,
                data.draw(st.sampled_from(sorted(inner) if isinstance(inner, dict) else range(len(inner)))),
            )
    holder[key] = data.draw(
        st.sampled_from([None, -1, 0, 1, 3, 10**12, 0.5, 1e300, float("nan"), "", [], {}, [0, 0, 0]])
    )
    keys[data.draw(st.integers(0, len(keys) - 1))] = data.draw(st.integers(0, 255))
    path = rigs.write_gltf(document, bytes(keys), tmp_path_factory.getbasetemp() / "fuzzed.glb")
    path.write_bytes(path.read_bytes()[: data.draw(st.sampled_from([None] * 9 + [3, 15, 500, -40]))])
    with suppress(core.UnreadableFileError):
        clip = read_clip(path)
        assert all(np.isfinite(each).all() for each in (clip.pose(0), clip.travel, clip.clearance, clip.frame_time))


@needs_blender
def test_fbx_animations_play(figure, tmp_path):
    rigs.write_bvh(TRUTH, tmp_path / "a.bvh")
    script = """
import bpy, builtins
builtins.open = lambda name, mode="r", *rest, real=open, **options: real(name, mode.replace("U", ""), *rest, **options)
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.context.scene.render.fps = 30
bpy.ops.import_anim.bvh(filepath="a.bvh", global_scale=0.01)
bpy.ops.export_scene.fbx(filepath="a.fbx", add_leaf_bones=False, bake_anim_use_nla_strips=False)
"""  # Debian 12's importer opens files in a mode that its Python no longer has.
    run_blender(find_blender(), script, tmp_path)
    check_performance(figure, read_clip(tmp_path / "a.fbx"))


@needs_blender
def test_a_damaged_fbx_is_refused(tmp_path):
    (tmp_path / "a.fbx").write_bytes(b"Kaydara FBX Binary  \0\x1a\0" + bytes(range(99)))
    with pytest.raises(core.UnreadableFileError, match=r"a\.fbx: not an FBX animation"):
        read_clip(tmp_path / "a.fbx")


def test_an_fbx_without_blender_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("MANIKIN_BLENDER", str(tmp_path / "absent"))
    (tmp_path / "a.fbx").touch()
    with pytest.raises(core.ManikinError, match="needs Blender"):
        read_clip(tmp_path / "a.fbx")


@pytest.mark.parametrize("name", BUILTIN_CLIPS)
def test_built_in_clips_loop_smoothly_on_the_floor(figure, name):
    clip = builtin_clip(name)
    joints, vertices = played(figure, clip)
    paths = np.stack(list(joints.values()), axis=1) - joints["root"][:, None] * (0, 0, 1)
    assert abs(paths[0] - paths[-1]).max() < 1e-4 and np.ptp(paths, axis=0).max() > 0.04
    assert abs(np.diff([*paths, *paths[1:3]], 2, axis=0)).max() < 0.05
    assert abs(vertices[..., 1].min(axis=1)).max() < 0.002
    assert clip.frame_at((len(clip.world) - 0.5) * clip.frame_time) == 0


def test_the_walk_does_not_slide_and_the_wave_is_at_head_height(figure):
    joints, _ = played(figure, builtin_clip("walk"))
    assert np.ptp(joints["foot.L"][4:11], axis=0).max() < 0.015 and np.ptp(joints["root"][:, 2]) > 1
    joints, _ = played(figure, builtin_clip("wave"), range(35, 80))
    assert (joints["finger3-3.R"][:, 1] > joints["neck01"][:, 1]).all() and np.ptp(joints["wrist.R"][:, 0]) > 0.08


def test_a_project_keeps_all_of_a_clip(tmp_path):
    avatar = core.load_clip(core.load_project(DATA / "version-2.manikin"), "wave")
    core.save_project(avatar, tmp_path / "a.manikin")
    reopened = core.load_project(tmp_path / "a.manikin").edits.clip
    assert all(np.array_equal(value, getattr(reopened, name)) for name, value in vars(avatar.edits.clip).items())


def test_a_version_2_clip_plays_as_it_did():
    avatar = core.load_project(DATA / "version-2.manikin")
    joints, _ = played(avatar.figure, avatar.edits.clip, [4])
    as_in_0_3_1 = [-0.0, 0.9765, 0.4298, 0.2587, 0.7288, 0.4884, 0.0929, 0.3796, 1.1566]
    assert np.ravel([joints["root"], joints["finger2-3.L"], joints["toe1-2.L"]]) == pytest.approx(as_in_0_3_1, abs=1e-4)
