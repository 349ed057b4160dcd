"""Texformer (Xu and Loy, 2021, section 3.1), compact preset: a person's picture to their whole texture.

It departs from the paper to learn from few steps: Key and Value also see TransUltra's correspondences, the softmax
level adds a learned distance on the body to its logits, and its heads carry raw colours and coordinates to the output.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..body.anatomy import Material
from ..layers import cell_centres, convolution, sinusoids
from .inputs import MATERIALS, POSITION, RGB, query_map

WIDTHS = (16, 32, 48)  # at full, half and quarter scale
HEADS = 4
_CARRIED = 5  # raw RGB and x, y
_OCTAVES = 4
# Each softmax head's first idea of distance, as 1 / metres along X, Y and Z: near, straight through the body,
# level with the texel, and anywhere around.
_FIRST_METRICS = ((22.0, 22.0, 16.0), (22.0, 22.0, 2.0), (4.0, 25.0, 2.0), (8.0, 8.0, 6.0))


class TextureOutput(NamedTuple):
    """Maps of (batch, C, 128, 128); colours and coordinates run from -1 to 1."""

    texture: Tensor  # equation 4
    rgb: Tensor
    flow: Tensor  # x and y in the input picture
    sampled: Tensor
    mask: Tensor  # 1 where the texture is sampled by the flow
    material: Tensor  # logits
    attention: list[tuple[Tensor, Tensor]]  # each level's queries and keys (batch, heads, cells, d), finest first


class UNet(nn.Module):
    """Features at the three scales, finest first."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        full, half, quarter = WIDTHS
        self.down = nn.ModuleList(
            [nn.Conv2d(inputs, full, 1), convolution(full, half, 2), convolution(half, quarter, 2)]
        )
        self.bottom = convolution(quarter, quarter)
        self.up = nn.ModuleList([nn.ConvTranspose2d(half, full, 2, 2), nn.ConvTranspose2d(quarter, half, 2, 2)])

    def forward(self, maps: Tensor) -> list[Tensor]:
        full = self.down[0](maps)
        half = self.down[1](full)
        quarter = self.down[2](half)
        quarter = quarter + self.bottom(quarter)
        half = half + self.up[1](quarter)
        return [full + self.up[0](half), half, quarter]


