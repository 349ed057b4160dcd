"""Training the landmark network."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bytes
from ..base.progress import Report
from ..networks.garments import pixel_channels
from ..networks.landmarks import LandmarkNetwork, LandmarkOutput
from ..networks.layers import cell_centres
from ..pictures.landmarks import with_landmarks
from ..render.close_up import CLOSE_UP_CELLS, FRAMINGS, for_backbone
from ..render.sampling import sample
from ..synth.close_ups.studio import CloseUpRecord
from ..synth.rng import Rng
from .augmentation import Augmentation, colour_change
from .config import TrainingConfig
from .datasets import Entry, close_ups
from .features import FeatureTask
from .previews import Preview
from .task import Arrays, Batch, stacked

_MOST_WARP = 2.0  # pixels, as a standard deviation
_SHAKE = 0.04  # tokens, by which all the rough places move together; each moves half as much again by itself
_HEAT_SPREAD = 0.8  # tokens
_TURN = 5  # degrees, as a standard deviation


class LandmarkTask(FeatureTask):
    def __init__(self, config: TrainingConfig, run: Path, device: torch.device, report: Report) -> None:
        super().__init__(config, run, device, report)
        self.training = close_ups(Path(config.data), "train", config.pictures)
        self.validation = close_ups(Path(config.data), "val", 64) or self.training

    def kind_of(self, entry: Entry) -> object:
        return entry.close_up

    def picture_of(self, entry: Entry) -> Bytes:
        return for_backbone(CloseUpRecord.load(entry.path).picture)

    def network(self) -> nn.Module:
        return LandmarkNetwork()

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        pictures, samples = zip(*(_sample(entry, rng, self.augments) for entry in picked), strict=True)
        return self.backbone_inputs(picked, map(for_backbone, pictures), rng) | stacked(samples)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        output, truth = _run(network, batch, batch["shake"]), batch["landmarks"]
        with torch.no_grad():
            centres = cell_centres(batch["features"].shape[1:3], truth).flatten(0, 1)
            near = (-0.5 * (torch.cdist(centres[None], truth[..., :2]) / _HEAT_SPREAD).square()).softmax(dim=1)
        votes = (near * (output.votes - truth[:, None, :, :2]).abs().sum(dim=-1)).sum(dim=1)
        misses = output.points - batch["warped"]
        misses = torch.stack([misses[..., :2].norm(dim=-1), misses[..., 2].abs()], dim=-1)
        # The negative log likelihood, with tails heavier than a Gaussian's.
        surprise = (misses / output.error + output.error.log()).mean(dim=(0, 1))
        return {
            "heat": 0.2 * functional.cross_entropy(output.heat, near),
            "votes": votes.mean(),
            "rough": (0.1 + (output.rough - truth[..., :2]).norm(dim=-1)).log().mean(),
            "points": 1.5 * surprise[0],
            "depth": 0.5 * surprise[1],
            "garment": functional.cross_entropy(output.garment.float(), batch["garment"].long()),
        }

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        output, framing = _run(network, batch, 0), FRAMINGS[picked[0].close_up]
        pictures = [CloseUpRecord.load(entry.path).picture for entry in picked]
        shares = output.points[..., :2].cpu().numpy() / framing.tokens
        misses = (output.points - batch["warped"])[..., :2].norm(dim=-1) * 1000 * framing.metres / framing.tokens
        columns = {"Predicted landmarks": list(map(with_landmarks, pictures, shares))}
        return Preview(columns, {"median error in millimetres": float(misses.median())})


def _run(network: nn.Module, batch: Batch, shake: Tensor | float) -> LandmarkOutput:
    kind = next(name for name, framing in FRAMINGS.items() if framing.tokens == batch["features"].shape[1])
    return cast(LandmarkNetwork, network)[kind](batch["features"], batch["pixels"], shake)


def _sample(entry: Entry, rng: Rng, augments: bool) -> tuple[Bytes, Arrays]:
    """The picture for the backbone, and the rest. Only the other copy of it is warped, so its pixels overrule."""
    record, framing = CloseUpRecord.load(entry.path), FRAMINGS[entry.close_up]
    picture, landmarks, garment = record.picture, record.landmarks * framing.tokens, record.garment
    if augments:
        change = Augmentation.drawn(rng, (framing.tokens, framing.tokens), CLOSE_UP_CELLS, degrees=_TURN)
        picture, garment = change.picture(picture), change.labels(garment)
        landmarks = np.column_stack([change.points(landmarks[:, :2]), landmarks[:, 2] * change.zoom])
    size, amount = (framing.pixels,) * 2, rng.uniform(0, _MOST_WARP)
    warp = cv2.merge([amount * (rng.noise((6, 6), size) + rng.normal(0, 0.5)) for _ in range(2)])
    centres = np.arange(framing.pixels, dtype=np.float32) + 0.5
    pixels = sample(picture, cv2.merge(np.meshgrid(centres, centres)) + warp)
    warped = landmarks.copy()
    warped[:, :2] -= sample(warp, warped[:, :2] * CLOSE_UP_CELLS) / CLOSE_UP_CELLS
    return picture, {
        "pixels": pixel_channels(pixels if augments else cv2.transform(pixels, colour_change(rng))),
        "landmarks": landmarks,
        "warped": warped,
        "garment": garment,
        "shake": rng.normal(0, _SHAKE, 2) + rng.normal(0, _SHAKE / 2, (len(landmarks), 2)),
    }
