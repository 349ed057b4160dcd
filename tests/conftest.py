from pathlib import Path

import hypothesis
import numpy as np
import pytest
from PIL import Image

from manikin import core, resources

hypothesis.settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def networks():
    return core.Networks()


@pytest.fixture(scope="session")
def sample():
    return core.read_photo(resources.SAMPLE_PICTURE)


@pytest.fixture(scope="session")
def avatar(networks):
    return core.make_avatar(resources.SAMPLE_PICTURE, networks=networks)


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
def empty_photo(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "wall.png"
    Image.fromarray(sample[:, :150]).resize((600, 400)).save(path)
    return path


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """A small generated set, drawn without assets."""
    folder = tmp_path_factory.mktemp("pictures")
    core.generate(folder, 32, seed=77)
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
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.delenv("MANIKIN_BACKBONE", raising=False)
