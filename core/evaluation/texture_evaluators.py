"""Texformer by its paper's protocol, and whole avatars on the sides that their photo did not show."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..base.arrays import Bools, Bytes, Floats, to_bytes
from ..base.errors import BackboneUnavailableError, NobodyFoundError
from ..base.progress import Report
from ..formats.identities import read_identities
from ..formats.photo import decode
from ..networks.detr import texture_network
from ..networks.devices import choose_device
from ..networks.download import imagenet_resnet_file
from ..networks.loaded import Networks
from ..networks.reid import STRIPES, ReidEmbedder
from ..networks.texformer_inputs import TEXTURE_SIZE
from ..networks.weights import for_inference, weights_file
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from ..outfit.transfer import to_body
from ..pictures.drawing import render_avatar
from ..pipeline import make_avatar
from ..synth.record import Record
from ..synth.rng import Rng
from ..training.datasets import Entry, entries
from ..training.view_cache import ViewCache, by_person
from ..training.views import Views
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores, Table, mean_of
from .metrics import Lpips, ssim_map

_STAND_IN = "CosSim, ImageNet ResNet-18"
_METRICS = ("SSIM", "LPIPS", "CosSim", "CosSim-R", _STAND_IN, "colour error")
_OWN, _OTHER = "input view, whole frame", "other view, foreground"
_FILLS = ("Manikin", "Texformer alone", "mirroring the front", "filling each height")


class TextureEvaluator(Evaluator):
    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        self._device, self._views = choose_device(config.device), ViewCache(run, config.device, config.backbone, report)
        self._network = for_inference(texture_network, weights_file("texture", self.weights), self._device)
        self._lpips = Lpips(Path(config.lpips)).to(self._device) if config.lpips else None
        supplied = {"CosSim": (config.pcb, STRIPES), "CosSim-R": (config.reid_resnet, 1)}
        self._embedders = {
            name: ReidEmbedder(Path(file), n).to(self._device) for name, (file, n) in supplied.items() if file
        }
        with suppress(BackboneUnavailableError):  # it is then reported as unavailable
            self._embedders[_STAND_IN] = ReidEmbedder(imagenet_resnet_file(report), 1).to(self._device)
        identities = read_identities(Path(config.identities)) if config.identities else None
        self.entries = self._views.usable(entries(self.data, config.split, config.pictures, identities))
        self._people = by_person(self.entries)

    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        same = self._people[entry.person]
        other = same[(same.index(entry) + 1) % len(same)]
        own, unseen = (Views.of([self._views(each, Rng(0))], self._device) for each in (entry, other))
        if not own.silhouette.any():
            return None
        texture = self._network(own.channels, own.outfit).texture
        mean = (own.picture * own.silhouette).sum(dim=(2, 3), keepdim=True) / own.silhouette.sum()
        scores = {}
        for method, colours in (("Texformer", texture), ("mean colour", mean)):
            scores[f"{method}: {_OWN}"] = self._compare(own, colours, foreground=False)
            if other is not entry and unseen.silhouette.any():
                scores[f"{method}: {_OTHER}"] = self._compare(unseen, colours, foreground=True)
        tiles = [own.picture, own.over_picture(texture), unseen.picture, unseen.over_picture(texture), texture]
        picture = to_bytes(torch.cat(tiles, dim=3)[0].permute(1, 2, 0).cpu().numpy() / 2 + 0.5)
        error = max(each["colour error"] for name, each in scores.items() if name.startswith("Texformer"))
        return {"rows": scores, "error": error}, picture

    def table(self, scores: list[Scores]) -> Table:
        table: Table = {}
        for name in sorted({name for each in scores for name in each["rows"]}):
            rows = [each["rows"][name] for each in scores if name in each["rows"]]
            table[name] = {"pictures": len(rows)} | {metric: mean_of(rows, metric) for metric in _METRICS}
        return table

    def _compare(self, view: Views, texture: Tensor, foreground: bool) -> dict[str, float]:
        """Both pictures are black outside the rendered silhouette."""
        drawn, real = (torch.where(view.silhouette, each, -1) for each in (view.render(texture), view.picture))
        counted = view.silhouette if foreground else torch.ones_like(view.silhouette)
        scores = {
            "SSIM": ssim_map(drawn, real)[counted].mean(),
            "colour error": 127.5 * (drawn - real).abs().mean(dim=1, keepdim=True)[view.silhouette].mean(),
            **{name: embedder.similarity(drawn, real) for name, embedder in self._embedders.items()},
        }
        if self._lpips:
            scores["LPIPS"] = self._lpips(drawn, real)[counted].mean()
        return {name: float(value) for name, value in scores.items()}


class AvatarEvaluator(Evaluator):
    """On whole people who face the camera: the colour error, in levels of 255, of the texels that were inferred."""

    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        self.entries = [entry for entry in entries(self.data, config.split, config.pictures) if not entry.wide]
        self._networks = Networks(config.device, config.backbone, self.weights, report)

    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        record = Record.load(entry.path)
        groups, person = record.about["groups"], record.annotation
        if not (person and groups["extent"] == "whole" and groups["view"] == "front"):
            return None
        try:
            avatar = make_avatar(record.picture, box=person["bbox"], texture_size=1024, networks=self._networks)
        except NobodyFoundError:
            return None
        ours, observed, truth = (
            cv2.resize(picture, (TEXTURE_SIZE,) * 2, interpolation=cv2.INTER_AREA).astype(float)
            for picture in (
                *(to_body(m, avatar.figure.parts, 512) for m in (avatar.texture, avatar.observed)),
                decode(record.texture_jpeg.tobytes()),
            )
        )
        layout, points = texels(TEXTURE_SIZE), mean_maps(TEXTURE_SIZE)[0]
        exists = layout.on_island & ~(layout.on_skirt & (skirt.level_at(points[..., 1]) > record.hem - 0.01))
        seen, unseen = exists & (observed > 128), exists & (observed < 10)
        if not seen.any():
            return None
        fills = ours[unseen], 255 * avatar.trace.fused[unseen], *_simple_fills(points, ours, seen, unseen)
        area = _texel_areas(points)[unseen]
        errors = [float(np.average(abs(fill - truth[unseen]).mean(axis=1), weights=area)) for fill in fills]
        views = [render_avatar(avatar, view, "rest", 192)[..., :3] for view in ("front", "back")]
        picture = np.hstack([cv2.resize(record.picture, (192, 192), interpolation=cv2.INTER_AREA), *views])
        return dict(zip(_FILLS, errors, strict=True)) | {"error": errors[0]}, picture

    def table(self, scores: list[Scores]) -> Table:
        errors = {name: mean_of(scores, name) or 0 for name in _FILLS}
        return {
            name: {
                "people": len(scores),
                "colour error": error,
                "Manikin's is less by %": 100 - 100 * errors["Manikin"] / error,
            }
            for name, error in errors.items()
        }


def _simple_fills(points: Floats, colours: Floats, seen: Bools, unseen: Bools) -> tuple[Floats, Floats]:
    """Each unseen texel as the seen one straight in front of it, and as the mean of those seen at its height."""
    mirrored = colours[seen][KDTree(points[seen][:, :2]).query(points[unseen][:, :2])[1]]
    level = KDTree(points[seen][:, 1:2]).query(points[unseen][:, 1:2], min(40, seen.sum()))[1]
    return mirrored, colours[seen][level.reshape(len(level), -1)].mean(axis=1)


def _texel_areas(points: Floats) -> Floats:
    """So that the face, which has many texels, counts no more than its size. Steps across a seam are cut short."""
    down, across = (np.minimum(np.linalg.norm(np.gradient(points, axis=axis), axis=-1), 0.02) for axis in (0, 1))
    return down * across + 1e-9