class Unit(nn.Module):
    """The projections and the residual MLP of a Transformer unit (equation 1)."""

    def __init__(self, width: int, value_width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (
            nn.Linear(width, width),
            nn.Linear(width, width),
            nn.Linear(width, value_width),
        )
        self.encoding = nn.Linear(4 * _OCTAVES, width, bias=False)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, width))

    def project(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Maps (batch, C, h, w) to (batch, heads, h * w, C / heads)."""
        projected = self.query(self._encoded(query)), self.key(self._encoded(key)), self.value(_tokens(value))
        first, second, third = (tokens.unflatten(2, (HEADS, -1)).transpose(1, 2) for tokens in projected)
        return first, second, third

    def finish(self, tokens: Tensor, like: Tensor) -> Tensor:
        return (tokens + self.mlp(tokens)).unflatten(1, like.shape[2:]).permute(0, 3, 1, 2)

    def _encoded(self, maps: Tensor) -> Tensor:
        place = _coordinates(maps).flatten(0, 1) / 2
        return _tokens(maps) + self.encoding(sinusoids(place, _OCTAVES)).to(maps.dtype)


class LowRankUnit(Unit):
    """Equation 3: without the softmax, keys and values multiply first."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """The Output features, and the queries and keys whose product is the attention."""
        queries, keys, values = self.project(query, key, value)
        keys = keys * (4 / keys.shape[2])
        summary = keys.mT @ values
        # Every picture shares the Query, so the heads together are one block-diagonal product.
        blocks = torch.einsum("bhij,hg->bhigj", summary, torch.eye(HEADS).to(summary)).flatten(3).flatten(1, 2)
        return self.finish(queries.transpose(1, 2).flatten(2) @ blocks, query), (queries, keys)


class SoftmaxUnit(Unit):
    """Equation 2."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width + HEADS * (4 - _CARRIED))
        self.log_metric = nn.Parameter(torch.tensor(_FIRST_METRICS).log()[:, None])
        self.shift_head = nn.Linear(width, 3 * HEADS)
        self.join = nn.Linear(width + 4 * HEADS, width)
        nn.init.zeros_(self.shift_head.weight)
        nn.init.zeros_(self.shift_head.bias)

    def operands(
        self, query: Tensor, key: Tensor, value: Tensor, texel_positions: Tensor, person: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values whose softmax(queries @ keys.T) is the attention. `person` is at this scale."""
        queries, keys, values = (tokens.float() for tokens in self.project(query, key, value))
        pixels = _tokens(person)[:, None]
        coverage = pixels[..., MATERIALS].sum(dim=-1, keepdim=True)
        pixels = pixels / coverage.clamp(min=1e-3)
        shift = self.shift_head(_tokens(query)).float().unflatten(2, (HEADS, 3)).transpose(1, 2) / 10
        sought, found = (points * self.log_metric.exp() for points in (texel_positions + shift, pixels[..., POSITION]))
        # -|sought - found|² / 2, less a term that the softmax ignores; pixels off the person are shut out.
        bias = -found.square().sum(dim=-1, keepdim=True) / 2 + (coverage + 1e-3).log() - 1e3 * (coverage < 0.05)
        queries = torch.cat([queries, sought, torch.ones_like(sought[..., :1])], dim=-1)
        coordinates = _coordinates(person).flatten(0, 1).expand(*pixels.shape[:3], 2)
        carried = torch.cat([pixels[..., RGB], coordinates], dim=-1).expand(-1, HEADS, -1, -1)
        keys, values = torch.cat([keys, found, bias], dim=-1), torch.cat([carried, values], dim=-1)
        return queries.expand(len(keys), -1, -1, -1), keys, values

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, texel_positions: Tensor, person: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """The Output features, each head's raw colour and coordinates (batch, heads * 5, h, w), and the attention."""
        operands = self.operands(query, key, value, texel_positions, person)
        with torch.autocast(query.device.type, enabled=False):  # squared distances need float32
            attended = functional.scaled_dot_product_attention(*operands, scale=1).transpose(1, 2)
        carried = attended[..., :_CARRIED].flatten(2).unflatten(1, query.shape[2:]).permute(0, 3, 1, 2)
        return self.finish(self.join(attended.flatten(2)), query), carried, operands[:2]


class Texformer(nn.Module):
    query: Tensor

    def __init__(self) -> None:
        super().__init__()
        full, half, quarter = WIDTHS
        self.register_buffer("query", torch.from_numpy(query_map())[None].permute(0, 3, 1, 2), persistent=False)
        self.query_cnn = UNet(self.query.shape[1] + 6 * (_OCTAVES + 2))
        self.key_cnn, self.value_cnn = UNet(MATERIALS.stop), UNet(MATERIALS.stop + 2)
        self.units = nn.ModuleList([LowRankUnit(full, full), LowRankUnit(half, half), SoftmaxUnit(quarter)])
        self.context = nn.Sequential(
            convolution(quarter, 96, 2), convolution(96, 96), convolution(96, 96), nn.ConvTranspose2d(96, quarter, 2, 2)
        )
        self.fuse = nn.ModuleList([convolution(full, full), convolution(half, half), convolution(quarter, quarter)])
        self.up = nn.ModuleList([nn.Conv2d(half, full, 1), nn.Conv2d(quarter, half, 1)])
        self.output_head = nn.Conv2d(full, HEADS + 6 + len(Material), 1)

    def forward(self, person: Tensor) -> TextureOutput:
        """`person` is (batch, 128, 64, C), as `cut_out` makes it."""
        coordinates = _coordinates(person.permute(0, 3, 1, 2)).expand(len(person), -1, -1, -1)
        values = self.value_cnn(torch.cat([person, coordinates], dim=-1).permute(0, 3, 1, 2))
        person, query = person.permute(0, 3, 1, 2), self.query.permute(0, 2, 3, 1)
        queries = self.query_cnn(
            torch.cat([query, sinusoids(query[..., :3], _OCTAVES + 2)], dim=-1).permute(0, 3, 1, 2)
        )
        keys = self.key_cnn(person)

        positions = _tokens(self.query[:, :3, 2::4, 2::4])[:, None]
        fused, carried, operands = self.units[2](
            queries[2], keys[2], values[2], positions, functional.avg_pool2d(person, 4)
        )
        attention = [operands]
        fused = fused + queries[2]
        fused = fused + self.context(fused)
        fused = fused + self.fuse[2](fused)
        for level in (1, 0):
            output, operands = self.units[level](queries[level], keys[level], values[level])
            attention.insert(0, operands)
            fused = _enlarged(self.up[level](fused), 2) + queries[level] + output
            fused = fused + self.fuse[level](fused)

        raw = self.output_head(fused).float().contiguous()
        choice, change, mask, material = raw.split([HEADS, _CARRIED, 1, len(Material)], dim=1)
        carried = _enlarged(carried.contiguous(), 4).unflatten(1, (HEADS, _CARRIED))
        rgb, flow = ((choice.softmax(dim=1)[:, :, None] * carried).sum(dim=1) + change / 10).split([3, 2], dim=1)
        mask = (mask - 1).sigmoid()
        covered = torch.cat([person[:, RGB], person[:, MATERIALS].sum(dim=1, keepdim=True)], dim=1)
        colour, coverage = functional.grid_sample(covered, flow.permute(0, 2, 3, 1), align_corners=False).split(
            3, dim=1
        )
        # The colours were multiplied by their coverage, so a flow that leaves the person falls back on the RGB map.
        texture, sampled = (
            mask * colour + (1 - mask * coverage) * rgb,
            colour.detach() / coverage.detach().clamp(min=1e-6),
        )
        return TextureOutput(texture, rgb, flow, sampled, mask * coverage, material, attention)


def texture_losses(
    output: TextureOutput, truth: Tensor, material: Tensor, weights: Tensor, matches: Tensor
) -> dict[str, Tensor]:
    """`matches` is (batch, N, 5): a visible pixel's texel u, v, its x, y in the picture, and 1 if it is real."""
    weights = weights / weights.sum()
    flow = functional.grid_sample(output.flow, matches[:, None, :, :2], align_corners=False)[:, :, 0].mT
    missed = (flow - matches[..., 2:4]).abs().sum(dim=-1) * matches[..., 4]
    return {
        "texture": 6 * ((output.texture - truth).abs().mean(dim=1) * weights).sum(),
        "rgb": 3 * ((output.rgb - truth).abs().mean(dim=1) * weights).sum(),
        "flow": missed.sum() / matches[..., 4].sum().clamp(min=1),
        "material": 0.4 * (functional.cross_entropy(output.material, material, reduction="none") * weights).sum(),
    }


def _tokens(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def _coordinates(maps: Tensor) -> Tensor:
    """(h, w, 2) x and y from -1 to 1."""
    rows, columns = maps.shape[2:]
    return cell_centres((rows, columns), maps) / torch.tensor([columns / 2, rows / 2], device=maps.device) - 1


def _enlarged(maps: Tensor, factor: int) -> Tensor:
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")
