"""Continuing a fabric from the piece of it that a photo shows."""

import numpy as np
import pytest

from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.parts import Part, lower_edges
from manikin.core.texturing.belts import belt_of, lay_belt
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


@pytest.mark.parametrize("creases", [True, False])
def test_detail_that_the_network_takes_for_shading_is_faint_behind(creases):
    panel = panels_of("skirt")[0]
    flat = np.zeros(panel.texels.face.shape, np.float32)
    light = np.random.default_rng(0).uniform(-0.25, 0.25, flat.shape).astype(np.float32)
    colours = np.dstack([(120 * np.exp(light)).astype(np.uint8)] * 3)
    swatch = Swatch(panel, colours, flat + 1, flat == 0, light * creases, flat)
    guess = np.zeros((*Part.usual("skirt").pattern.faces.shape, 4), np.float32)
    assert (weave("top", [swatch], np.zeros(3), guess, 1)[False].std() < 0.5 * colours.std()) == creases


@pytest.mark.parametrize(("half_width", "goes_round"), [(1, True), (0.03, False)], ids=["belt", "buckle"])
def test_a_belt_follows_the_waistband_round(half_width, goes_round):
    part, fabric, swatches = Part.usual("trousers"), np.full(3, 180.0), []

    def below_the_waist(panel):
        return lower_edges(panel.points.reshape(-1, 3), part.cut)["waist"].reshape(panel.points.shape[:2])

    for panel in panels_of("trousers"):
        dark = (below_the_waist(panel) < 0.03) & (abs(panel.points[..., 0]) < half_width)
        seen, flat = panel.texels.on_island & (panel.points[..., 2] > 0.05), np.zeros(dark.shape, np.float32)
        swatches.append(
            Swatch(panel, np.where(dark[..., None], 20, fabric).astype("u1"), flat + seen, seen, flat, flat)
        )
    belt, behind, lower = belt_of(part, swatches, fabric), [], []
    for panel in panels_of("trousers"):
        colours, below = np.full((*panel.points.shape[:2], 3), 180, np.uint8), below_the_waist(panel)
        lay_belt(belt, part, panel, colours)
        behind += list(colours[(abs(below - 0.012) < 0.008) & (panel.points[..., 2] < 0), 0])
        lower += list(colours[below > 0.045, 0])
    assert np.median(behind) == (20 if goes_round else 180) and min(lower) == 180
