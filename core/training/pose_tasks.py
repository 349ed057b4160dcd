"""Training the three networks that read the backbone's features: people, keypoints and dense pose."""

from collections import defaultdict
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from torch import Tensor, nn

from ..base.arrays import Array, Bytes
from ..body.anatomy import LIMBS
from ..body.model import BUILD
from ..networks.dense_pose import DensePoseNetwork, every_point, with_keypoint_image
from ..networks.keypoints import KeypointNetwork
from ..networks.people import PERSON_SCORE, PeopleNetwork, merge_votes, overlap
from ..networks.transultra import dense_pose_network
from ..pictures.colours import PART_COLOURS
from ..render.crop import LABEL_CELLS, PATCH
from ..synth.rng import Rng
from .datasets import Entry
from .examples import Example, example_of, framing
from .features import FeatureCache
from .pose_losses import box_targets, dense_pose_losses, keypoint_losses, people_losses
from .task import Task

_SURFACE_POINTS = 1024  # of each picture, at which dense pose is supervised
_WIDE_WEIGHT = 5  # how much oftener the people network sees a whole scene than a crop
_INK = (255, 220, 60)


class _OnFeatures(Task):
    def pick(self, rng: Rng, count: int, validating: bool = False) -> list[Entry]:
        """Pictures that share a grid."""
        groups = self._groups[validating]
        group = groups[rng.weighted({n: len(g) * (_WIDE_WEIGHT if g[0].wide else 1) for n, g in enumerate(groups)})]
        return [rng.pick(group) for _ in range(count)]

    def field(self, examples: list[Example], name: str) -> Tensor:
        return self.stack(getattr(example, name) for example in examples)

    def boxes(self, examples: list[Example], rng: Rng) -> Tensor:
        return self.stack(e.box + rng.normal(0, 0.015, 4) * np.tile(e.box[2:], 2) for e in examples)

    @cached_property
    def features(self) -> FeatureCache:
        return FeatureCache(self.config.backbone, self.device, self.report)

    @cached_property
    def _groups(self) -> list[list[list[Entry]]]:
        by_grid: list[dict[tuple[int, int], list[Entry]]] = [defaultdict(list), defaultdict(list)]
        for groups, split in zip(by_grid, (self.training, self.validation), strict=True):
            for entry in split:
                groups[framing(entry)[0].grid].append(entry)
        return [list(groups.values()) for groups in by_grid]


class PeopleTask(_OnFeatures):
    def usable(self, found: list[Entry]) -> list[Entry]:
        return found

    def network(self) -> nn.Module:
        return PeopleNetwork()

    def losses(self, network: nn.Module, batch: list[Entry], rng: Rng) -> dict[str, Tensor]:
        features = self.features.restyled(batch, rng)
        targets = self.stack(box_targets(example_of(entry).owner) for entry in batch)
        tokens, on_people = features.flatten(0, 2)[::5], targets[..., 4].flatten()[::5] > 0
        if network.training:
            cast(PeopleNetwork, network).prototypes.learn(tokens[on_people], tokens[~on_people])
        scores, boxes = network(features)
        return people_losses(scores, boxes, targets)

    def preview(self, network: nn.Module, batch: list[Entry], rng: Rng) -> tuple[list[Bytes], dict[str, float]]:
        examples, (scores, boxes) = list(map(example_of, batch)), network(self.features.restyled(batch, rng))
        pictures = [example.picture for example in examples]
        for picture, *votes in zip(pictures, scores, boxes, strict=True):
            for box in merge_votes(votes[0], votes[1], PERSON_SCORE)[0]:
                cv2.rectangle(picture, (box * PATCH).astype(int).tolist(), _INK, 2)
        targets = self.stack(box_targets(example.owner) for example in examples)
        agreement = (overlap(boxes, targets[..., :4]) * targets[..., 4]).sum() / targets[..., 4].sum().clamp(min=1)
        return pictures, {"box IoU": float(agreement)}


