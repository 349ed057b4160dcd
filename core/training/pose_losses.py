"""What the people, keypoint and dense-pose networks learn from."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..avatar.traits import UNKNOWN_TRAITS
from ..base.arrays import Bytes, Floats
from ..body.anatomy import COARSE_OF_PART, Material
from ..networks.dense_pose import SurfaceOutput
from ..networks.keypoints import BONE_KEYPOINTS, KeypointOutput
from ..networks.layers import cell_centres
from ..networks.people import overlap
from ..render.crop import LABEL_CELLS

_TRAIT_WEIGHTS = (0.8, 0.2, 0.3, 0.3, 0.3, 0.1, 0.15, 0.2)


def dense_pose_losses(
    logits: Tensor, surface: SurfaceOutput, material: Tensor, part: Tensor, uv: Tensor, depth: Tensor
) -> dict[str, Tensor]:
    on_body, likelihood, missed = part > 0, logits.log_softmax(dim=1), surface.uv_of(part) - uv
    absent = likelihood[:, Material.NONE]

    def mean_on_body(values: Tensor) -> Tensor:
        return (values * on_body).sum() / on_body.sum().clamp(min=1)

    losses = {
        "material": 1.5 * functional.nll_loss(likelihood, material),
        "mask": -3 * torch.where(material > 0, torch.log1p(1e-5 - absent.exp()), absent).mean(),
        "part": functional.cross_entropy(surface.part.flatten(0, 1), part.flatten()),
        "uv": 4 * mean_on_body(missed.abs().sum(dim=-1)),
        "depth": 4 * mean_on_body((surface.depth - depth).abs()),
    }
    if surface.coarse is not None:  # the paper's heads, with its weights
        coarse = part.new_tensor(COARSE_OF_PART)[part]
        losses["coarse"] = 10 * functional.cross_entropy(surface.coarse.flatten(0, 1), coarse.flatten())
        losses["part"] = 5 * losses["part"]
        losses["uv"] = 400 * mean_on_body(functional.smooth_l1_loss(missed, 0 * missed, reduction="none").sum(dim=-1))
    if surface.uncertainty is not None:
        # A Gaussian with covariance variance * I + r rᵀ (Neverova, Novotny and Vedaldi, 2019).
        variance, shared = 1e-4 + (surface.uncertainty[..., 0] - 3).exp(), surface.uncertainty[..., 1:] / 10
        whole = variance + shared.square().sum(dim=-1)
        squared = (missed.square().sum(dim=-1) - (missed * shared).sum(dim=-1).square() / whole) / variance
        losses["uv"] = 0.15 * mean_on_body((variance * whole / 1e-8).log() + squared)
    return losses


def keypoint_losses(
    output: KeypointOutput, grid: tuple[int, ...], keypoints: Tensor, in_frame: Tensor, rotations: Tensor, build: Tensor
) -> dict[str, Tensor]:
    target, shown = keypoints[:, None, :, :2], in_frame.float()
    squared = (cell_centres(grid, target).flatten(0, 1)[:, None] - target).square().sum(dim=-1)

    def mean_shown(values: Tensor) -> Tensor:
        return (values * shown).sum() / shown.sum().clamp(min=1)

    error = (output.votes - target).abs().sum(dim=-1)
    # A bone that the picture does not show teaches only the average pose.
    bone_weights = 0.2 + shown[:, BONE_KEYPOINTS].mean(dim=-1)
    return {
        "heat": mean_shown(-((-squared / 0.6).softmax(dim=1) * output.heat.log_softmax(dim=1)).sum(dim=1)),
        "offset": 1.5 * mean_shown(((-squared / 1.4).softmax(dim=1) * error).sum(dim=1)),
        "in_frame": functional.binary_cross_entropy_with_logits(output.in_frame, shown),
        "depth": 4 * mean_shown((output.depth - keypoints[..., 2]).abs()),
        "rotation": 1.2 * ((output.axes - rotations).flatten(2).norm(dim=2) * bone_weights).mean(),
        "build": 2 * functional.mse_loss(output.build, build),
    }


def trait_losses(traits: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """A NaN is a trait that the picture does not show. The spread learns the error, and does not excuse it."""
    (mean, spread), known = traits.unbind(-1), truth.isfinite()
    missed = (mean - truth.nan_to_num()).abs()
    error = missed / missed.new_tensor(UNKNOWN_TRAITS[:, 1]) * missed.new_tensor(_TRAIT_WEIGHTS)
    surprise = spread.log() + (torch.pi / 2) ** 0.5 * missed.detach() / spread
    return {"traits": (error * known).sum(dim=1).mean(), "trait_spread": 0.3 * (surprise * known).mean()}


def box_targets(owner: Bytes) -> Floats:
    """For each token (N, 5): the box of the person who fills most of it, and its weight, which is 0 on nobody."""
    rows, columns = np.array(owner.shape) // LABEL_CELLS
    targets, best = np.zeros((rows, columns, 5), np.float32), np.full((rows, columns), 0.3)
    for person in range(1, int(owner.max()) + 1):
        mask = owner == person
        share = mask.reshape(rows, LABEL_CELLS, columns, LABEL_CELLS).mean(axis=(1, 3))
        own = share > best
        if own.any():
            x, y = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
            targets[own] = *np.array([x[0], y[0], x[-1] + 1, y[-1] + 1]) / LABEL_CELLS, own.sum() ** -0.5
            best[own] = share[own]
    return targets.reshape(-1, 5)


def people_losses(scores: Tensor, boxes: Tensor, targets: Tensor) -> dict[str, Tensor]:
    weights = targets[..., 4] / targets[..., 4].sum().clamp(min=1)
    agreement = overlap(boxes, targets[..., :4])
    size = (targets[..., 2:4] - targets[..., :2]).repeat(1, 1, 2) + 1
    error = ((boxes - targets[..., :4]).abs() / size).clamp(max=3).mean(dim=-1)
    quality = agreement.detach() * (weights > 0)
    return {
        "score": 5 * functional.binary_cross_entropy_with_logits(scores, quality),
        "box": (weights * (2 * (1 - agreement) + 2 * error)).sum(),
    }
