"""Skin conversion (UltraPose, section 3.2.2): pix2pix (Isola et al., 2017) from plain, rendered skin to a photo's.

The paper does not say what it pairs. Here a photo's skin is paired with itself as a renderer would draw it: one
colour under the same broad light. The face is left alone, since it comes from a portrait or is painted.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bools, Bytes, Floats, Ints, to_bytes
from ..body.charts import rest_positions
from .weights import Architecture, for_inference

LEAST_SKIN = 300  # pixels that are worth converting
_INPUTS = 7  # the plain picture, the position on the mean body, and the mask
_BODY_CENTRE = np.array([0, 0.9, 0], np.float32)
_LIGHT_BLUR = 3.0  # pixels
_BLACK = 0.03  # added to both sides of a ratio, which keeps it finite


@dataclass(frozen=True, eq=False)
class SkinPicture:
    picture: Bytes  # (h, w, 3)
    skin: Bools  # (h, w) bare skin, less the face
    positions: Floats  # (h, w, 3) on the mean body

    @classmethod
    def of(cls, picture: Bytes, bare: Bools, part: Ints, uv: Floats) -> "SkinPicture":
        """From maps of one size."""
        positions = rest_positions(part * bare, uv)
        on_face = (positions[..., 1] > 1.485) & (positions[..., 2] > 0.085)
        return cls(picture, bare & (part > 0) & ~on_face, positions)

    def inputs(self) -> Floats:
        """(h, w, 7), zero off the skin. The first three are the plain picture, from -1 to 1."""
        mask, colours = self.skin.astype(np.float32), self.picture / np.float32(255)
        tone = colours[self.skin].mean(axis=0) + _BLACK
        light, seen = (cv2.GaussianBlur(each, (0, 0), _LIGHT_BLUR) for each in (colours.mean(axis=2) * mask, mask))
        plain = ((light / np.maximum(seen, 1e-6) + _BLACK) / tone.mean())[..., None] * tone - _BLACK
        return np.dstack([2 * plain - 1, 2 * (self.positions - _BODY_CENTRE), mask]) * mask[..., None]


class SkinNetwork(nn.Module):
    """A U-Net, and the PatchGAN discriminator that it learns against. Pictures are (batch, channels, h, w)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = (64, 128, 256, 512, 512, 512, 512, 512) if architecture.paper else (24, 48, 64, 64)
        self.down = nn.ModuleList(
            _halving(*pair, normalised=0 < number < len(widths) - 1)
            for number, pair in enumerate(pairwise((_INPUTS, *widths)))
        )
        taken = [widths[-1], *(2 * width for width in widths[-2::-1])]
        self.up = nn.ModuleList(map(_doubling, taken, (*widths[-2::-1], widths[0])))
        self.colour_head = nn.Conv2d(widths[0], 3, 3, padding=1)
        judged = (_INPUTS + 3, *(widths[:3] if architecture.paper else widths[:2]))
        self.discriminator = nn.Sequential(
            *(_halving(*pair, normalised=number > 0) for number, pair in enumerate(pairwise(judged))),
            nn.Conv2d(judged[-1], 2 * judged[-1], 4, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * judged[-1], 1, 4, padding=1),
        )

    @staticmethod
    def patch(architecture: Architecture) -> int:
        """Pixels a side of what it learns from."""
        return 256 if architecture.paper else 64

    def forward(self, inputs: Tensor) -> Tensor:
        """The converted skin from -1 to 1, and zero off it."""
        (height, width), step = inputs.shape[2:], 2 ** len(self.down)
        maps, skips = functional.pad(inputs, [0, -width % step, 0, -height % step]), []
        for layer in self.down:
            skips.append(maps := layer(maps))
        for layer, skip in zip(self.up, [None, *skips[-2::-1]], strict=True):
            maps = layer(maps if skip is None else torch.cat([maps, skip], dim=1))
        gain = (0.3 * self.colour_head(maps)[..., :height, :width].float().tanh()).exp()
        return ((inputs[:, :3] + 1) * gain - 1) * inputs[:, -1:]


def _halving(inputs: int, outputs: int, normalised: bool) -> nn.Sequential:
    norm = nn.BatchNorm2d(outputs) if normalised else nn.Identity()
    return nn.Sequential(nn.Conv2d(inputs, outputs, 4, 2, 1), norm, nn.LeakyReLU(0.2))


def _doubling(inputs: int, outputs: int) -> nn.Sequential:
    """A transposed convolution would leave a chequer on skin, which is smooth."""
    enlarge, mix = nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return nn.Sequential(mix, enlarge, nn.BatchNorm2d(outputs), nn.ReLU())


class SkinConverter:
    def __init__(self, weights: Path) -> None:
        self._network = for_inference(SkinNetwork, weights, torch.device("cpu"))

    @torch.inference_mode()
    def __call__(self, drawn: SkinPicture) -> Bytes:
        """The picture, times what the network makes of the plain one. So its shadows' edges and its tone stay."""
        if drawn.skin.sum() < LEAST_SKIN:
            return drawn.picture
        left, top, width, height = cv2.boundingRect(drawn.skin.view(np.uint8))
        box, gain = np.s_[top : top + height, left : left + width], np.ones(drawn.picture.shape, np.float32)
        inputs = drawn.inputs()[box]
        converted = self._network(torch.from_numpy(inputs).permute(2, 0, 1)[None])[0].permute(1, 2, 0).numpy()
        gain[box] = (converted + 1 + _BLACK) / (inputs[..., :3] + 1 + _BLACK)
        gain /= gain[drawn.skin].mean(axis=0)
        inside = (2 * cv2.GaussianBlur(drawn.skin.astype(np.float32), (0, 0), 1.5) - 1).clip(0) * drawn.skin
        return to_bytes(drawn.picture / np.float32(255) * gain ** inside[..., None])
