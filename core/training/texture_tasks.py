"""Training Texformer, with true textures or with the paper's losses, and the PCB network that those use."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bytes, Floats, to_bytes
from ..base.progress import Report
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import rest_positions, surface_points
from ..body.model import load_body
from ..formats.photo import read_photo
from ..formats.run_files import log
from ..networks.detr import texture_network
from ..networks.download import IMAGENET_RESNET, imagenet_resnet_file
from ..networks.reid import STRIPES, Pcb, ReidEmbedder, load_trunk
from ..networks.texformer_inputs import INPUT_CELLS, INPUT_GRID, TEXTURE_SIZE, one_hot_garments
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from ..render.crop import Crop
from ..render.raster import interpolate
from ..synth.garments import CROTCH, WAIST
from ..synth.rng import Rng
from .config import TrainingConfig
from .datasets import Entry, is_generated
from .examples import Example, example_of
from .previews import Preview
from .task import Arrays, Batch, Task, stacked
from .texture_losses import paper_losses, supervised_losses
from .view_cache import ViewCache, by_person, imperfect_cut_out
from .views import Views

_FLOW_POINTS = 256


def texture_task(config: TrainingConfig, run: Path, device: torch.device, report: Report) -> Task:
    labelled = config.losses == "auto" and config.variant != "no-part-style" and is_generated(Path(config.data))
    return (SupervisedTask if labelled else PaperTask)(config, run, device, report)


class _OnViews(Task):
    @cached_property
    def views(self) -> ViewCache:
        return ViewCache(self.run, self.config.device, self.config.backbone, self.report)

    def usable(self, found: list[Entry]) -> list[Entry]:
        return self.views.usable(found)

    def network(self) -> nn.Module:
        return texture_network(self.architecture)

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        views = Views.of([self.views(entry, Rng(0)) for entry in picked], self.device)
        texture = network(views.channels, views.outfit).texture
        drawn = views.over_picture(texture)
        error = (drawn - views.picture).abs().mean(dim=1)[views.drawn > 0].mean() * 127.5
        columns = {"Picture": views.picture, "Redrawn": drawn, "Predicted texture": texture}
        measures = {"colour error": float(error.nan_to_num())}
        return Preview({heading: _pictures(maps) for heading, maps in columns.items()}, measures)


class SupervisedTask(_OnViews):
    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        return stacked(_sample(example_of(entry), rng) for entry in picked)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        output, truth = network(batch["person"], batch["outfit"]), batch["texture"].permute(0, 3, 1, 2).contiguous()
        colours, material = truth[:, :3] / 127.5 - 1, truth[:, 3].long()
        return supervised_losses(output, colours, material, batch["weights"], batch["matches"])


class PaperTask(_OnViews):
    """The texture from one picture is drawn into that picture, and into another of the same person if there is one."""

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        others = [rng.pick([e for e in self._people[entry.person] if e is not entry] or [entry]) for entry in picked]
        return stacked(vars(self.views(entry, rng)) for entry in picked + others)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        views = Views.of_batch(batch)
        output = network(views.channels.chunk(2)[0], views.outfit.chunk(2)[0])
        return paper_losses(output, views, self._embedder, part_style=self.architecture.variant != "no-part-style")

    @cached_property
    def _people(self) -> dict[str, list[Entry]]:
        return by_person(list(dict.fromkeys(self.training + self.validation)))

    @cached_property
    def _embedder(self) -> ReidEmbedder:
        if self.config.reid:
            return ReidEmbedder(Path(self.config.reid), STRIPES).to(self.device)
        log(self.run, f"No --reid was given, so ImageNet's {IMAGENET_RESNET.repository} stands in for PCB")
        return ReidEmbedder(imagenet_resnet_file(self.report), 1).to(self.device)


class ReidTask(Task):
    """PCB learns to name the people of the training pictures, so its preview shows some of those."""

    def pick(self, rng: Rng, count: int, validating: bool = False) -> list[Entry]:
        return super().pick(rng, count)

    def network(self) -> nn.Module:
        network = Pcb(self.architecture, len(self._numbers))
        if not (self.architecture.paper or self.config.start_from):
            load_trunk(network.trunk, Path(self.config.reid) if self.config.reid else imagenet_resnet_file(self.report))
        elif self.config.reid:
            load_trunk(network.trunk, Path(self.config.reid))
        return network

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        logits = network(batch["picture"].permute(0, 3, 1, 2))
        return {"identity": functional.cross_entropy(logits, batch["identity"][:, None].expand(-1, STRIPES))}

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        pictures = batch["picture"].permute(0, 3, 1, 2)
        right = network(pictures).sum(dim=2).argmax(dim=1) == batch["identity"]
        return Preview({"Picture": _pictures(pictures)}, {"people named right": float(right.float().mean())})

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        def picture(entry: Entry) -> Floats:
            pixels = example_of(entry).picture if entry.generated else read_photo(entry.path)
            size = np.array(pixels.shape[1::-1], float)
            crop = Crop.around(np.concatenate([rng.normal(0, 0.03, 2) * size, size]), (INPUT_GRID,), 1)
            return crop.cut(pixels, INPUT_CELLS, flags=cv2.INTER_LINEAR)[:, :: rng.sign()] / 127.5 - 1

        return stacked({"picture": picture(e), "identity": np.array(self._numbers[e.person])} for e in picked)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {person: number for number, person in enumerate(by_person(self.training))}


def _pictures(maps: Tensor) -> list[Bytes]:
    return list(to_bytes(maps.float().permute(0, 2, 3, 1).cpu().numpy() / 2 + 0.5))


def _sample(example: Example, rng: Rng) -> Arrays:
    """The person cut out, their true texture, each texel's weight, and true flow at some texels."""
    person, matches = imperfect_cut_out(example, rng), np.zeros((_FLOW_POINTS, 5))
    seen = np.flatnonzero((example.material > 0) & (example.material != Material.SKIRT) & (example.part > 0))
    if len(seen):
        y, x = np.divmod(rng.choice(seen, _FLOW_POINTS), example.part.shape[1])
        texel = interpolate(*surface_points(example.part[y, x], example.chart_uv[y, x] / 255), load_body().uv)
        pixel = person.crop.to_tokens(np.column_stack([x, y]) + 0.5) / INPUT_GRID[::-1]
        matches = np.column_stack([texel * 2 - 1, pixel * 2 - 1, np.ones(_FLOW_POINTS)])
    inputs = {"person": person.channels, "outfit": one_hot_garments(example.texture_garment)}
    return inputs | {"texture": example.texture, "weights": _texel_weights(example), "matches": matches}


