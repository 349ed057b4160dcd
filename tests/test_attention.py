import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from atlas import texel_near

from manikin import core
from manikin.core.body.anatomy import KEYPOINTS
from manikin.core.networks.texformer import LowRankUnit

TEXELS = [(0.38, 0.3), (0.15, 0.35), (0.7, 0.3), (0.999, 0.0)]


@pytest.fixture(scope="module")
def observed(networks, avatar):
    """The trace, and what each Transformer unit was really given and fed to its MLP."""
    units, given, attended = networks.texture.network.units, {}, {}
    hooks = [unit.register_forward_pre_hook(given.__setitem__) for unit in units]
    hooks += [
        getattr(u, "join", u.mlp).register_forward_pre_hook(lambda _, x, u=u: attended.update({u: x[0]})) for u in units
    ]
    trace, _ = networks.texture.infer(
        avatar.observations[0].photo, avatar.observations[0].dense_pose, avatar.figure.parts
    )
    for hook in hooks:
        hook.remove()
    return trace, [(unit, given[unit], attended[unit]) for unit in units]


@pytest.mark.parametrize("level", range(3))
@pytest.mark.parametrize("texel", TEXELS)
def test_the_shown_weights_times_the_values_are_the_networks_output(observed, level, texel):
    trace, (unit, given, attended) = observed[0], observed[1][level]
    values = (unit.project if isinstance(unit, LowRankUnit) else unit.operands)(*given)[2][0]
    weights = np.stack([trace.attention(texel, level, head).ravel() for head in range(len(values))])
    explicit = torch.einsum("hn,hnd->hd", torch.from_numpy(weights), values.cpu()).flatten()
    row, column = trace.levels[level].cell(texel)
    assert explicit.numpy() == pytest.approx(
        attended[0, row * trace.levels[level].size + column].cpu().numpy(), abs=3e-3
    )


def test_softmax_weights_are_probabilities_and_low_rank_ones_are_signed(avatar):
    weights = avatar.trace.attention(TEXELS[0])
    assert avatar.trace.levels[2].size >= 32 and weights.min() >= 0 and weights.sum() == pytest.approx(1, abs=1e-3)
    low_rank = np.array([avatar.trace.attention(TEXELS[0], 1, head) for head in range(4)])
    assert low_rank.min() < 0 < low_rank.max()


@pytest.mark.parametrize("level", range(3))
@pytest.mark.parametrize("owner", ["body", "top"])
def test_readers_of_a_pixel_are_the_same_matrix_by_columns(avatar, level, owner):
    trace = avatar.trace
    weights = trace.attention(texel := texel_near((0.02, 1.25, 0.15), owner), level, 1)
    place = np.unravel_index(abs(weights).argmax(), weights.shape)
    pixel = trace.crop.to_photo((np.array(place[::-1]) + 0.5) / weights.shape[::-1] * trace.crop.grid[::-1])
    readers = trace.readers(pixel, level, 1)
    assert readers[tuple((texel[::-1] * len(readers)).astype(int))] == pytest.approx(weights[place], rel=1e-3)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("joint", ["shoulder", "hip", "knee"])
def test_attention_peaks_at_the_texels_own_place(project, side, joint):
    """This checks the map's placement on the photo. The prior of distance passes it without any training."""
    avatar = core.load_project(project)
    observation = avatar.observations[0]
    pixel = observation.keypoints.points[KEYPOINTS.index(f"{side}_{joint}")]
    weights = avatar.trace.attention(core.Locator(avatar).at_pixel(pixel).texel)
    over_photo = avatar.trace.over_photo(weights, observation.camera.size)
    peak = np.unravel_index(over_photo.argmax(), over_photo.shape)[::-1]
    assert np.linalg.norm(peak - pixel) < 0.1 * observation.box[3]


@pytest.mark.parametrize("untrained_seed", [None, 0, 1, 2])
def test_only_trained_weights_look_at_the_hair_for_the_back_of_the_head(avatar, untrained_seed):
    benchmark = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "attention_peaks.py")
    observation = avatar.observations[0]
    trace = benchmark["estimator"](untrained_seed).infer(
        observation.photo, observation.dense_pose, avatar.figure.parts
    )[0]
    hair, skin = benchmark["hair_and_skin"](observation, trace)
    assert (hair > benchmark["HAIR_TO_SKIN"] * skin) == (untrained_seed is None)


@pytest.mark.parametrize(
    ("part", "place"), [("outer", (0.1, 1.3, 0.15)), ("outer", (-0.3, 1.25, 0.1)), ("skirt", (0.1, 0.9, 0.15))]
)
def test_a_part_that_was_put_on_looks_where_the_body_under_it_does(avatar, part, place):
    trace, observation = core.put_on(avatar, part).trace, avatar.observations[0]
    maps = [
        trace.over_photo(trace.attention(texel_near(place, name)), observation.camera.size) for name in (part, "body")
    ]
    first, second = (np.array(np.unravel_index(each.argmax(), each.shape)) for each in maps)
    assert np.linalg.norm(first - second) < 0.1 * observation.box[3]
