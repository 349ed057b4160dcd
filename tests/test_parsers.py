import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from manikin.core import UnreadableFileError
from manikin.core.formats.boxes import box_key, read_boxes
from manikin.core.formats.bvh import read_bvh
from manikin.core.formats.clips import read_clip
from manikin.core.formats.identities import read_identities
from manikin.core.formats.makehuman import read_mhclo
from manikin.core.formats.obj import read_obj

BVH = """HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
JOINT Leg { OFFSET 1 0 0 CHANNELS 3 Zrotation Yrotation Xrotation End Site { OFFSET 0 -1 0 } } }
MOTION Frames: 1 Frame Time: 0.1
5 5 5 90 0 0 0 0 90"""
CLOTHES = {
    "a.mhclo": "obj_file a.obj \n material a.mhmat \n y_scale 0 1 2 \n 0 \n 1 \n 0 1 2 0.5 0.5 0 0 4 0",
    "a.obj": "v 0 0 0 \n v 1 0 0 \n v 0 1 0 \n vt 0 0 \n vt 1 0 \n vt 1 1 \n f 1/1 2/2 3/3",
    "a.mhmat": "diffuseTexture a.png \n diffuseColor 1 1 1",
}
OBJ = "v 0 0 0 \n v 1 0 0 \n v 1 1 0 \n v 0 1 0 # a comment \n vt 0 0 \n vn 0 0 1 \n f 1/1/1 2/1/1 -2/1/1 -1/-1/1"
BOXES = '{ "é.jpg" : [ 1 , 2 , 3.5 , 4 ] }'


@st.composite
def garbled(draw, text):
    words = text.split(" ")
    junk = st.sampled_from([*words, "", "-1", "nan", "1e999", "9" * 30, "\0", "²"]) | st.text(max_size=4)
    for _ in range(draw(st.integers(1, 3))):
        words[draw(st.integers(0, len(words) - 1))] = draw(junk)
    return " ".join(words).encode(errors="replace")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsers")
    Image.new("RGB", (2, 2), "red").save(folder / "a.png")
    return folder


def clothes_from(folder, changes):
    for name, text in CLOTHES.items():
        (folder / name).write_bytes(changes.get(name, text.encode()))
    return read_mhclo(folder / "a.mhclo", np.eye(3), 4)


def test_bvh_rotations_compose_down_the_chain(folder):
    (folder / "a.bvh").write_text(BVH.replace("\n", "\r\n"), "utf-8-sig")
    motion = read_bvh(folder / "a.bvh")
    assert motion.parents == [-1, 0, 1]
    assert motion.rotations[0, 1] == pytest.approx(np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]))


def test_clothes_with_no_texture_have_their_materials_colour(folder):
    assert (clothes_from(folder, {"a.mhmat": b"diffuseColor 1 0.2 0"}).texture == (255, 51, 0, 255)).all()


def test_clothes_are_pinned_and_scaled(folder):
    clothes = clothes_from(folder, {})
    assert clothes.vertices.tolist() == [[1, 0, 0], [0, 1, 0], [0.5, 2.5, 0]]
    assert clothes.uv.tolist() == [[[0, 1], [1, 1], [1, 0]]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_boxes_read_as_editors_save_them(folder, encoding):
    (folder / "a.json").write_text(BOXES, encoding)
    assert read_boxes(folder / "a.json")[box_key("e\N{COMBINING ACUTE ACCENT}.jpg")] == [1, 2, 3.5, 4]


@given(garbled(BVH))
def test_fuzzed_bvh_reads_or_is_refused(folder, content):
    (folder / "a.bvh").write_bytes(content)
    with suppress(UnreadableFileError):
        assert np.isfinite(read_bvh(folder / "a.bvh").rotations).all()


@given(st.sampled_from(list(CLOTHES)).flatmap(lambda name: st.tuples(st.just(name), garbled(CLOTHES[name]))))
def test_fuzzed_clothes_read_or_are_refused(folder, change):
    with suppress(UnreadableFileError):
        clothes = clothes_from(folder, dict([change]))
        assert np.isfinite(clothes.vertices[clothes.faces]).all() and np.isfinite(clothes.uv).all()


@given(garbled(BOXES))
def test_fuzzed_boxes_read_or_are_refused(folder, content):
    (folder / "a.json").write_bytes(content)
    with suppress(UnreadableFileError):
        assert all(np.shape(box) == (4,) for box in read_boxes(folder / "a.json").values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_quad_becomes_two_triangles(folder, encoding):
    (folder / "b.obj").write_text(OBJ.replace("\n", "\r\n"), encoding)
    mesh = read_obj(folder / "b.obj")
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3]] and len(mesh.edges) == 4 and mesh.uv.shape == (2, 3, 2)


@given(garbled(OBJ))
def test_fuzzed_meshes_read_or_are_refused(folder, content):
    (folder / "b.obj").write_bytes(content)
    with suppress(UnreadableFileError):
        mesh = read_obj(folder / "b.obj")
        assert np.isfinite(mesh.vertices[mesh.faces]).all()


@given(st.data())
def test_fuzzed_clips_play_or_are_refused(folder, walk, data):
    (folder / "b.bvh").write_bytes(data.draw(garbled(walk.read_text().replace("\n", " "))))
    with suppress(UnreadableFileError):
        clip = read_clip(folder / "b.bvh")
        assert np.isfinite(clip.pose(0)).all() and np.isfinite(clip.travel).all()


@given(st.integers(0, 20), st.binary(max_size=3))
def test_fuzzed_pickles_read_or_are_refused(folder, start, junk):
    whole = pickle.dumps([2, 7, 1000], 2)
    (folder / "a.pkl").write_bytes(whole[:start] + junk + whole[start + 1 :])
    with suppress(UnreadableFileError):
        assert all(isinstance(number, int) for number in read_identities(folder / "a.pkl"))
