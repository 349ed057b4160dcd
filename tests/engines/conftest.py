import dataclasses

import pytest

from manikin import core
from manikin.core.formats.rigs import parts_of
from manikin.core.outfit.skirt import plain_skirt


@pytest.fixture(scope="session")
def skirted(avatar):
    figure = dataclasses.replace(avatar.estimate.figure, skirt=plain_skirt(0.75))
    return core.Avatar(dataclasses.replace(avatar.estimate, figure=figure))


@pytest.fixture(scope="session")
def parts(skirted):
    return parts_of(core.surface_of(skirted.figure))
