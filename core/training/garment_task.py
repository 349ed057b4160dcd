"""Training the garment network."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..avatar.observation import GarmentMaps
from ..base.arrays import Array, Bytes, Floats, unit
from ..base.errors import ManikinError
from ..body.anatomy import CUT_VALUES
from ..fitting.cuts import true_cuts
from ..formats.photo import decode, encode_jpeg
from ..networks.garments import LEAST_CUT_ERROR, GarmentNetwork, GarmentOutput, pixel_channels
from ..pictures.garment_maps import garment_pictures
from ..render.close_up import for_backbone
from ..render.crop import GARMENT_CELLS, OUTSIDE, Crop
from ..synth.record import (
    NORMAL_STEPS,
    SHADING_STEPS,
    Record,
    as_bytes,
    has_garments,
)
from ..synth.rng import Rng
from .augmentation import Augmentation
from .datasets import Entry
from .examples import cached, framing
from .features import FeatureTask
from .previews import Preview
from .task import Arrays, Batch, stacked
from .true_traits import true_styles

# Tokens down and across, of each picture, that the decoder learns from.
_WINDOWS = {"cpu": (9, 7), "cuda": (16, 11)}
_ROUGH_STEP = GARMENT_CELLS // 2  # pixels to a cell of the rough maps
_FOLD_PIXELS = 3  # the distance over which changes of normal and shading are compared
_HARDER_LIGHT = 0.9  # the most by which half of the pictures' shading is deepened, as a share of itself
_CUT_WEIGHT, _STYLE_WEIGHT = 0.2, 0.7
_LABEL_WEIGHT = 1.5  # a wrong label spoils an avatar more than a wrong fold does
_SWAP_COLOURS = 0.2  # the share of pictures whose channels are shuffled


def with_garments(found: list[Entry], data: Path) -> list[Entry]:
    """Those pictures that are of one person and have garment labels. A set from release 0.3.1 has none."""
    close = [entry for entry in found if entry.generated and not entry.wide]
    labelled = [entry for entry in close if has_garments(entry.path)]
    if close and not labelled:
        raise ManikinError(
            f"{data}: this set was drawn before garments were labelled. It still suits the other networks. "
            "For this one, draw a set in a new folder with `manikin generate --fashion`."
        )
    return labelled


def true_maps(record: Record, crop: Crop) -> Array:
    """(h, w, 5) in signed bytes: the garment, the normal and the shading, as the record holds them."""
    assert record.garment is not None and record.normal is not None and record.shading is not None
    return crop.cut_labels(np.dstack([record.garment.view(np.int8), record.normal, record.shading]), GARMENT_CELLS)


def as_maps(truth: Array) -> GarmentMaps:
    return GarmentMaps(
        truth[..., 0].astype(np.uint8), unit(truth[..., 1:4] / NORMAL_STEPS), truth[..., 4] / SHADING_STEPS
    )


class GarmentTask(FeatureTask):
    def usable(self, found: list[Entry]) -> list[Entry]:
        return with_garments(found, Path(self.config.data))

    def network(self) -> nn.Module:
        return GarmentNetwork()

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        window = _WINDOWS[self.device.type]
        pictures, samples = zip(*(_sample(entry, rng, window, self.augments) for entry in picked), strict=True)
        return self.backbone_inputs(picked, map(for_backbone, pictures), rng) | stacked(samples)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        network = cast(GarmentNetwork, network)
        tokens = network.encoder(batch["features"], batch["box"])
        rows, columns = (
            batch["corner"][:, axis, None] + torch.arange(size, device=self.device)
            for axis, size in enumerate(_WINDOWS[self.device.type])
        )
        windows = tokens.take_along_dim(rows[:, :, None, None], 1).take_along_dim(columns[:, None, :, None], 2)
        rough = _losses(network.rough(tokens), batch["rough"], folds=False)
        fine = _losses(network.decode(windows, batch["pixels"]), batch["truth"], folds=True)
        fine |= _cut_losses(network.cuts(tokens), batch["cuts"])
        styles, known = batch["styles"].nan_to_num(), batch["styles"].isfinite()
        missed = functional.binary_cross_entropy_with_logits(network.styles(tokens), styles, reduction="none")
        fine["styles"] = _STYLE_WEIGHT * _mean_size(missed, known)
        return fine | {"rough": torch.stack([2 * rough["label"], rough["normal"] / 2, rough["shading"] / 2]).sum()}

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        pictures, truths, _ = zip(*map(_cut, picked), strict=True)
        pixels = torch.from_numpy(np.stack([pixel_channels(picture) for picture in pictures])).to(self.device)
        output, *_ = network(batch["features"], batch["box"], pixels)
        logits, normal, shading = (each.permute(0, 2, 3, 1).cpu().numpy() for each in output)
        label, normal, truth = logits.argmax(axis=-1).astype(np.uint8), unit(normal), as_maps(np.stack(truths))
        shown = [
            {"Picture": picture} | garment_pictures(GarmentMaps(*maps))
            for picture, *maps in zip(pictures, label, normal, shading[..., 0], strict=True)
        ]
        columns = {name: [cv2.pyrDown(each[name]) for each in shown] for name in shown[0]}
        person = truth.label > 0
        right, degrees = label == truth.label, np.degrees(np.arccos((normal * truth.normal).sum(axis=-1).clip(-1, 1)))
        measures = {"garments right": right, "normal error in degrees": degrees}
        return Preview(columns, {name: float(v[person].sum() / max(person.sum(), 1)) for name, v in measures.items()})


def _losses(output: GarmentOutput, truth: Tensor, folds: bool) -> dict[str, Tensor]:
    truth = truth.permute(0, 3, 1, 2)
    person = (truth[:, :1] > 0).float()
    errors = {
        "normal": functional.normalize(output.normal, eps=1e-3) - truth[:, 1:4] / NORMAL_STEPS,
        "shading": 3 * (output.shading - truth[:, 4:] / SHADING_STEPS),
    }
    losses = {"label": _LABEL_WEIGHT * functional.cross_entropy(output.label, truth[:, 0].long())}
    for name, error in errors.items():
        losses[name] = _mean_size(error, person)
        # The error's own changes, which are the folds that were missed or invented.
        for axis in (2, 3) if folds else ():
            length = error.shape[axis] - _FOLD_PIXELS
            here, there = (
                [each.narrow(axis, start, length) for each in (error, person)] for start in (0, _FOLD_PIXELS)
            )
            losses[name] = losses[name] + _mean_size(here[0] - there[0], here[1] * there[1])
    return losses


def _cut_losses(cuts: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """Cross-entropy for being worn, and a Laplace distribution's for each edge."""
    (value, error), known, truth = cuts.unbind(dim=2), truth.isfinite(), truth.nan_to_num()
    switch = torch.tensor([name == "worn" for _, name in CUT_VALUES], device=cuts.device)
    worn = functional.binary_cross_entropy_with_logits(value, truth, reduction="none")
    edges = (value - truth).abs() / error + (error / LEAST_CUT_ERROR).log()
    return {
        "worn": _CUT_WEIGHT * 3 * _mean_size(worn, known & switch),
        "edges": _CUT_WEIGHT * _mean_size(edges, known & ~switch),
    }


