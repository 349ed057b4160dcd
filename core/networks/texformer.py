"""Texformer (Xu and Loy, 2021, section 3.1): a person's picture to their whole texture.

The compact preset departs from the paper to learn from few steps: Key and Value also see TransUltra's correspondences,
and its softmax level is a `GuidedUnit`, which is told the parts that the person wears.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..body.anatomy import Material
from .layers import convolution, sinusoids
from .texformer_inputs import MATERIALS, PICTURE, RGB, SEGMENT, query_map
from .texformer_units import (
    CARRIED,
    OCTAVES,
    ConvolutionUnit,
    GuidedUnit,
    LowRankUnit,
    Operands,
    SoftmaxUnit,
    coordinates,
    tokens_of,
)
from .weights import Architecture

WITHOUT_ATTENTION = ("no-transformer", "single-scale", "detr", "detr-star")  # at one level or more
OUTPUTS = CARRIED + 1 + len(Material)


class TextureOutput(NamedTuple):
    """Maps of (batch, C, 128, 128); colours and coordinates run from -1 to 1."""

    texture: Tensor  # equation 4
    rgb: Tensor
    flow: Tensor  # x and y in the input picture
    sampled: Tensor
    mask: Tensor  # 1 where the texture is sampled by the flow
    material: Tensor  # logits
    attention: list[Operands]  # finest first


class TextureNetwork(nn.Module):
    """Called with people (batch, 128, 64, C), as `cut_out` makes them.

    The compact Texformer also reads the `outfit` (batch, 128, 128, 5): `one_hot_garments` of what lies over each texel.
    """

    query: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        query = torch.from_numpy(query_map())[None]
        places = query[..., :3]
        query = places if architecture.paper else torch.cat([query, sinusoids(places, OCTAVES + 2)], dim=-1)
        self.register_buffer("query", query.permute(0, 3, 1, 2), persistent=False)

    def fuse_by_mask(
        self, person: Tensor, raw: Tensor, guess: Tensor | None, attention: list[Operands]
    ) -> TextureOutput:
        """`person` is (batch, C, h, w), and `raw` has OUTPUTS channels, which may correct a `guess` of RGB and flow."""
        own, mask, material = raw.split([CARRIED, 1, len(Material)], dim=1)
        rgb, flow = (own.tanh() if guess is None else guess + own / 10).split([3, 2], dim=1)
        mask = {"only-rgb": 0, "only-flow": 1}.get(self.architecture.variant, (mask - 1).sigmoid()) * torch.ones_like(
            mask
        )
        source = person[:, RGB], person[:, MATERIALS].sum(dim=1, keepdim=True)
        if self.architecture.paper:
            source = person[:, PICTURE], torch.ones_like(source[1])
        found = functional.grid_sample(torch.cat(source, dim=1), flow.permute(0, 2, 3, 1), align_corners=False)
        # The colours were multiplied by their coverage, so a flow that leaves the person falls back on the RGB map.
        colour, coverage = found.split(3, dim=1)
        texture = mask * colour + (1 - mask * coverage) * rgb * (self.architecture.variant != "only-flow")
        sampled = colour.detach() / coverage.detach().clamp(min=1e-6)
        return TextureOutput(texture, rgb, flow, sampled, mask * coverage, material, attention)


class UNet(nn.Module):
    """Features at the three scales, finest first."""

    def __init__(self, inputs: int, widths: tuple[int, ...], depths: tuple[int, ...]) -> None:
        super().__init__()
        full, half, quarter = widths
        self.down = nn.ModuleList(
            [nn.Conv2d(inputs, full, 1), convolution(full, half, 2), convolution(half, quarter, 2)]
        )
        self.bottom = convolution(quarter, quarter)
        self.up = nn.ModuleList([nn.ConvTranspose2d(half, full, 2, 2), nn.ConvTranspose2d(quarter, half, 2, 2)])
        self.refine = nn.ModuleList(map(_convolutions, widths, depths))

    def forward(self, maps: Tensor) -> list[Tensor]:
        full = self.down[0](maps)
        half = self.down[1](full)
        quarter = self.down[2](half)
        quarter = self.refine[2](quarter + self.bottom(quarter))
        half = self.refine[1](half + self.up[1](quarter))
        return [self.refine[0](full + self.up[0](half)), half, quarter]


class Texformer(TextureNetwork):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        paper, attends = architecture.paper, architecture.variant != "no-transformer"
        widths, heads, depths = ((128, 128, 128), 8, (2, 3, 3)) if paper else ((16, 32, 48), 4, (0, 0, 0))
        full, half, quarter = widths
        inputs = (self.query.shape[1], 4, 5) if paper else (self.query.shape[1], MATERIALS.stop, MATERIALS.stop + 2)
        self.query_cnn, self.key_cnn, self.value_cnn = (UNet(count, widths, depths) for count in inputs)
        self.guided = attends and not paper
        self.units = nn.ModuleList(map(ConvolutionUnit, widths))
        if attends:
            coarsest = GuidedUnit(quarter) if self.guided else SoftmaxUnit(quarter, heads, normed=True)
            self.units = nn.ModuleList([LowRankUnit(full, heads, paper), LowRankUnit(half, heads, paper), coarsest])
        if not paper:
            around = convolution(quarter, 96, 2), convolution(96, 96), convolution(96, 96)
            self.context = nn.Sequential(*around, nn.ConvTranspose2d(96, quarter, 2, 2))
        self.fuse = nn.ModuleList(_convolutions(w, 3) if paper else convolution(w, w) for w in widths)
        self.up = nn.ModuleList([nn.Conv2d(half, full, 1), nn.Conv2d(quarter, half, 1)])
        self.output_head = nn.Conv2d(full, heads * self.guided + OUTPUTS, 1)
        self._queries: list[Tensor] | None = None

    def train(self, mode: bool = True) -> Self:
        self._queries = None
        return super().train(mode)

    def queries(self) -> list[Tensor]:
        """The Query's features. Outside training they never change, so they are computed once."""
        if self.training or torch.is_grad_enabled():
            return self.query_cnn(self.query)
        self._queries = self._queries or self.query_cnn(self.query)
        return self._queries

    def forward(self, people: Tensor, outfit: Tensor | None = None) -> TextureOutput:
        person = people.permute(0, 3, 1, 2)
        places = coordinates(person).expand(len(person), -1, -1, -1)
        key, value = [people[..., : MATERIALS.stop]], [people[..., : MATERIALS.stop], places]
        if self.architecture.paper:
            key, value = [people[..., PICTURE], people[..., SEGMENT]], [places, people[..., PICTURE]]
        queries, keys = self.queries(), self.key_cnn(torch.cat(key, dim=-1).permute(0, 3, 1, 2))
        values = self.value_cnn(torch.cat(value, dim=-1).permute(0, 3, 1, 2))

        if self.guided:
            guides = tokens_of(self.query[:, :3, 2::4, 2::4])[:, None], functional.avg_pool2d(person, 4)
            worn = None if outfit is None else functional.avg_pool2d(outfit.permute(0, 3, 1, 2), 4)
            fused, carried, operands = self.units[2](queries[2], keys[2], values[2], *guides, worn)
        else:
            fused, operands = self.units[2](queries[2], keys[2], values[2])
        attention, fused = [operands], fused + queries[2]
        if not self.architecture.paper:
            fused = fused + self.context(fused)
        fused = fused + self.fuse[2](fused)
        for level in (1, 0):
            fused = enlarged(self.up[level](fused), 2) + queries[level]
            if self.architecture.variant != "single-scale":
                output, operands = self.units[level](queries[level], keys[level], values[level])
                attention, fused = [operands, *attention], fused + output
            fused = fused + self.fuse[level](fused)

        raw, guess = self.output_head(fused).float().contiguous(), None
        if self.guided:
            carried = enlarged(carried.contiguous(), 4).unflatten(1, (-1, CARRIED))
            guess = (raw[:, :-OUTPUTS].softmax(dim=1)[:, :, None] * carried).sum(dim=1)
        return self.fuse_by_mask(person, raw[:, -OUTPUTS:], guess, attention)


def enlarged(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")


def _convolutions(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(convolution(width, width) for _ in range(count)))
