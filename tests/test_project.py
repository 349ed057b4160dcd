import dataclasses
import io
import json
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from functools import reduce
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from atlas import texel_near
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import SAMPLE

from manikin import core
from manikin.core.formats import project as project_format
from manikin.core.outfit.skirt import plain_skirt
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit

VERSION_1 = Path(__file__).parent / "data" / "version-1.manikin"
VERSION_2 = VERSION_1.with_name("version-2.manikin")  # with one of every kind of edit


def assert_same(first, second, name="avatar"):
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name), field.name)
    elif isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair, name)
    elif isinstance(first, dict):
        assert first.keys() == second.keys(), name
        for key in first:
            assert_same(first[key], second[key], key)
    elif name in ("normal", "shading"):  # stored as bytes
        assert abs(first - second).max() < 0.02, name
    elif name == "photo":  # stored as JPEG
        assert abs(first.astype(int) - second).mean() < 1.5
    else:
        assert np.array_equal(first, second), name


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def open_or_refuse(path):
    with suppress(core.UnreadableFileError):
        avatar = core.load_project(path)
        lit = core.set_sliders(avatar, {"even_light": 0.5}) if avatar.figure.parts else avatar
        surface, worn = core.surface_of(avatar.figure), set(core.parts_of(avatar))
        drawn = draw(surface, lit.texture, Orbit().camera((32, 32)), 1, avatar.normal_map)
        assert drawn.shape[0] == 32 and avatar.observed.ndim == 2
        assert worn >= set(core.parts_of(core.reset(avatar))) & {"top"}


@pytest.fixture(scope="module")
def restyled(networks, sample):
    """Small, and with one of every kind of outfit edit."""
    avatar = core.make_avatar(np.ascontiguousarray(sample[::4, ::4]), texture_size=512, networks=networks)
    avatar = core.take_off(core.put_on(core.change_kind(avatar, "trousers"), "outer"), "shoes")
    avatar = core.recolour(core.set_cut(avatar, "top", {"sleeve": 30}), "hair", (200, 90, 30))
    return core.brush(avatar, "pull", [texel_near((0, 1.25, 0.15), "top")])


@pytest.fixture(scope="module")
def version_3(restyled, tmp_path_factory):
    core.save_project(restyled, path := tmp_path_factory.mktemp("restyled") / "a.manikin")
    return path


@pytest.fixture(scope="module", params=[2, 3])
def stored(request, version_3):
    """A project, and of its members and the keys of its description, those that are new in its version."""
    if request.param == 2:
        return VERSION_2, "", [()]
    return (
        version_3,
        "parts|fabrics|relief|normal|light|label|shading",
        [("parts",), ("edits", "cuts"), ("edits", "fabrics")],
    )


def test_a_project_opens_as_it_was_saved(restyled, tmp_path):
    doubted = core.Avatar(dataclasses.replace(restyled.estimate, doubts=("Unsure.",)), restyled.edits)
    core.save_project(doubted, tmp_path / "a.manikin")
    assert_same(doubted, core.load_project(tmp_path / "a.manikin"))


def test_one_surface_with_a_skirt_opens_as_it_was_saved(tmp_path):
    estimate = core.load_project(VERSION_2).estimate
    figure = dataclasses.replace(estimate.figure, skirt=plain_skirt(0.6))
    core.save_project(skirted := core.Avatar(dataclasses.replace(estimate, figure=figure)), tmp_path / "a.manikin")
    assert_same(skirted, core.load_project(tmp_path / "a.manikin"))


def test_a_project_keeps_none_of_the_photos_metadata(networks, tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "home address"
    with Image.open(SAMPLE) as image:
        image.save(tmp_path / "a.jpg", exif=exif)
    core.write_results(core.make_avatar(tmp_path / "a.jpg", networks=networks), tmp_path / "out")
    assert not any(b"home address" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_a_failed_save_leaves_the_earlier_file(avatar, tmp_path):
    (tmp_path / "a.manikin").write_text("earlier")
    with pytest.raises(TypeError):
        core.save_project(
            core.Avatar(dataclasses.replace(avatar.estimate, seconds={"unwritable": object()})), tmp_path / "a.manikin"
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_saving_again_loses_nothing_of_the_photo(project, tmp_path):
    core.save_project(first := core.load_project(project), tmp_path / "again.manikin")
    assert np.array_equal(
        core.load_project(tmp_path / "again.manikin").observations[0].photo, first.observations[0].photo
    )


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
@pytest.mark.parametrize("fate", ["SIG_DFL", "SIG_IGN"], ids=["killed", "no room"])
def test_a_save_that_stops_halfway_leaves_the_earlier_file(project, tmp_path, fate):
    script = f"""
import resource, signal, sys
from manikin import core
avatar = core.load_project(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.{fate})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
core.save_project(avatar, "a.manikin")
"""
    (tmp_path / "a.manikin").write_text("earlier")
    done = subprocess.run([sys.executable, "-c", script, project], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode < 0 if fate == "SIG_DFL" else "a.manikin" in done.stderr) and done.returncode
    assert (tmp_path / "a.manikin").read_text() == "earlier"


def test_newer_and_oversized_projects_say_so(tmp_path, monkeypatch):
    newer = rewritten(
        VERSION_2, tmp_path / "a.manikin", lambda _, content: content.replace(b'"version": 2', b'"version": 99')
    )
    with pytest.raises(core.UnreadableFileError, match="newer Manikin"):
        core.load_project(newer)
    monkeypatch.setattr(project_format, "MAX_BYTES", 1000)
    with pytest.raises(core.UnreadableFileError, match="unpacks to more"):
        core.load_project(VERSION_1)


@given(st.data())
def test_fuzzed_members_open_or_are_refused(stored, tmp_path_factory, data):
    source, members, _ = stored
    with zipfile.ZipFile(source) as archive:
        victim = data.draw(st.sampled_from([name for name in archive.namelist() if re.search(members, name)]))
    start, junk = data.draw(st.integers(0, 200)), data.draw(st.binary(max_size=6))
    path = tmp_path_factory.getbasetemp() / "fuzzed.manikin"
    rewritten(source, path, lambda name, old: old[:start] + junk + old[start + 3 :] if name == victim else old)
    open_or_refuse(path)


@pytest.mark.parametrize("victim", ["normal_map.png", "light.png", "texture.png", "edits/fabrics/skirt/0.png"])
def test_pictures_of_another_kind_or_none_open_or_are_refused(version_3, tmp_path, victim):
    others = [None]
    for mode, size in product(("L", "RGB", "RGBA"), ((1, 1), (512, 512), (3, 512))):
        Image.new(mode, size).save(content := io.BytesIO(), "PNG")
        others.append(content.getvalue())
    for other in others:
        open_or_refuse(
            rewritten(version_3, tmp_path / "a.manikin", lambda n, old, new=other: new if n == victim else old)
        )


@given(st.data())
def test_fuzzed_descriptions_open_or_are_refused(stored, tmp_path_factory, data):
    source, _, starts = stored
    with zipfile.ZipFile(source) as archive:
        description = json.loads(archive.read("project.json"))
    node = reduce(dict.get, data.draw(st.sampled_from(starts)), description)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or not node[key] or data.draw(st.integers(0, 3)) == 0:
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, "text", "top", [], {}, -1, 0, 1e30, float("nan"), [[1]]]))
    path = tmp_path_factory.getbasetemp() / "fuzzed.manikin"
    rewritten(source, path, lambda name, old: json.dumps(description) if name == "project.json" else old)
    open_or_refuse(path)
