"""TransUltra (UltraPose, section 4), compact preset: a picture and its keypoint image to dense pose.

The frozen backbone stands in for the paper's ResNet-50 and most of its twelve transformer layers.
"""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Bools, Bytes, Floats
from ..body.anatomy import LIMBS, PARTS, Material
from ..crop import LABEL_CELLS
from ..layers import convolution
from .encoder import Encoder

_WIDTH = 192
_DECODER = (80, 40)  # channels at two and four cells a token
_LIMB_COLOURS = [[255 * c for c in colorsys.hsv_to_rgb(limb * 7 / len(LIMBS) % 1, 1, 1)] for limb in range(len(LIMBS))]


class SurfaceOutput(NamedTuple):
    """At N points of each picture."""

    part: Tensor  # (batch, N, 25) logits, for hidden parts too
    uv: Tensor  # (batch, N, 25, 2) U and V, should the point be on each part
    depth: Tensor  # (batch, N) metres behind the hips


def with_keypoint_image(picture: Bytes, points: Floats, shown: Bools) -> Bytes:
    """The paper's six channels: the picture, at LABEL_CELLS a token, and the skeleton through `points` (in tokens)."""
    skeleton = np.zeros_like(picture)
    pixels = np.clip((points * LABEL_CELLS - 0.5) * 16, -1e5, 1e5).astype(int).tolist()
    for (start, end), colour in zip(LIMBS, _LIMB_COLOURS, strict=True):
        if shown[start] and shown[end]:
            cv2.line(skeleton, pixels[start], pixels[end], colour, 2, cv2.LINE_AA, shift=4)
    return np.dstack([picture, skeleton])


class TransUltra(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        half, quarter = _DECODER
        self.down = nn.ModuleList([convolution(6, 24, 2), convolution(24, 40, 2), nn.Conv2d(40, _WIDTH, 2, 2)])
        self.encoder = Encoder(_WIDTH, 3)
        self.up = nn.ModuleList([nn.ConvTranspose2d(_WIDTH, half, 2, 2), nn.ConvTranspose2d(half, quarter, 2, 2)])
        self.merge = nn.ModuleList([convolution(half + 40, half), convolution(quarter + 24, quarter)])
        self.material_head = nn.ConvTranspose2d(quarter, len(Material), 4, 2, 1)
        self.surface = nn.Sequential(nn.Linear(quarter + half, 128), nn.GELU())
        self.surface_head = nn.Linear(128, 3 * len(PARTS) + 1)

    def forward(self, features: Tensor, box: Tensor, channels: Tensor, points: Tensor) -> tuple[Tensor, SurfaceOutput]:
        """Material logits (batch, materials, h, w), whose NONE is "not the visible subject", and the surface.

        `channels` is (batch, h, w, 6) bytes, and `points` (batch, N, 2) runs from -1 to 1 across the picture.
        """
        quarter = self.down[0]((channels / 127.5 - 1).permute(0, 3, 1, 2))
        half = self.down[1](quarter)
        decoded = self.encoder(features, box, self.down[2](half).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        at_points = []
        for up, merge, skip in zip(self.up, self.merge, (half, quarter), strict=True):
            raised = up(decoded)
            decoded = raised + merge(torch.cat([raised, skip], dim=1))
            at_points.append(functional.grid_sample(decoded.float(), points[:, None], "bilinear", "border", False))
        raw = self.surface_head(self.surface(torch.cat(at_points, dim=1)[:, :, 0].mT)).float()
        part, uv, depth = raw.split([len(PARTS), 2 * len(PARTS), 1], dim=-1)
        surface = SurfaceOutput(2 * part, 0.5 + uv.unflatten(2, (-1, 2)) / 4, depth[..., 0] / 5)
        return self.material_head(decoded).float(), surface


def uv_of_part(surface: SurfaceOutput, part: Tensor) -> Tensor:
    return surface.uv.take_along_dim(part[..., None, None], dim=2)[:, :, 0]


def dense_pose_losses(
    logits: Tensor, surface: SurfaceOutput, material: Tensor, part: Tensor, uv: Tensor, depth: Tensor
) -> dict[str, Tensor]:
    on_body = part > 0
    likelihood = logits.log_softmax(dim=1)
    visible = material > 0
    absent = likelihood[:, Material.NONE]
    mask = torch.where(visible, torch.log1p(1e-5 - absent.exp()), absent)

    def mean_on_body(values: Tensor) -> Tensor:
        return (values * on_body).sum() / on_body.sum().clamp(min=1)

    return {
        "material": 1.5 * functional.nll_loss(likelihood, material),
        "mask": -3 * mask.mean(),
        "part": functional.cross_entropy(surface.part.flatten(0, 1), part.flatten()),
        "uv": 4 * mean_on_body((uv_of_part(surface, part) - uv).abs().sum(dim=-1)),
        "depth": 4 * mean_on_body((surface.depth - depth).abs()),
    }
