"""The Texformer paper's DETR baselines (section 4.1): stacked Transformer layers, with texels for queries."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import convolution, sinusoids
from .resnet import ResNet
from .texformer import OUTPUTS, Texformer, TextureNetwork, TextureOutput, enlarged
from .texformer_inputs import PICTURE, SEGMENT, TEXTURE_SIZE
from .texformer_units import OCTAVES, coordinates, tokens_of
from .weights import Architecture

_STRIDE = 4  # texels to a query


def texture_network(architecture: Architecture) -> TextureNetwork:
    return Detr(architecture) if architecture.variant.startswith("detr") else Texformer(architecture)


class Detr(TextureNetwork):
    """DETR reads a whole ResNet's features, and DETR* those of its first stage."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, heads, layers, hidden = (256, 8, 6, 2048) if architecture.paper else (64, 2, 2, 128)
        self.resnet = ResNet(architecture.paper, 1 if architecture.variant == "detr-star" else 4, channels=4)
        self.project = nn.Linear(self.resnet.widths[-1] + 4 * OCTAVES, width)
        self.queries = nn.Parameter(0.02 * torch.randn((TEXTURE_SIZE // _STRIDE) ** 2, width))
        self.from_query_map = nn.Linear(self.query.shape[1], width)
        self.transformer = nn.Transformer(width, heads, layers, layers, hidden, dropout=0, batch_first=True)
        self.refine, self.output_head = convolution(width, 32), nn.Conv2d(32, OUTPUTS, 3, padding=1)

    def forward(self, people: Tensor, outfit: Tensor | None = None) -> TextureOutput:
        person = people.permute(0, 3, 1, 2)
        maps = self.resnet(torch.cat([person[:, PICTURE], person[:, SEGMENT]], dim=1))[-1]
        places = sinusoids(coordinates(maps).flatten(0, 1) / 2, OCTAVES).expand(len(maps), -1, -1)
        queries = self.queries + self.from_query_map(tokens_of(functional.avg_pool2d(self.query, _STRIDE)))
        tokens = self.project(torch.cat([tokens_of(maps), places], dim=-1))
        decoded = self.transformer(tokens, queries.expand(len(maps), -1, -1)).mT.unflatten(
            2, (TEXTURE_SIZE // _STRIDE, -1)
        )
        raw = enlarged(self.output_head(self.refine(enlarged(decoded, 2))).float(), _STRIDE // 2)
        return self.fuse_by_mask(person, raw, None, [])
