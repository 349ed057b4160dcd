import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from manikin import core
from manikin.cli.main import main
from manikin.core.evaluation.metrics import Lpips, ssim_map
from manikin.core.networks.detr import texture_network
from manikin.core.networks.names import VARIANTS
from manikin.core.networks.resnet import ResNet
from manikin.core.networks.texformer_inputs import cut_out_person
from manikin.core.networks.transultra import dense_pose_network
from manikin.core.networks.weights import Architecture
from manikin.core.outfit.transfer import to_body
from manikin.core.training.texture_losses import _generated_faces, face_loss, part_style_loss
from manikin.core.training.views import View, Views


def millions(network):
    return round(sum(parameter.numel() for parameter in network.parameters()) / 1e6, 1)


def test_the_papers_presets_have_the_papers_sizes():
    with torch.device("meta"):
        sizes = [millions(texture_network(Architecture("paper", variant))) for variant in ("full", "detr", "detr-star")]
        transultra = dense_pose_network(Architecture("paper"))
    assert sizes[0] == 7.6 and sizes[1:] == pytest.approx([41.6, 17.9], abs=0.2)
    assert len(transultra.encoder.layers) == 12 + 1 and transultra.encoder.places.shape == (256, 768)
    assert transultra.resnet.conv1.in_channels == 6 and [up.out_channels for up in transultra.up] == [256, 128, 64, 16]


@pytest.mark.parametrize("variant", VARIANTS["texture"])
def test_each_ablation_lacks_what_it_says(avatar, variant):
    person = torch.from_numpy(cut_out_person(avatar.observations[0].photo, avatar.observations[0].dense_pose).channels)
    output = texture_network(Architecture(variant=variant))(person.expand(2, -1, -1, -1))
    levels = {"no-transformer": 0, "single-scale": 1, "detr": 0, "detr-star": 0}.get(variant, 3)
    assert output.texture.shape == (2, 3, 128, 128) and sum(level is not None for level in output.attention) == levels
    assert torch.equal(output.texture, output.rgb) == (variant == "only-rgb")


def test_the_precomputed_query_changes_nothing(networks, avatar):
    network, observation = networks.texture.network, avatar.observations[0]
    person = torch.from_numpy(cut_out_person(observation.photo, observation.dense_pose).channels)[None]
    with torch.no_grad():
        kept = network(person).texture
        assert network.queries() is network.queries()
    assert torch.allclose(network(person).texture, kept, atol=1e-5)


def test_the_differentiable_renderer_draws_the_avatar_and_reaches_only_what_shows(avatar):
    views = Views.of([View.of(avatar.figure, avatar.observations[0], False)], torch.device("cpu"))
    lit = core.set_sliders(avatar, {"even_light": 0}).texture
    small = np.asarray(Image.fromarray(to_body(lit, avatar.figure.parts, 1024)).reduce(8))
    texture = (torch.tensor(small).permute(2, 0, 1)[None] / 127.5 - 1).requires_grad_()
    error = (views.over_picture(texture) - views.picture).abs()
    error.sum().backward()
    assert error.mean(dim=1)[views.drawn > 0].median() < 0.06 and (views.drawn == views.seen).float().mean() > 0.9
    assert 0.05 < (texture.grad != 0).float().mean() < 0.6


def test_part_style_ignores_where_a_part_lies_and_face_structure_its_colour():
    features, segments = torch.rand(1, 4, 16, 8), torch.zeros(1, 16, 8)
    segments[:, :4], segments[:, 4:8] = 1, 2
    assert part_style_loss(features.roll(5, 2), features, segments.roll(5, 1), segments) < 1e-10
    assert part_style_loss(features.roll(5, 2), features, segments, segments) > 1e-4
    face = 2 * _generated_faces()[0].mean(dim=1, keepdim=True).expand(-1, 3, -1, -1)
    assert face_loss(face + 0.3).item() == pytest.approx(face_loss(face).item(), abs=0.01)
    assert face_loss(face) < face_loss(torch.rand_like(face)) - 0.2


def test_ssim_by_hand():
    first, second = torch.zeros(1, 3, 32, 32), torch.full((1, 3, 32, 32), -0.5)
    assert ssim_map(first, first).min() == pytest.approx(1, abs=1e-3)
    assert ssim_map(first, second)[0, 0, 16, 16] == pytest.approx(
        (2 * 0.5 * 0.25 + 1e-4) / (0.25 + 0.0625 + 1e-4), abs=1e-3
    )


def test_dense_pose_beats_the_mean_map_and_is_reported_by_group(pictures, tmp_path, capsys):
    assert main(["evaluate", "dense-pose", "--data", str(pictures), "--split", "train", "--pictures", "16"]) == 0
    rows = {line[:18].strip(): line[18:].split() for line in capsys.readouterr().out.splitlines()}
    assert float(rows["all"][1]) > 50 > float(rows["mean label map"][1]) and "view: front" in rows


def test_market_is_scored_with_supplied_weights_and_never_without(sample, tmp_path):
    (tmp_path / "market" / "bounding_box_test").mkdir(parents=True)
    for name in ("0002_c1s1_000451_03", "0002_c2s1_000551_01", "0007_c1s1_000451_03", "-1_c1s1_000401_03"):
        Image.fromarray(sample[:, 100:700]).resize((64, 128)).save(
            tmp_path / "market" / "bounding_box_test" / f"{name}.jpg"
        )
    (tmp_path / "split.pkl").write_bytes(pickle.dumps([2]))
    torch.save({f"module.base.{n}": t for n, t in ResNet(False).state_dict().items()}, tmp_path / "pcb.pth")
    config = core.EvaluationConfig(
        "texture", tmp_path / "market", identities=tmp_path / "split.pkl", pcb=tmp_path / "pcb.pth"
    )
    table = core.evaluate(config, tmp_path / "run")
    ours, plain = (table[f"{method}: other view, foreground"] for method in ("Texformer", "mean colour"))
    assert ours["pictures"] == 2 and ours["SSIM"] > plain["SSIM"] and ours["colour error"] < plain["colour error"]
    assert ours["LPIPS"] is ours["CosSim-R"] is None and 0 < ours["CosSim"] <= 1


def test_lpips_grows_with_the_difference(tmp_path):
    shapes = {0: (64, 3, 11), 3: (192, 64, 5), 6: (384, 192, 3), 8: (256, 384, 3), 10: (256, 256, 3)}
    torch.manual_seed(0)
    alexnet = {f"features.{n}.weight": torch.randn(*shape, shape[2]) / 20 for n, shape in shapes.items()}
    save_file(
        alexnet | {f"features.{n}.bias": torch.zeros(shape[0]) for n, shape in shapes.items()},
        tmp_path / "a.safetensors",
    )
    with pytest.raises(core.UnreadableFileError, match="lin0"):
        Lpips(tmp_path)
    torch.save(
        {f"lin{n}.model.1.weight": torch.rand(1, s[0], 1, 1) for n, s in enumerate(shapes.values())},
        tmp_path / "alex.pth",
    )
    picture, noise = torch.rand(2, 1, 3, 128, 64)
    distances = [Lpips(tmp_path)(picture, picture + amount * noise).mean().item() for amount in (0, 0.1, 0.5)]
    assert 0 == distances[0] < distances[1] < distances[2]


def test_unseen_sides_beat_mirroring(pictures, tmp_path):
    table = core.evaluate(core.EvaluationConfig("avatar", pictures, split="train"), tmp_path)
    # Of so few people, the margin depends on who is drawn.
    assert table["Manikin"]["people"] > 2 and table["mirroring the front"]["Manikin's is less by %"] > 0
