"""What every dense-pose network takes and gives, and the losses that they learn from."""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bools, Bytes, Floats
from ..body.anatomy import COARSE_OF_PART, LIMBS, PARTS
from ..body.charts import CHARTS
from ..render.crop import LABEL_CELLS
from .layers import cell_centres
from .weights import Architecture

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
    uncertainty: Tensor | None = None  # (batch, N, 3) the log of U and V's own error, and their shared one

    @classmethod
    def of(cls, raw: Tensor, coarse: Tensor | None = None, uncertainty: Tensor | None = None) -> "SurfaceOutput":
        part, uv, depth = raw.float().split([len(PARTS), 2 * len(PARTS), 1], dim=-1)
        return cls(2 * part, 0.5 + uv.unflatten(2, (-1, 2)) / 4, depth[..., 0] / 5, coarse, uncertainty)

    def uv_of(self, part: Tensor) -> Tensor:
        return self.uv.take_along_dim(part[..., None, None], dim=2)[:, :, 0]


class DensePoseNetwork(nn.Module):
    """Called with features, the box in tokens, `with_keypoint_image`'s channels, and points (batch, N, 2).

    It gives material logits (batch, materials, h, w), whose NONE is "not the visible subject", and the surface at the
    points, which run from -1 to 1 across the picture. The paper's preset reads no features. Parts, U and V are in the
    version of the charts that the weights learnt.
    """

    charts: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.cells = architecture, input_cells(architecture)
        self.register_buffer("charts", torch.tensor(CHARTS))

    def pixels(self, channels: Tensor) -> Tensor:
        """(batch, 6, h, w) from -1 to 1; for the paper's preset, in the middle of its square."""
        pixels = (channels / 127.5 - 1).permute(0, 3, 1, 2)
        if self.architecture.variant != "full":
            pixels[:, 3:] = -1
        if not self.architecture.paper:
            return pixels
        down, across = ((max(pixels.shape[2:]) - size) // 2 for size in pixels.shape[2:])
        return functional.interpolate(functional.pad(pixels, [across, across, down, down]), PAPER_SIZE, mode="bilinear")

    def read(self, maps: Tensor, points: Tensor, channels: Tensor) -> Tensor:
        """Maps that cover `pixels`, at the points: (batch, N, C)."""
        if self.architecture.paper:
            points = points * points.new_tensor(channels.shape[2:0:-1]) / max(channels.shape[1:3])
        return functional.grid_sample(maps.float(), points[:, None], "bilinear", "border", False)[:, :, 0].mT

    def at_labels(self, maps: Tensor, channels: Tensor) -> Tensor:
        """Maps that cover `pixels`, at LABEL_CELLS a token."""
        size = tuple(side * LABEL_CELLS // self.cells for side in channels.shape[1:3])
        return self.read(maps, every_point(size, maps).expand(len(maps), -1, -1), channels).mT.unflatten(2, size)


def input_cells(architecture: Architecture) -> int:
    """Pixels a token in the picture that the network reads."""
    return _PAPER_CELLS if architecture.paper else LABEL_CELLS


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
