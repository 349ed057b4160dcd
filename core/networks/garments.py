"""What is worn at each pixel, how its surface folds, and how it is lit; and the cut of each part.

The backbone's tokens say what is where. A small U-Net on the pixels finds the edges and the folds. The finest shading
is not predicted outright: the network says how much of the picture's own detail is light, and how much is the fabric.
"""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bytes, Floats
from ..body.anatomy import CUT_VALUES, STYLES, Garment
from .encoder import Encoder
from .layers import convolution

_WIDTH, _LAYERS = 128, 2
_WIDTHS = (24, 32, 64)  # of the U-Net at 8, 4 and 2 cells a token
_BAND_SIGMAS = (1.5, 5.0)  # pixels; the blurs between which the two bands of detail lie
_BAND_GAIN = 4.0
LEAST_CUT_ERROR = 0.03  # of a parameter's range
_LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 4) / 80)
_VALUES = (len(Garment), 3, 1)


class GarmentOutput(NamedTuple):
    label: Tensor  # (batch, garments, h, w) logits
    normal: Tensor  # (batch, 3, h, w) of any length
    shading: Tensor  # (batch, 1, h, w)


def pixel_channels(picture: Bytes) -> Floats:
    """(h, w, 5) the log of red, green and blue, and two bands of the log of grey. In logs, light adds to colour."""
    grey = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _LOG_LEVELS)
    soft, softer = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in _BAND_SIGMAS)
    return cv2.merge([cv2.LUT(picture, _LOG_LEVELS), _BAND_GAIN * (grey - soft), _BAND_GAIN * (soft - softer)])


class GarmentNetwork(nn.Module):
    """`encode` needs the whole crop. `decode` takes any window of it, which makes training several times cheaper."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = _WIDTHS
        self.encoder = Encoder(_WIDTH, _LAYERS)
        self.rough_head = nn.Linear(_WIDTH, 4 * sum(_VALUES))
        self.down = nn.ModuleList(
            [
                convolution(5, fine, 2),
                nn.Sequential(convolution(fine, middle, 2), convolution(middle, middle)),
                convolution(middle, coarse, 2),
            ]
        )
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(*widths, 2, 2) for widths in ((_WIDTH, coarse), (coarse, middle), (middle, fine))
        )
        self.merge = nn.ModuleList(
            nn.Sequential(*(convolution(width, width) for _ in range(count)))
            for width, count in ((coarse, 2), (middle, 2), (fine, 1))
        )
        self.head = nn.Conv2d(fine, sum(_VALUES) + len(_BAND_SIGMAS), 1)
        self.cut_head = nn.Linear(_WIDTH, 3 * len(CUT_VALUES))
        self.style_head = nn.Linear(_WIDTH, 2 * len(STYLES))
        nn.init.zeros_(self.head.weight)

    def forward(self, features: Tensor, box: Tensor, pixels: Tensor) -> tuple[GarmentOutput, Tensor, Tensor]:
        """From the backbone's features, the subject's box in tokens, and `pixel_channels` at GARMENT_CELLS a token."""
        tokens = self.encoder(features, box)
        return self.decode(tokens, pixels), self.cuts(tokens), self.styles(tokens)

    def styles(self, tokens: Tensor) -> Tensor:
        """(batch, STYLES) logits."""
        return 2 * _attended(self.style_head(tokens), len(STYLES))[..., 0]

    def cuts(self, tokens: Tensor) -> Tensor:
        """(batch, CUT_VALUES, 2): a logit of being worn, or an edge as a share of its range; and its likely error."""
        value, error = _attended(self.cut_head(tokens), len(CUT_VALUES)).unbind(dim=2)
        return torch.stack([value, LEAST_CUT_ERROR + error.sigmoid() / 3], dim=2)

    def rough(self, tokens: Tensor) -> GarmentOutput:
        """From the encoder's tokens (batch, rows, columns, width) alone, at two cells a token."""
        label, normal, shading = self._rough(tokens).float().split(list(_VALUES), dim=1)
        return GarmentOutput(label, normal, shading / 4)

    def decode(self, tokens: Tensor, pixels: Tensor) -> GarmentOutput:
        skips = [pixels.permute(0, 3, 1, 2)]
        for down in self.down:
            skips.append(down(skips[-1]))
        maps = tokens.permute(0, 3, 1, 2)
        for up, merge in zip(self.up, self.merge, strict=True):
            maps = up(maps) + skips.pop()
            maps = maps + merge(maps)
        rough = functional.pad(self._rough(tokens), [0, 0, 0, 0, 0, len(_BAND_SIGMAS)])
        halved = self.head(maps).float() + _enlarged(rough.float(), 4)
        label, normal, shading, gates = _enlarged(halved, 2).split([*_VALUES, len(_BAND_SIGMAS)], dim=1)
        detail = (gates * skips[0][:, 3:]).sum(dim=1, keepdim=True) / _BAND_GAIN
        return GarmentOutput(label, normal, shading / 4 + detail)

    def _rough(self, tokens: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.rough_head(tokens).permute(0, 3, 1, 2), 2)


def _attended(answers: Tensor, count: int) -> Tensor:
    """(batch, count, n) from every token's weight and n answers. Each value chooses its own, such as those at a hem."""
    answers = answers.flatten(1, 2).float().unflatten(2, (count, -1))
    return (answers[..., :1].softmax(dim=1) * answers[..., 1:]).sum(dim=1)


def _enlarged(maps: Tensor, times: int) -> Tensor:
    return functional.interpolate(
        maps.contiguous(memory_format=torch.channels_last), scale_factor=times, mode="bilinear"
    )
