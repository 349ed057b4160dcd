"""What every dense-pose network takes and gives, and the losses that they learn from."""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Bools, Bytes, Floats
from ..body.anatomy import COARSE_OF_PART, LIMBS, PARTS, Material
from ..crop import LABEL_CELLS
from ..layers import cell_centres
from ..weights import Design

COARSE_PARTS = max(COARSE_OF_PART) + 1
SURFACE_VALUES = 3 * len(PARTS) + 1
PAPER_SIZE, _PAPER_CELLS = 512, 18  # pixels a side, and a token
_LIMB_COLOURS = [[255 * c for c in colorsys.hsv_to_rgb(limb * 7 / len(LIMBS) % 1, 1, 1)] for limb in range(len(LIMBS))]


class SurfaceOutput(NamedTuple):
    """At N points of each picture."""

    part: Tensor  # (batch, N, 25) logits, for hidden parts too
    uv: Tensor  # (batch, N, 25, 2) U and V, should the point be on each part
    depth: Tensor  # (batch, N) metres behind the hips
    coarse: Tensor | None = None  # (batch, N, 15) logits
    doubt: Tensor | None = None  # (batch, N, 3) the log of U and V's own error, and their shared one

    @classmethod
    def of(cls, raw: Tensor, coarse: Tensor | None = None, doubt: Tensor | None = None) -> "SurfaceOutput":
        part, uv, depth = raw.float().split([len(PARTS), 2 * len(PARTS), 1], dim=-1)
        return cls(2 * part, 0.5 + uv.unflatten(2, (-1, 2)) / 4, depth[..., 0] / 5, coarse, doubt)

    def uv_of(self, part: Tensor) -> Tensor:
        return self.uv.take_along_dim(part[..., None, None], dim=2)[:, :, 0]


class DensePoseNetwork(nn.Module):
    """Called with features, the box in tokens, `with_keypoint_image`'s channels, and points (batch, N, 2).

    It gives material logits (batch, materials, h, w), whose NONE is "not the visible subject", and the surface at the
    points, which run from -1 to 1 across the picture. The paper's preset reads no features.
    """

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.cells = design, _PAPER_CELLS if design.paper else LABEL_CELLS

    def pixels(self, channels: Tensor) -> Tensor:
        """(batch, 6, h, w) from -1 to 1; for the paper's preset, in the middle of its square."""
        pixels = (channels / 127.5 - 1).permute(0, 3, 1, 2)
        if self.design.variant != "full":
            pixels[:, 3:] = -1
        if not self.design.paper:
            return pixels
        down, across = ((max(pixels.shape[2:]) - size) // 2 for size in pixels.shape[2:])
        return functional.interpolate(functional.pad(pixels, [across, across, down, down]), PAPER_SIZE, mode="bilinear")

    def read(self, maps: Tensor, points: Tensor, channels: Tensor) -> Tensor:
        """Maps that cover `pixels`, at the points: (batch, N, C)."""
        if self.design.paper:
            points = points * points.new_tensor(channels.shape[2:0:-1]) / max(channels.shape[1:3])
        return functional.grid_sample(maps.float(), points[:, None], "bilinear", "border", False)[:, :, 0].mT

    def at_labels(self, maps: Tensor, channels: Tensor) -> Tensor:
        """Maps that cover `pixels`, at LABEL_CELLS a token."""
        size = tuple(side * LABEL_CELLS // self.cells for side in channels.shape[1:3])
        return self.read(maps, every_point(size, maps).expand(len(maps), -1, -1), channels).mT.unflatten(2, size)


def every_point(size: tuple[int, ...], like: Tensor) -> Tensor:
    """(1, rows * columns, 2)."""
    return (cell_centres(size, like) / torch.tensor(size[::-1], device=like.device) * 2 - 1).reshape(1, -1, 2)


def with_keypoint_image(picture: Bytes, cells: int, points: Floats, shown: Bools) -> Bytes:
    """The paper's six channels: the picture, at `cells` a token, and the skeleton through `points` (in tokens)."""
    skeleton = np.zeros_like(picture)
    pixels = np.clip((points * cells - 0.5) * 16, -1e5, 1e5).astype(int).tolist()
    for (start, end), colour in zip(LIMBS, _LIMB_COLOURS, strict=True):
        if shown[start] and shown[end]:
            cv2.line(skeleton, pixels[start], pixels[end], colour, cells // 4, cv2.LINE_AA, shift=4)
    return np.dstack([picture, skeleton])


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
    if surface.doubt is not None:
        # A Gaussian with covariance variance * I + r rᵀ (Neverova, Novotny and Vedaldi, 2019).
        variance, shared = 1e-4 + (surface.doubt[..., 0] - 3).exp(), surface.doubt[..., 1:] / 10
        whole = variance + shared.square().sum(dim=-1)
        squared = (missed.square().sum(dim=-1) - (missed * shared).sum(dim=-1).square() / whole) / variance
        losses["uv"] = 0.15 * mean_on_body((variance * whole / 1e-8).log() + squared)
    return losses
