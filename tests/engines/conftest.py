import pytest

from manikin import core


@pytest.fixture(scope="session")
def skirted(avatar):
    """With what swings: a long skirt and long hair."""
    skirted = core.set_cut(core.change_kind(avatar, "trousers"), "skirt", {"length": 80})
    return core.set_cut(skirted, "hair", {"back": 45, "side": 22})


@pytest.fixture(scope="session")
def parts(skirted):
    return core.surface_of(skirted.figure).parts
