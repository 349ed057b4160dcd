"""Training the three networks that read the backbone's features: people, keypoints and dense pose."""

from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ..base.arrays import Bytes, Floats
from ..body.anatomy import LIMBS
from ..body.charts import CHARTS, converted
from ..body.model import BUILD
from ..networks.dense_pose import every_point, input_cells, with_keypoint_image
from ..networks.keypoints import KeypointNetwork
from ..networks.people import PERSON_SCORE, PeopleNetwork, merge_votes, overlap
from ..networks.transultra import dense_pose_network
from ..pictures.colours import PART_COLOURS
from ..render.crop import LABEL_CELLS, PATCH
from ..synth.rng import Rng
from .datasets import Entry
from .examples import Example, example_of
from .features import FeatureTask
from .pose_losses import box_targets, dense_pose_losses, keypoint_losses, people_losses, trait_losses
from .previews import Preview
from .task import Arrays, Batch, stacked
from .true_traits import true_traits

_SURFACE_POINTS = 1024  # of each picture, at which dense pose is supervised
_INK = (255, 220, 60)


class PeopleTask(FeatureTask):
    def usable(self, found: list[Entry]) -> list[Entry]:
        return found

    def network(self) -> nn.Module:
        return PeopleNetwork()

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        examples = [
            example_of(entry).augmented(rng, "owner") if self.augments else example_of(entry) for entry in picked
        ]
        targets = stacked({"targets": box_targets(example.owner)} for example in examples)
        return self.backbone_inputs(picked, (example.picture for example in examples), rng) | targets

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        features, targets = batch["features"], batch["targets"]
        tokens, on_people = features.flatten(0, 2)[::5], targets[..., 4].flatten()[::5] > 0
        if network.training:
            cast(PeopleNetwork, network).prototypes.learn(tokens[on_people], tokens[~on_people])
        scores, boxes = network(features)
        return people_losses(scores, boxes, targets)

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        (scores, boxes), targets = network(batch["features"]), batch["targets"]
        pictures = [example_of(entry).picture for entry in picked]
        for picture, *votes in zip(pictures, scores, boxes, strict=True):
            for box in merge_votes(votes[0], votes[1], PERSON_SCORE)[0]:
                cv2.rectangle(picture, (box * PATCH).astype(int).tolist(), _INK, 2)
        agreement = (overlap(boxes, targets[..., :4]) * targets[..., 4]).sum() / targets[..., 4].sum().clamp(min=1)
        return Preview({"Predicted boxes": pictures}, {"box IoU": float(agreement)})


class KeypointTask(FeatureTask):
    def network(self) -> nn.Module:
        return KeypointNetwork()

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        examples = [example_of(entry).augmented(rng) if self.augments else example_of(entry) for entry in picked]
        labels = labels_of(examples, "keypoints", "in_frame", "rotations")
        labels["build"] = np.stack([example.shape[: len(BUILD)] for example in examples])
        labels["traits"] = np.stack([true_traits(entry) for entry in picked])
        inputs = self.backbone_inputs(picked, (example.picture for example in examples), rng)
        return inputs | {"box": jittered_boxes(examples, rng)} | labels

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        output, grid = network(batch["features"], batch["box"]), tuple(batch["features"].shape[1:3])
        truth = (batch[name] for name in ("keypoints", "in_frame", "rotations", "build"))
        return keypoint_losses(output, grid, *truth) | trait_losses(output.traits, batch["traits"])

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        examples, found = list(map(example_of, picked)), network(batch["features"], batch["box"]).points
        pictures = [example.picture for example in examples]
        for picture, points, example in zip(pictures, found.cpu().numpy(), examples, strict=True):
            limbs = np.array(LIMBS)[example.in_frame[np.array(LIMBS)].all(axis=1)]
            cv2.polylines(picture, list((points[limbs] * PATCH).astype(np.int32)), False, _INK, 2, cv2.LINE_AA)
        near = ((found - batch["keypoints"][..., :2]).norm(dim=-1) < 1)[batch["in_frame"]]
        return Preview({"Predicted keypoints": pictures}, {"keypoints within a token": float(near.float().mean())})


