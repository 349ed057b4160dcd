"""The three heads that UltraPose compares TransUltra with (section 5.1), on the same trunk as it has."""

import torch
from torch import Tensor, nn

from ..body.anatomy import Material
from .dense_pose import COARSE_PARTS, SURFACE_VALUES, DensePoseNetwork, SurfaceOutput
from .encoder import Encoder
from .layers import convolution
from .resnet import ResNet
from .weights import Architecture

HEADS = ("densepose", "deeplab", "confidence")
_CONVOLUTIONS = 8


class _AtrousPyramid(nn.Module):
    """DeepLabV3's module: one convolution at each of several rates, and the whole picture's mean."""

    def __init__(self, width: int, rates: tuple[int, ...]) -> None:
        super().__init__()
        layers = [nn.Conv2d(width, width, 1), *(nn.Conv2d(width, width, 3, padding=r, dilation=r) for r in rates)]
        self.branches = nn.ModuleList(nn.Sequential(layer, nn.BatchNorm2d(width), nn.ReLU()) for layer in layers)
        self.whole = nn.Conv2d(width, width, 1)
        self.join = nn.Sequential(nn.Conv2d((len(layers) + 1) * width, width, 1), nn.ReLU())

    def forward(self, maps: Tensor) -> Tensor:
        whole = self.whole(maps.mean(dim=(2, 3), keepdim=True)).relu().expand_as(maps)
        return self.join(torch.cat([*(branch(maps) for branch in self.branches), whole], dim=1))


class Baseline(DensePoseNetwork):
    """DensePose's eight convolutions; for `deeplab` after an atrous pyramid; for `confidence` with an error model."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width = 512 if architecture.paper else 128
        if architecture.paper:
            self.resnet = ResNet(deep=True, stages=3)
            self.project = nn.Conv2d(self.resnet.widths[-1], width, 1)
        else:
            self.encoder = Encoder(width, layers=0)
        pyramid = [_AtrousPyramid(width, (6, 12, 18) if architecture.paper else (2, 4, 8))] * (
            architecture.variant == "deeplab"
        )
        self.layers = nn.Sequential(*pyramid, *(convolution(width, width) for _ in range(_CONVOLUTIONS)))
        self.material_head = nn.ConvTranspose2d(width, len(Material), 4, 2, 1)
        self.surface_head = nn.ConvTranspose2d(width, SURFACE_VALUES + COARSE_PARTS + 3, 4, 2, 1)

    def forward(self, features: Tensor, box: Tensor, channels: Tensor, points: Tensor) -> tuple[Tensor, SurfaceOutput]:
        if self.architecture.paper:
            maps = self.layers(self.project(self.resnet(self.pixels(channels)[:, :3])[-1]))
        else:
            maps = self.layers(self.encoder(features, box).permute(0, 3, 1, 2))
        raw, coarse, uncertainty = self.read(self.surface_head(maps), points, channels).split(
            [SURFACE_VALUES, COARSE_PARTS, 3], -1
        )
        surface = SurfaceOutput.of(
            raw,
            coarse if self.architecture.paper else None,
            uncertainty if self.architecture.variant == "confidence" else None,
        )
        return self.at_labels(self.material_head(maps), channels), surface