def _texel_weights(example: Example) -> Floats:
    layout, height = texels(TEXTURE_SIZE), mean_maps(TEXTURE_SIZE)[0][..., 1]
    part = layout.part
    beyond_hem = layout.on_skirt & (skirt.level_at(height) > example.hem - 0.01)

    # Below what the picture shows, only what continues, trousers and shoes are taught: nobody is guessed to be bare.
    shown = (example.material > 0) & np.isin(example.part, anatomy.TORSO + anatomy.LEGS + anatomy.FEET)
    heights = rest_positions(example.part[shown], example.chart_uv[shown] / 255)[:, 1]
    lowest = np.quantile(heights, 0.01) if len(heights) else WAIST
    on_legs = np.bincount(example.material[shown][heights < CROTCH], minlength=len(Material)) > 20
    truth = example.texture[..., 3]
    dressed = np.isin(truth, (Material.TROUSERS, Material.SHOE)) | on_legs[truth] & ~np.isin(part, anatomy.FEET)
    below = (height < min(lowest - 0.05, WAIST)) & ~np.isin(part, anatomy.ARMS + anatomy.HANDS)
    taught = np.where(below, 0.5 * dressed, np.where(np.isin(part, anatomy.HEAD), 0.6, 1))
    return np.where(layout.on_island, 1, 0.2) * taught * ~beyond_hem