class DensePoseTask(FeatureTask):
    def network(self) -> nn.Module:
        return dense_pose_network(self.architecture)

    def prepare(self, picked: list[Entry]) -> None:
        if not self.architecture.paper:  # the paper's reads only pixels
            super().prepare(picked)

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        examples, cells = self._examples(picked), input_cells(self.architecture)
        if self.augments:
            examples = [example.augmented(rng, "material", "part", "chart_uv", "depth") for example in examples]
        pictures = (example.picture for example in examples)
        return (
            stacked({"channels": _channels(example, cells, rng)} for example in examples)
            | ({} if self.architecture.paper else self.backbone_inputs(picked, pictures, rng))
            | {"box": jittered_boxes(examples, rng)}
            | stacked(_surface_sample(example, rng) for example in examples)
            | labels_of(examples, "material")
        )

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        logits, surface = network(*self._inputs(batch), batch["points"])
        part, uv = batch["part"], batch["uv"]
        if (charts := _charts_of(network)) != CHARTS:  # weights from 0.3.1 go on learning their own
            labels = converted(part.cpu().numpy(), uv.cpu().numpy(), CHARTS, charts)
            part, uv = (torch.from_numpy(each).to(self.device) for each in labels)
        return dense_pose_losses(logits, surface, batch["material"].long(), part.long(), uv, batch["depth"])

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        examples, inputs = self._examples(picked), self._inputs(batch)
        truth = np.stack([example.part for example in examples])
        surface = network(*inputs, every_point(truth.shape[1:], inputs[0]).expand(len(picked), -1, -1))[1]
        part = surface.part.argmax(dim=-1)
        found = converted(part.cpu().numpy(), surface.uv_of(part).cpu().numpy(), _charts_of(network))[0]
        found = found.reshape(truth.shape)
        columns = {"Picture": [example.picture_at(LABEL_CELLS) for example in examples]}
        for heading, parts in (("True parts", truth), ("Predicted", found)):
            columns[heading] = list(PART_COLOURS[parts] * (parts > 0)[..., None])
        right = ((found == truth) & (truth > 0)).sum() / max((truth > 0).sum(), 1)
        return Preview(columns, {"parts right": float(right)})

    def _examples(self, picked: list[Entry]) -> list[Example]:
        return [example_of(entry, max(input_cells(self.architecture), PATCH)) for entry in picked]

    def _inputs(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        return batch["channels"] if self.architecture.paper else batch["features"], batch["box"], batch["channels"]


def _charts_of(network: nn.Module) -> int:
    return int(network.get_buffer("charts"))


def labels_of(examples: list[Example], *names: str) -> Arrays:
    return stacked({name: getattr(example, name) for name in names} for example in examples)


def jittered_boxes(examples: list[Example], rng: Rng) -> Floats:
    return np.stack([e.box + rng.normal(0, 0.015, 4) * np.tile(e.box[2:], 2) for e in examples])


def _channels(example: Example, cells: int, rng: Rng) -> Bytes:
    # The keypoint network errs on real photos, so TransUltra must not trust its skeleton blindly.
    count = len(example.keypoints)
    errors = rng.normal(0, rng.uniform(0.1, 0.5), (count, 2)) * np.where(rng.random((count, 1)) < 0.06, 5, 1)
    shown = example.in_frame & (rng.random(count) > rng.pick((0.0, 0.05, 0.3)))
    picture = example.picture_at(cells)[..., rng.permutation(3) if rng.happens(0.3) else slice(None)]
    return with_keypoint_image(np.ascontiguousarray(picture), cells, example.keypoints[:, :2] + errors, shown)


def _surface_sample(example: Example, rng: Rng) -> Arrays:
    height, width = example.part.shape
    chosen = rng.integers(0, height * width, _SURFACE_POINTS)
    if len(on_body := np.flatnonzero(example.part)):
        chosen[::2] = rng.choice(on_body, _SURFACE_POINTS // 2)
    y, x = np.divmod(chosen, width)
    points = (np.column_stack([x, y]) + 0.5) / (width, height) * 2 - 1
    uv, depth = example.chart_uv[y, x] / 255, example.depth[y, x] / 100
    return {"points": points, "part": example.part[y, x], "uv": uv, "depth": depth}