class KeypointTask(_OnFeatures):
    def network(self) -> nn.Module:
        return KeypointNetwork()

    def losses(self, network: nn.Module, batch: list[Entry], rng: Rng) -> dict[str, Tensor]:
        examples = list(map(example_of, batch))
        output = network(self.features.restyled(batch, rng), self.boxes(examples, rng))
        points, in_frame, rotations, shape = (
            self.field(examples, n) for n in ("keypoints", "in_frame", "rotations", "shape")
        )
        return keypoint_losses(output, examples[0].grid, points, in_frame, rotations, shape[:, : len(BUILD)])

    def preview(self, network: nn.Module, batch: list[Entry], rng: Rng) -> tuple[list[Bytes], dict[str, float]]:
        examples = list(map(example_of, batch))
        found = network(self.features.restyled(batch, rng), self.field(examples, "box")).points
        pictures = [example.picture for example in examples]
        for picture, points, example in zip(pictures, found.cpu().numpy(), examples, strict=True):
            limbs = np.array(LIMBS)[example.in_frame[np.array(LIMBS)].all(axis=1)]
            cv2.polylines(picture, list((points[limbs] * PATCH).astype(np.int32)), False, _INK, 2, cv2.LINE_AA)
        near = (found - self.field(examples, "keypoints")[..., :2]).norm(dim=-1) < 1
        return pictures, {"keypoints within a token": float(near[self.field(examples, "in_frame")].float().mean())}


class DensePoseTask(_OnFeatures):
    def network(self) -> nn.Module:
        return dense_pose_network(self.architecture)

    def losses(self, network: nn.Module, batch: list[Entry], rng: Rng) -> dict[str, Tensor]:
        examples, inputs = self._inputs(network, batch, rng)
        points, part, uv, depth = map(self.stack, zip(*(_surface_sample(e, rng) for e in examples), strict=True))
        logits, surface = network(*inputs, points)
        return dense_pose_losses(logits, surface, self.field(examples, "material").long(), part.long(), uv, depth)

    def preview(self, network: nn.Module, batch: list[Entry], rng: Rng) -> tuple[list[Bytes], dict[str, float]]:
        examples, inputs = self._inputs(network, batch, rng)
        truth = np.stack([example.part for example in examples])
        surface = network(*inputs, every_point(truth.shape[1:], inputs[0]).expand(len(batch), -1, -1))[1]
        found = surface.part.argmax(dim=-1).cpu().numpy().reshape(truth.shape)
        pictures = [
            np.hstack([example.picture_at(LABEL_CELLS), PART_COLOURS[part] * (part > 0)[..., None]])
            for example, part in zip(examples, found, strict=True)
        ]
        return pictures, {"parts right": float(((found == truth) & (truth > 0)).sum() / max((truth > 0).sum(), 1))}

    def _inputs(self, network: nn.Module, batch: list[Entry], rng: Rng) -> tuple[list[Example], list[Tensor]]:
        cells = cast(DensePoseNetwork, network).cells
        examples = [example_of(entry, max(cells, PATCH)) for entry in batch]
        channels = self.stack(_channels(example, cells, rng) for example in examples)
        features = channels if self.architecture.paper else self.features.restyled(batch, rng)
        return examples, [features, self.boxes(examples, rng), channels]


def _channels(example: Example, cells: int, rng: Rng) -> Bytes:
    # The keypoint network errs on real photos, so TransUltra must not trust its skeleton blindly.
    count = len(example.keypoints)
    errors = rng.normal(0, rng.uniform(0.1, 0.5), (count, 2)) * np.where(rng.random((count, 1)) < 0.06, 5, 1)
    shown = example.in_frame & (rng.random(count) > rng.pick((0.0, 0.05, 0.3)))
    picture = example.picture_at(cells)[..., rng.permutation(3) if rng.happens(0.3) else slice(None)]
    return with_keypoint_image(np.ascontiguousarray(picture), cells, example.keypoints[:, :2] + errors, shown)


def _surface_sample(example: Example, rng: Rng) -> tuple[Array, ...]:
    height, width = example.part.shape
    chosen = rng.integers(0, height * width, _SURFACE_POINTS)
    if len(on_body := np.flatnonzero(example.part)):
        chosen[::2] = rng.choice(on_body, _SURFACE_POINTS // 2)
    y, x = np.divmod(chosen, width)
    points = (np.column_stack([x, y]) + 0.5) / (width, height) * 2 - 1
    return points, example.part[y, x], example.chart_uv[y, x] / 255, example.depth[y, x] / 100
