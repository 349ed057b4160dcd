"""The trainable transformer layers that each network puts on the frozen backbone."""

import torch
from torch import Tensor, nn

from .backbone import FEATURES, Block
from .layers import cell_centres, sinusoids

FEATURE_LIMIT = 8.0  # the training cache holds features as int8 within this range
_OCTAVES = 5


class Encoder(nn.Module):
    """Backbone features and the box that marks the subject, to (batch, rows, columns, width) tokens."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.project = nn.Linear(FEATURES, width)
        self.place = nn.Linear(4 * _OCTAVES + 3, width)
        self.neighbours = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.blocks = nn.ModuleList(Block(width, width // 64, 2 * width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Tensor, box: Tensor, extra: Tensor | None = None) -> Tensor:
        """`box` is (batch, 4) x, y, w, h in tokens; `extra` is added to the projected features."""
        grid = features.shape[1:3]
        box = box[:, None, None]
        offset = cell_centres(grid, features) - box[..., :2] - box[..., 2:] / 2
        across_box = (2 * offset / box[..., 2:]).clamp(-2, 2)
        inside = (across_box.abs() < 1).all(dim=-1, keepdim=True)
        tokens = self.project(features.clamp(-FEATURE_LIMIT, FEATURE_LIMIT))
        tokens = tokens + self.place(torch.cat([sinusoids(offset / 32, _OCTAVES), across_box, inside], dim=-1))
        if extra is not None:
            tokens = tokens + extra
        tokens = (tokens + self.neighbours(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)).flatten(1, 2)
        for block in self.blocks:
            tokens = block(tokens)
        return self.norm(tokens).unflatten(1, grid)
