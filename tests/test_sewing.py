"""What makes a part read as clothing: plies, seams, and cloth that spans the body's hollows."""

import numpy as np
import pytest

from manikin.core.avatar.figure import Figure
from manikin.core.avatar.surface import surface_and_patterns
from manikin.core.body.anatomy import CUT_VALUES, WORN, Garment
from manikin.core.body.model import load_body
from manikin.core.fitting.cuts import true_cuts
from manikin.core.networks.texformer_inputs import GARMENTS, cut_out_person
from manikin.core.outfit.assembly import assemble
from manikin.core.outfit.parts import KINDS, Part, layered, lower_edges
from manikin.core.outfit.seams import seams
from manikin.core.outfit.transfer import outermost
from manikin.core.synth.buckling import buckled
from manikin.core.synth.rng import Rng

body = load_body()


def at_rest(*parts):
    pose, offsets = np.zeros((len(body.parents), 3)), np.zeros_like(body.mean_vertices)
    return surface_and_patterns(Figure(body.average_shape, pose, np.zeros(3), offsets, None, parts=layered(parts)))


def proud(part, *over):
    """The places on the pattern at which something stands more than 4 mm off it."""
    cloth = assemble((part, *over)).cloths[part.name]
    return cloth.at(part.pattern.points)[cloth.lift > 0.004]


def test_a_lapel_lies_on_the_chest_a_collar_round_the_neck_and_a_hood_on_the_back():
    assert not len(proud(Part.usual("outer", opening=10)))
    lapel = proud(Part.usual("outer", opening=10, lapel=7))
    assert (lapel[lapel[:, 1] < 1.3, 2] > 0.03).all() and (lapel[:, 1] < 1.3).sum() > 20
    assert proud(Part.usual("top", collar=3, turned_down=1))[:, 1].min() > 1.33
    assert proud(Part.usual("top", hood=4))[:, 2].max() < 0.06


def test_a_hood_stays_under_a_coat():
    assert len(proud(Part.usual("top", hood=5), Part.usual("outer", collar=3.5))) < 0.1 * len(
        proud(Part.usual("top", hood=5))
    )


def test_trousers_span_the_seat():
    vertices = at_rest(Part.usual("trousers"))[1]["trousers"].vertices
    x, _, z = vertices[(abs(vertices[:, 1] - 0.87) < 0.02) & (vertices[:, 2] < -0.03)].T
    assert z[abs(x) < 0.012].min() - z.min() < 0.012


def test_a_low_waistband_is_snug_however_full_the_skirt():
    def width_at_the_band(**cut):
        skirt = Part.usual("skirt", waist=-10, **cut)
        band = abs(lower_edges(skirt.pattern.points, skirt.cut)["waist"]) < 0.012
        return np.ptp(at_rest(skirt)[1]["skirt"].vertices[band, 0])

    assert width_at_the_band(ease=6, flare=15) - width_at_the_band(ease=0, flare=0) < 0.03


def test_pockets_are_only_behind():
    front, back = (seams(Part.usual("trousers"), number, (40, 280), (80, 560)) for number in (0, 1))
    assert (front.heights > 0.001).mean() < 0.002 < 0.02 < (back.heights > 0.001).mean()


def test_simulated_cloth_takes_up_its_spare_length_in_folds():
    draped = at_rest(Part.usual("trousers", ease=2))[1]["trousers"]
    heights = ((buckled("trousers", draped.vertices, draped, Rng(1)).vertices - draped.vertices) * draped.outward).sum(
        1
    )
    assert heights.std() > 0.002 and heights.min() > -0.0035 and heights.max() < 0.031


@pytest.mark.parametrize("length", [40, 62, 85])
def test_the_true_cut_is_read_back_from_the_texels(length):
    parts = layered([Part.usual("top", sleeve=20), Part.usual("skirt", length=length)])
    cuts = dict(zip(CUT_VALUES, true_cuts(outermost(parts, 128)), strict=True))
    assert [cuts[name, "worn"] for name in ("top", "skirt", "outer", "trousers")] == [1, 1, 0, 0]
    for part, name, value in (("skirt", "length", length), ("top", "sleeve", 20)):
        _, least, most, _ = KINDS[part].parameters[name]
        assert least + cuts[part, name] * (most - least) == pytest.approx(value, abs=4)


def test_a_texel_attends_to_the_garment_that_it_is_told_of(avatar, networks):
    photo, dense = avatar.observations[0].photo, avatar.observations[0].dense_pose
    upper = cut_out_person(photo, dense).channels[2::4, 2::4, GARMENTS][
        ..., [WORN.index(Garment.TOP), WORN.index(Garment.OUTER)]
    ]
    name = ("top", "outer")[upper.sum(axis=(0, 1)).argmax()]
    hips = tuple(body.vertex_uv[np.linalg.norm(body.mean_vertices - (0.08, 0.8, -0.08), axis=1).argmin()])

    def on_the_upper_garment(*parts):
        return (networks.texture.infer(photo, dense, parts)[0].attention(hips) * upper.sum(axis=2)).sum()

    assert on_the_upper_garment(Part.usual(name, length=80)) > on_the_upper_garment(Part.usual("trousers")) + 0.3


def test_a_very_wide_top_hangs_flat():
    def size(ease):
        top = Part.usual("top", ease=ease)
        waist = (abs(top.pattern.points[:, 1] - 1.06) < 0.02) & (top.pattern.reach < 0)
        return np.ptp(at_rest(top)[1]["top"].vertices[waist], axis=0)

    wider, _, deeper = size(9) - size(1)
    assert wider > 0.13 and 0 < deeper < 0.05
