"""What each network learns from: examples in, named losses out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Array, Floats
from ..body import anatomy, skirt
from ..body.anatomy import Material
from ..body.charts import rest_positions, surface_points
from ..body.model import BUILD, load_body
from ..body.texels import mean_maps, texels
from ..pose.keypoints import KeypointNetwork, keypoint_losses
from ..pose.people import PeopleNetwork, box_targets, people_losses
from ..pose.transultra import TransUltra, dense_pose_losses, with_keypoint_image
from ..render.raster import interpolate
from ..render.sampling import sample
from ..synth.chance import Chance
from ..synth.example import Example
from ..synth.garments import CROTCH, WAIST
from ..texture.inputs import INPUT_GRID, TEXTURE_SIZE, cut_out
from ..texture.texformer import Texformer, texture_losses

_SURFACE_POINTS = 1024  # of each picture, at which dense pose is supervised
_FLOW_POINTS = 256


@dataclass(frozen=True, eq=False)
class Batch:
    examples: list[Example]  # on one grid
    features: Tensor  # empty for a task that needs none
    chance: Chance

    def stack(self, arrays: Iterable[Array]) -> Tensor:
        stacked = torch.from_numpy(np.stack(list(arrays))).to(self.features.device)
        return stacked.float() if stacked.is_floating_point() else stacked

    def field(self, name: str) -> Tensor:
        return self.stack(getattr(example, name) for example in self.examples)


@dataclass(frozen=True)
class Task:
    network: Callable[[], nn.Module]
    losses: Callable[[nn.Module, Batch], dict[str, Tensor]]
    kinds: dict[str, float]  # the folders of examples that it draws on, and how often for each example in them
    needs_features: bool = True


def _people(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    scores, boxes = network(batch.features)
    targets = batch.stack(box_targets(example.owner) for example in batch.examples)
    tokens, on_people = batch.features.flatten(0, 2)[::5], targets[..., 4].flatten()[::5] > 0
    cast(PeopleNetwork, network).likeness.learn(tokens[on_people], tokens[~on_people])
    return people_losses(scores, boxes, targets)


def _keypoints(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    output = network(batch.features, _jittered_boxes(batch))
    points, in_frame, rotations, shape = map(batch.field, ("keypoints", "in_frame", "rotations", "shape"))
    return keypoint_losses(output, batch.examples[0].grid, points, in_frame, rotations, shape[:, : len(BUILD)])


def _dense_pose(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    channels, points, part, uv, depth = map(
        batch.stack, zip(*(_dense_pose_sample(e, batch.chance) for e in batch.examples), strict=True)
    )
    logits, surface = network(batch.features, _jittered_boxes(batch), channels, points)
    return dense_pose_losses(logits, surface, batch.field("material").long(), part.long(), uv, depth)


def _texture(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    person, weights, matches = map(
        batch.stack, zip(*(_texture_sample(e, batch.chance) for e in batch.examples), strict=True)
    )
    truth = batch.field("texture").permute(0, 3, 1, 2).contiguous()
    return texture_losses(network(person), truth[:, :3] / 127.5 - 1, truth[:, 3].long(), weights, matches)


def _jittered_boxes(batch: Batch) -> Tensor:
    return batch.stack(
        example.box + batch.chance.normal(0, 0.015, 4) * np.tile(example.box[2:], 2) for example in batch.examples
    )


def _small_picture(example: Example) -> Array:
    return cv2.resize(example.picture, example.owner.shape[::-1], interpolation=cv2.INTER_AREA)


def _dense_pose_sample(example: Example, chance: Chance) -> tuple[Array, ...]:
    # The keypoint network errs on real photos, so TransUltra must not trust its skeleton blindly.
    count = len(example.keypoints)
    errors = chance.normal(0, chance.uniform(0.1, 0.5), (count, 2)) * np.where(chance.random((count, 1)) < 0.06, 5, 1)
    shown = example.in_frame & (chance.random(count) > chance.pick((0.0, 0.05, 0.3)))
    picture = _small_picture(example)[..., chance.permutation(3) if chance.happens(0.3) else slice(None)]
    channels = with_keypoint_image(np.ascontiguousarray(picture), example.keypoints[:, :2] + errors, shown)

    height, width = example.part.shape
    chosen = chance.integers(0, height * width, _SURFACE_POINTS)
    if len(on_body := np.flatnonzero(example.part)):
        chosen[::2] = chance.choice(on_body, _SURFACE_POINTS // 2)
    y, x = np.divmod(chosen, width)
    points = (np.column_stack([x, y]) + 0.5) / (width, height) * 2 - 1
    return channels, points, example.part[y, x], example.chart_uv[y, x] / 255, example.depth[y, x] / 100


def _texture_sample(example: Example, chance: Chance) -> tuple[Array, ...]:
    """The person as an imperfect TransUltra would cut them out, each texel's weight, and true flow at some texels."""
    size = example.part.shape[::-1]
    grid = np.dstack(np.meshgrid(*(np.arange(count, dtype=np.float32) + 0.5 for count in size)))
    grid += np.dstack([chance.noise((8, 14), size) for _ in range(2)]) * chance.uniform(0.2, 1.2)
    labels = sample(np.dstack([example.material, example.part, example.chart_uv]), grid, cv2.INTER_NEAREST)
    positions = rest_positions(labels[..., 1], labels[..., 2:] * np.float32(1 / 255))
    positions += np.dstack([chance.noise((6, 10), size) for _ in range(3)]) * chance.uniform(0.003, 0.018)
    person = cut_out(_small_picture(example), labels[..., 0], positions)

    matches = np.zeros((_FLOW_POINTS, 5))
    seen = np.flatnonzero((example.material > 0) & (example.material != Material.SKIRT) & (example.part > 0))
    if len(seen):
        y, x = np.divmod(chance.choice(seen, _FLOW_POINTS), size[0])
        texel = interpolate(*surface_points(example.part[y, x], example.chart_uv[y, x] / 255), load_body().uv)
        pixel = person.crop.to_tokens(np.column_stack([x, y]) + 0.5) / INPUT_GRID[::-1]
        matches = np.column_stack([texel * 2 - 1, pixel * 2 - 1, np.ones(_FLOW_POINTS)])
    return person.channels, _texel_weights(example), matches


def _texel_weights(example: Example) -> Floats:
    layout, height = texels(TEXTURE_SIZE), mean_maps(TEXTURE_SIZE)[0][..., 1]
    part = np.where(layout.on_skirt, 0, load_body().part.take(layout.face, mode="clip"))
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


TASKS = {
    "people": Task(PeopleNetwork, _people, {"scenes": 5, "people": 1}),
    "keypoints": Task(KeypointNetwork, _keypoints, {"people": 1}),
    "dense-pose": Task(TransUltra, _dense_pose, {"people": 1}),
    "texture": Task(Texformer, _texture, {"people": 1}, needs_features=False),
}
