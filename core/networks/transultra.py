"""TransUltra (UltraPose, section 4): a picture and its keypoint image to dense pose.

In the compact preset the frozen backbone stands in for the paper's ResNet-50 and most of its transformer layers.
"""

import torch
from torch import Tensor, nn

from ..body.anatomy import Material
from .backbone import Block
from .baselines import HEADS, Baseline
from .dense_pose import COARSE_PARTS, PAPER_SIZE, SURFACE_VALUES, DensePoseNetwork, SurfaceOutput
from .encoder import Encoder
from .layers import convolution
from .resnet import ResNet
from .weights import Architecture


def dense_pose_network(architecture: Architecture) -> DensePoseNetwork:
    return Baseline(architecture) if architecture.variant in HEADS else TransUltra(architecture)


class _PaperEncoder(nn.Module):
    """Twelve layers of width 768 on 256 tokens."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(inputs, width, 2, 2)
        self.places = nn.Parameter(0.02 * torch.randn((PAPER_SIZE // 32) ** 2, width))
        self.layers = nn.Sequential(*(Block(width, 12, 4 * width) for _ in range(12)), nn.LayerNorm(width))

    def forward(self, maps: Tensor) -> Tensor:
        patches = self.patches(maps)
        return self.layers(patches.flatten(2).mT + self.places).mT.unflatten(2, patches.shape[2:])


class TransUltra(DensePoseNetwork):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.encoder: nn.Module
        if architecture.paper:
            self.resnet = ResNet(deep=True, stages=3, channels=6)
            widths, steps, skips = [768, 256, 128, 64, 16], (2, 2, 2, 4), [*self.resnet.widths[::-1], 0]
            self.encoder = _PaperEncoder(skips[0], widths[0])
            self.material_head: nn.Module = nn.Conv2d(widths[-1], len(Material), 3, padding=1)
            self.surface_head = nn.Linear(widths[-1], SURFACE_VALUES + COARSE_PARTS)
        else:
            widths, steps, skips = [192, 80, 40], (2, 2), [40, 24]  # type: ignore[assignment]
            self.down = nn.ModuleList([convolution(6, 24, 2), convolution(24, 40, 2), nn.Conv2d(40, widths[0], 2, 2)])
            self.encoder = Encoder(widths[0], 3)
            self.material_head = nn.ConvTranspose2d(widths[-1], len(Material), 4, 2, 1)
            self.surface = nn.Sequential(nn.Linear(sum(widths[1:]), 128), nn.GELU())
            self.surface_head = nn.Linear(128, SURFACE_VALUES)
        self.up = nn.ModuleList(nn.ConvTranspose2d(widths[n], widths[n + 1], s, s) for n, s in enumerate(steps))
        self.merge = nn.ModuleList(
            convolution(width + skip, width) for width, skip in zip(widths[1:], skips, strict=True)
        )

    def forward(self, features: Tensor, box: Tensor, channels: Tensor, points: Tensor) -> tuple[Tensor, SurfaceOutput]:
        pixels = self.pixels(channels)
        if self.architecture.paper:
            skips = self.resnet(pixels)[::-1]
            decoded = self._decode(self.encoder(skips[0]), skips)[-1]
            raw, coarse = self.surface_head(self.read(decoded, points, channels)).split(SURFACE_VALUES, dim=-1)
            return self.at_labels(self.material_head(decoded), channels), SurfaceOutput.of(raw, coarse.float())
        quarter = self.down[0](pixels)
        half = self.down[1](quarter)
        tokens = self.encoder(features, box, self.down[2](half).permute(0, 2, 3, 1))
        levels = self._decode(tokens.permute(0, 3, 1, 2), [half, quarter])
        at_points = torch.cat([self.read(level, points, channels) for level in levels], dim=-1)
        return self.material_head(levels[-1]).float(), SurfaceOutput.of(self.surface_head(self.surface(at_points)))

    def _decode(self, maps: Tensor, skips: list[Tensor]) -> list[Tensor]:
        """The U-Net's levels, coarsest first."""
        levels = [maps]
        for number, (up, merge) in enumerate(zip(self.up, self.merge, strict=True)):
            raised = up(levels[-1])
            levels.append(raised + merge(torch.cat([raised, *skips[number : number + 1]], dim=1)))
        return levels[1:]
