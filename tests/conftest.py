import socket
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from PIL import Image
from samples import SAMPLE
from videos import write_turn

from manikin import core

hypothesis.settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def networks():
    return core.Networks()


@pytest.fixture(scope="session")
def sample():
    return core.read_photo(SAMPLE)


@pytest.fixture(scope="session")
def avatar(networks):
    return core.make_avatar(SAMPLE, networks=networks)


@pytest.fixture(scope="session")
def project(avatar, tmp_path_factory):
    path = tmp_path_factory.mktemp("project") / "sample.manikin"
    core.save_project(avatar, path)
    return path


@pytest.fixture(scope="session")
def pair_photo(sample, tmp_path_factory):
    """Two people: the sample on the left, and a smaller mirror image on the right."""
    small = np.asarray(Image.fromarray(sample[:, ::-1]).resize((600, 900)))
    path = tmp_path_factory.mktemp("pair") / "pair.png"
    Image.fromarray(np.hstack([sample, np.pad(small, ((300, 0), (0, 0), (0, 0)), "edge")])).save(path)
    return path


@pytest.fixture(scope="session")
def stranger(sample, tmp_path_factory):
    """The sample's person in other colours."""
    path = tmp_path_factory.mktemp("stranger") / "stranger.png"
    Image.fromarray(sample[..., [2, 0, 1]]).save(path)
    return path


@pytest.fixture(scope="session")
def empty_photo(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "wall.png"
    Image.fromarray(sample[:, :150]).resize((600, 400)).save(path)
    return path


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """A small generated set, drawn without assets."""
    folder = tmp_path_factory.mktemp("pictures")
    core.generate(folder, 40, seed=77)
    return folder


@pytest.fixture(scope="session")
def close_ups(tmp_path_factory):
    """A small set of faces and hands, drawn without assets."""
    folder = tmp_path_factory.mktemp("close-ups")
    for kind in ("face", "hand"):
        core.generate(folder, 20, seed=77, close_ups=kind)
    return folder


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "photos").is_dir():
        pytest.skip("needs the public photos and formats in ../shared")
    return folder


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """For child processes: an empty model cache, and a hub at a local port where nothing listens."""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty-cache"))
    for name in ("MANIKIN_BACKBONE", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        yield


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    """Five frames on a T-posed Mixamo skeleton: the left arm drops, the left thigh lifts, and it advances."""

    def joint(name, offset, *children):
        kind, channels = ("ROOT", "6 Xposition Yposition Zposition") if name == "Hips" else ("JOINT", "3")
        channels += " Zrotation Xrotation Yrotation"
        inner = "".join(children) or "End Site\n{\nOFFSET 0 0 5\n}\n"
        return f"{kind} mixamorig:{name}\n{{\nOFFSET {offset}\nCHANNELS {channels}\n{inner}}}\n"

    def chain(*links):
        return joint(*links[0], *([chain(*links[1:])] if links[1:] else []))

    sides = (("Left", ""), ("Right", "-"))
    legs = [chain((f"{s}UpLeg", f"{x}9 -5 0"), (f"{s}Leg", "0 -42 0"), (f"{s}Foot", "0 -42 0")) for s, x in sides]
    arms = [
        chain(
            (f"{s}Shoulder", f"{x}6 10 0"),
            (f"{s}Arm", f"{x}12 0 0"),
            (f"{s}ForeArm", f"{x}27 0 0"),
            (f"{s}Hand", f"{x}27 0 0"),
        )
        for s, x in sides
    ]
    chest = joint("Spine2", "0 13 0", *arms, chain(("Neck", "0 15 0"), ("Head", "0 10 0")))
    text = joint("Hips", "0 0 0", *legs, joint("Spine", "0 10 0", joint("Spine1", "0 12 0", chest)))
    frames = np.zeros((5, 3 + 3 * 20))
    frames[:, 1], frames[:, 2], frames[:, 7], frames[:, 36] = 97, *np.outer((10, -10, -20), np.arange(5))
    path = tmp_path_factory.mktemp("clip") / "walk.bvh"
    path.write_text(
        f"HIERARCHY\n{text}MOTION\nFrames: 5\nFrame Time: 0.1\n" + "".join(f"{' '.join(map(str, f))}\n" for f in frames)
    )
    return path


@pytest.fixture(scope="session")
def half_turn(avatar, tmp_path_factory):
    """A video of the sample's avatar from the front, its left side and the back."""
    return write_turn(tmp_path_factory.mktemp("video") / "turn.mp4", avatar, (0, -90, 180))
