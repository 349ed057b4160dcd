"""Dense landmarks with their uncertainty, from a close-up of a face or a hand (Wood et al., 2022).

The backbone's tokens vote for each landmark's place. A few convolutions on the pixels are then read round those places,
and the landmarks attend to one another, to correct them and to say how sure they are.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..body.anatomy import Garment
from ..body.landmarks import FACE_LANDMARKS, HAND_LANDMARKS
from ..render.close_up import LABEL_STEP
from .backbone import Block
from .encoder import Encoder
from .layers import cell_centres, convolution, sinusoids

_WIDTH, _PIXEL_WIDTH = 128, 32
_CROSS = ((0, 0), (-0.3, 0), (0.3, 0), (0, -0.3), (0, 0.3))  # tokens from a landmark, at which the pixels are read
_LEAST_ERROR = 0.02  # tokens


class LandmarkOutput(NamedTuple):
    """For N tokens and K landmarks. Lengths are in tokens."""

    heat: Tensor  # (batch, N, K) logits over the tokens
    votes: Tensor  # (batch, N, K, 2)
    rough: Tensor  # (batch, K, 2)
    points: Tensor  # (batch, K, 3) across, down, and away from the landmarks' mean depth
    error: Tensor  # (batch, K, 2) the expected distance from the truth in the picture, and in depth
    garment: Tensor  # (batch, garments, h, w) logits


class Finder(nn.Module):
    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.encoder = Encoder(_WIDTH, 2)
        self.vote_head = nn.Linear(_WIDTH, 3 * count)
        self.stem = nn.Sequential(
            nn.Conv2d(5, _PIXEL_WIDTH, LABEL_STEP + 2, LABEL_STEP, 1, bias=False),
            nn.BatchNorm2d(_PIXEL_WIDTH),
            nn.ReLU(),
        )
        self.context = nn.Linear(_WIDTH, 4 * _PIXEL_WIDTH)
        self.merge = convolution(_PIXEL_WIDTH, _PIXEL_WIDTH)
        self.garment_head = nn.Conv2d(_PIXEL_WIDTH, len(Garment), 1)
        self.read = nn.Linear(len(_CROSS) * _PIXEL_WIDTH + _WIDTH + 14, width)
        self.identities = nn.Parameter(0.5 * torch.randn(count, width))
        self.compare = nn.Sequential(Block(width, 2, 2 * width), Block(width, 2, 2 * width), nn.LayerNorm(width))
        self.point_head = nn.Parameter(torch.zeros(count, width, 3))
        self.shared_head = nn.Linear(width, 5)
        nn.init.zeros_(self.shared_head.weight)

    def forward(self, features: Tensor, pixels: Tensor, shaken: Tensor | float = 0) -> LandmarkOutput:
        """From the backbone's features and `pixel_channels`. Training shakes the rough places, as real photos do."""
        side = features.shape[1]
        tokens = self.encoder(features, features.new_tensor([[0, 0, side, side]]).float())
        raw = self.vote_head(tokens.flatten(1, 2)).float().unflatten(2, (3, -1))
        heat, votes = 2 * raw[:, :, 0], cell_centres((side, side), features).view(-1, 1, 2) + raw[:, :, 1:].mT
        shares = heat.softmax(dim=1)
        rough = (shares[..., None] * votes).sum(dim=1)

        context = functional.pixel_shuffle(self.context(tokens).permute(0, 3, 1, 2), 2)
        context = context.contiguous(memory_format=torch.channels_last)
        maps = self.stem(pixels.permute(0, 3, 1, 2)) + functional.interpolate(context, scale_factor=2, mode="bilinear")
        maps = maps + self.merge(maps)

        start = rough.detach() + shaken
        places = (start[:, :, None] + start.new_tensor(_CROSS)) * (2 / side) - 1
        near = functional.grid_sample(maps.float(), places, align_corners=False).permute(0, 2, 3, 1).flatten(2)
        offset = (start - start.mean(dim=1, keepdim=True)) / side
        read = self.read(
            torch.cat([near, shares.detach().mT @ tokens.flatten(1, 2), sinusoids(offset, 3), 8 * offset], -1)
        )
        compared = self.compare(read + self.identities)
        shared = self.shared_head(compared).float()
        steps = shared[..., :3] + torch.einsum("bkw,kwa->bka", compared, self.point_head).float()
        points = torch.cat([start + 0.08 * steps[..., :2], 0.5 * steps[..., 2:]], dim=-1)
        return LandmarkOutput(
            heat, votes, rough, points, _LEAST_ERROR + (shared[..., 3:] - 1).exp(), self.garment_head(maps)
        )


class LandmarkNetwork(nn.ModuleDict):
    """A `Finder` for each of FRAMINGS. They share nothing, so either can be trained alone."""

    def __init__(self) -> None:
        super().__init__({"face": Finder(FACE_LANDMARKS, 80), "hand": Finder(HAND_LANDMARKS, 64)})
