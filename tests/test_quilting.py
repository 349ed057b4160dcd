"""Continuing a fabric from the piece of it that a photo shows."""

import numpy as np
import pytest

from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.parts import Part
from manikin.core.texturing.fabric import weave
from manikin.core.texturing.quilting import Swatch


@pytest.mark.parametrize("seen", [16, 22, 30])
def test_a_pattern_goes_all_the_way_round_however_little_of_it_is_seen(seen):
    part, panel = Part.usual("skirt"), panels_of("skirt")[0]
    clean = np.zeros(panel.texels.face.shape, bool)
    clean[30 : 30 + seen, 10 : 10 + seen] = True
    colours = np.random.default_rng(0).integers(40, 200, (*clean.shape, 3), np.uint8)
    flat = np.zeros(clean.shape, np.float32)
    swatch = Swatch(panel, colours, clean.astype(np.float32), clean, flat, flat)
    strip = weave("top", [swatch], np.full(3, 120.0), np.full((*part.pattern.faces.shape, 4), 120, np.float32), 1)[
        False
    ]
    assert strip[..., 1].std(axis=0).min() > 15


@pytest.mark.parametrize(("behind", "expected"), [(100, 100), (112, 110), (230, 100)])
def test_the_unseen_side_takes_texformers_colour_unless_that_is_no_colour_of_the_garment(behind, expected):
    pattern, swatches = Part.usual("skirt").pattern, []
    for number, panel in enumerate(panels_of("skirt")):
        seen = panel.texels.on_island & (number == 0)
        flat = np.zeros(seen.shape, np.float32)
        swatches.append(Swatch(panel, np.full((*seen.shape, 3), 100, np.uint8), flat + seen, seen, flat, flat))
    guess = np.ones((*pattern.faces.shape, 4), np.float32)
    guess[..., :3] = np.where(pattern.panel, behind, 100)[:, None, None]
    assert np.median(weave("top", swatches, np.zeros(3), guess, 1)[False]) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("behind", [True, False])
def test_a_band_goes_round_sharply_only_if_texformer_has_it_behind(behind):
    pattern, swatches = Part.usual("skirt").pattern, []
    for number, panel in enumerate(panels_of("skirt")):
        seen, flat = panel.texels.on_island & (number == 0), np.zeros(panel.texels.face.shape, np.float32)
        colours = np.where(abs(panel.points[..., 1:2] - 0.6) < 0.04, np.uint8([220] * 3), np.uint8(60))
        swatches.append(Swatch(panel, colours, flat + seen, seen, flat, flat))
    blurred = 60 + 130 * np.exp(-(((pattern.points[:, 1] - 0.6) / 0.055) ** 2))
    guess = np.ones((*pattern.faces.shape, 4), np.float32)
    guess[..., :3] = np.where((pattern.panel == 0)[:, None] | behind, blurred[pattern.faces], 60)[..., None]
    rows = np.median(weave("top", swatches, np.zeros(3), guess, 1)[False][..., 0], axis=1)
    assert abs(np.diff(rows)).max() > 100 if behind else rows.max() < 80


def test_a_print_larger_than_any_patch_goes_round_whole():
    panel = panels_of("skirt")[0]
    flat = np.zeros(panel.texels.face.shape, np.float32)
    rows, columns = np.indices(flat.shape)
    colours = np.dstack([np.where(np.sin(rows / 9 + columns / 7) > 0, 220, 30).astype(np.uint8)] * 3)
    swatch = Swatch(panel, colours, flat + 1, flat == 0, flat, flat)
    guess = np.zeros((*Part.usual("skirt").pattern.faces.shape, 4), np.float32)
    strip = weave("top", [swatch], np.zeros(3), guess, 1)[False][panel.first_row :][: len(colours), :45]
    errors = [abs(strip - colours[:, left : left + 45].astype(int)).mean() for left in range(flat.shape[1] - 44)]
    assert min(errors) < 3


def test_buttons_stay_off_a_patterned_back():
    panel = panels_of("skirt")[0]
    flat = np.zeros(panel.texels.face.shape, np.float32)
    colours = np.random.default_rng(0).integers(150, 230, (*flat.shape, 3), np.uint8)
    for row in range(5, len(flat), 16):
        for column in range(5, flat.shape[1], 30):
            colours[row : row + 3, column : column + 3] = 0
    swatch = Swatch(panel, colours, flat + 1, flat == 0, flat, flat)
    guess = np.zeros((*Part.usual("skirt").pattern.faces.shape, 4), np.float32)
    assert weave("top", [swatch], np.zeros(3), guess, 1)[False].mean(axis=2).min() > 130
