"""Continuing a fabric from the piece of it that a photo shows."""

import numpy as np
import pytest

from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.parts import Part
from manikin.core.texturing.fabric import Swatch, weave


@pytest.mark.parametrize("seen", [16, 22, 30])
def test_a_pattern_goes_all_the_way_round_however_little_of_it_is_seen(seen):
    part, panel = Part.usual("skirt"), panels_of("skirt")[0]
    clean = np.zeros(panel.texels.face.shape, bool)
    clean[30 : 30 + seen, 10 : 10 + seen] = True
    colours = np.random.default_rng(0).integers(40, 200, (*clean.shape, 3), np.uint8)
    flat = np.zeros(clean.shape, np.float32)
    swatch = Swatch(panel, colours, clean.astype(np.float32), clean, flat, flat)
    strip = weave(part, [swatch], np.full(3, 120.0), np.full(part.pattern.points.shape, 120.0), 1)[False]
    assert strip[..., 1].std(axis=0).min() > 15
