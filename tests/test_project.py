import dataclasses
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from manikin import core, resources
from manikin.core.formats import project as project_format
from manikin.core.outfit.skirt import plain_skirt

VERSION_1 = Path(__file__).parent / "data" / "version-1.manikin"
VERSION_2 = VERSION_1.with_name("version-2.manikin")  # with one of every kind of edit


def assert_same(first, second, name="avatar"):
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name), field.name)
    elif isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair, name)
    elif name == "photo":  # stored as JPEG
        assert abs(first.astype(int) - second).mean() < 1.5
    else:
        assert np.array_equal(first, second), name


def rewritten(target, change):
    with zipfile.ZipFile(VERSION_2) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_project_opens_as_it_was_saved(avatar, tmp_path):
    figure = dataclasses.replace(avatar.figure, skirt=plain_skirt(0.6))
    skirted = core.Avatar(dataclasses.replace(avatar.estimate, figure=figure, doubts=("Unsure.",)))
    core.save_project(skirted, tmp_path / "a.manikin")
    assert_same(skirted, core.load_project(tmp_path / "a.manikin"))


def test_a_version_1_project_still_opens_and_draws_itself():
    avatar = core.load_project(VERSION_1)
    drawn, observation = core.render_avatar(avatar), avatar.observations[0]
    covered, mask = drawn[..., 3] > 0, observation.mask() > 0
    assert (covered & mask).sum() / (covered | mask).sum() > 0.8
    assert np.median(abs(drawn[covered, :3].astype(int) - observation.photo[covered])) < 10
    assert avatar.trace.attention((0.4, 0.3)).sum() == pytest.approx(1, abs=1e-3)


def test_a_project_keeps_none_of_the_photos_metadata(networks, tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "home address"
    with Image.open(resources.SAMPLE_PICTURE) as image:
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


def test_a_version_2_project_opens_with_its_edits():
    avatar = core.load_project(VERSION_2)
    edits, measured = avatar.edits, core.sliders(avatar)
    assert [round(measured[name].value, 1) for name in ("height", "waist_girth", "weight", "grin")] == [
        181,
        88,
        0.7,
        0.5,
    ]
    assert (edits.preset, edits.turns, len(edits.clip.world)) == ("waving", {"head": (0, 20, 0)}, 5)
    assert core.pick_colour(avatar, (0.4, 0.3)) == (9, 200, 9) and edits.brushwork.offsets.any()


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
    newer = rewritten(tmp_path / "a.manikin", lambda _, content: content.replace(b'"version": 2', b'"version": 99'))
    with pytest.raises(core.UnreadableFileError, match="newer Manikin"):
        core.load_project(newer)
    monkeypatch.setattr(project_format, "MAX_BYTES", 1000)
    with pytest.raises(core.UnreadableFileError, match="unpacks to more"):
        core.load_project(VERSION_1)


@given(st.data())
def test_fuzzed_members_open_or_are_refused(tmp_path_factory, data):
    with zipfile.ZipFile(VERSION_2) as archive:
        victim = data.draw(st.sampled_from(archive.namelist()))
    start, junk = data.draw(st.integers(0, 200)), data.draw(st.binary(max_size=6))
    path = tmp_path_factory.getbasetemp() / "fuzzed.manikin"
    rewritten(path, lambda name, old: old[:start] + junk + old[start + 3 :] if name == victim else old)
    with suppress(core.UnreadableFileError):
        assert core.render_avatar(core.load_project(path), "front", height=32).shape[0] == 32


@given(st.data())
def test_fuzzed_descriptions_open_or_are_refused(tmp_path_factory, data):
    with zipfile.ZipFile(VERSION_2) as archive:
        node = description = json.loads(archive.read("project.json"))
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or not node[key] or data.draw(st.integers(0, 3)) == 0:
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, "text", [], {}, -1, 0, float("nan"), [[1]]]))
    path = tmp_path_factory.getbasetemp() / "fuzzed.manikin"
    rewritten(path, lambda name, old: json.dumps(description) if name == "project.json" else old)
    with suppress(core.UnreadableFileError):
        assert core.render_avatar(core.load_project(path), "front", height=32).shape[0] == 32