def _mean_size(errors: Tensor, counted: Tensor) -> Tensor:
    return (errors.abs() * counted).sum() / counted.sum().clamp(min=1)


def _sample(entry: Entry, rng: Rng, size: tuple[int, int], augments: bool) -> tuple[Bytes, Arrays]:
    """The picture; and a window of `size` on the person, with the whole crop's labels at two cells a token."""
    assert entry.box is not None
    (picture, truth, cuts), crop = _cut(entry), framing(entry)[0]
    if augments:
        change = Augmentation.drawn(rng, crop.grid, GARMENT_CELLS, mirrors=True)
        picture, truth = change.picture(picture), change.labels(truth)
        truth[..., 1] *= -1 if change.mirrored else 1
    if rng.happens(0.5):
        picture, truth = _in_harder_light(picture, truth, rng.uniform(0, _HARDER_LIGHT))
    rough = truth[_ROUGH_STEP // 2 :: _ROUGH_STEP, _ROUGH_STEP // 2 :: _ROUGH_STEP]
    on_person = np.argwhere(rough[..., 0]) if rough[..., 0].any() else np.array([crop.grid])
    middle = on_person[rng.integers(len(on_person))] / 2
    corner = np.clip((middle - np.divide(size, 2)).round(), 0, np.subtract(crop.grid, size)).astype(int)
    window = tuple(slice(s * GARMENT_CELLS, (s + n) * GARMENT_CELLS) for s, n in zip(corner, size, strict=True))
    pixels = picture[window][..., rng.permutation(3)] if rng.happens(_SWAP_COLOURS) else picture[window]
    box = crop.box_in_tokens(entry.box)
    return picture, {
        "box": box + rng.normal(0, 0.015, 4) * np.tile(box[2:], 2),
        "corner": corner,
        "pixels": pixel_channels(np.ascontiguousarray(pixels)),
        "truth": truth[window],
        "rough": rough,
        "cuts": cuts,
        "styles": true_styles(entry.path),
    }


def _in_harder_light(picture: Bytes, truth: Array, amount: float) -> tuple[Bytes, Array]:
    """Real folds are darker than the renderer's. What is added is as soft as the lens, and never clips a highlight."""
    added = cv2.GaussianBlur(truth[..., 4] * np.float32(amount / SHADING_STEPS), (3, 3), 0.8)
    red, green, blue = cv2.split(picture)
    added = np.minimum(added, np.log(255 / np.maximum(np.maximum(red, green), np.maximum(blue, 1)), dtype=np.float32))
    truth = truth.copy()
    truth[..., 4] = (truth[..., 4] + SHADING_STEPS * added).round().clip(-127, 127)
    return cv2.multiply(picture, cv2.merge([np.exp(added)] * 3), dtype=cv2.CV_8U), truth


def _cut(entry: Entry) -> tuple[Bytes, Array, Floats]:
    """The crop's picture, `true_maps` and `true_cuts`."""

    def cut() -> Arrays:
        record, (crop, edges) = Record.load(entry.path), framing(entry)
        picture, inside = crop.cut(record.picture, GARMENT_CELLS), crop.within(edges, GARMENT_CELLS)
        picture[~inside] = OUTSIDE
        known = record.texture_garment
        return {
            "jpeg": as_bytes(encode_jpeg(picture, 95)),
            "truth": true_maps(record, crop) * inside[..., None],
            "cuts": np.full(len(CUT_VALUES), np.nan, np.float32) if known is None else true_cuts(known),
        }

    stored = cached(entry, "garments", cut)
    return decode(stored["jpeg"].tobytes()), stored["truth"], stored["cuts"]
