"""Texformer's Transformer units (equations 1 to 3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import cell_centres, sinusoids
from .texformer_inputs import GARMENTS, MATERIALS, POSITION, RGB

CARRIED = 5  # raw RGB and x, y
OCTAVES = 4
# Each guided head's first idea of distance, as 1 / metres along X, Y and Z: near, straight through the body,
# level with the texel, and anywhere around.
_FIRST_METRICS = ((22.0, 22.0, 16.0), (22.0, 22.0, 2.0), (4.0, 25.0, 2.0), (8.0, 8.0, 6.0))
_SAME_GARMENT = 10.0  # added to the logit of a pixel that shows the garment which lies over the texel
Operands = tuple[Tensor, Tensor]  # queries and keys (batch, heads, cells, d), whose product is the attention


class Unit(nn.Module):
    """The projections and the residual MLP of equation 1. The paper's units end in batch norm."""

    def __init__(self, width: int, heads: int, normed: bool = False, value_width: int = 0) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value = nn.Linear(width, value_width or width)
        self.encoding = nn.Linear(4 * OCTAVES, width, bias=False)
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, width))
        self.norm = nn.BatchNorm2d(width) if normed else nn.Identity()

    def project(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Maps (batch, C, h, w) to (batch, heads, h * w, C / heads)."""
        projected = self.query(self._encoded(query)), self.key(self._encoded(key)), self.value(tokens_of(value))
        first, second, third = (tokens.unflatten(2, (self.heads, -1)).transpose(1, 2) for tokens in projected)
        return first, second, third

    def finish(self, tokens: Tensor, like: Tensor) -> Tensor:
        return self.norm((tokens + self.mlp(tokens)).unflatten(1, like.shape[2:]).permute(0, 3, 1, 2))

    def _encoded(self, maps: Tensor) -> Tensor:
        place = coordinates(maps).flatten(0, 1) / 2
        return tokens_of(maps) + self.encoding(sinusoids(place, OCTAVES)).to(maps.dtype)


class LowRankUnit(Unit):
    """Equation 3: without the softmax, keys and values multiply first."""

    def __init__(self, width: int, heads: int, paper: bool) -> None:
        super().__init__(width, heads, normed=paper)
        self.gain = 1 if paper else 4

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Operands]:
        queries, keys, values = self.project(query, key, value)
        keys = keys * (self.gain / keys.shape[2])
        summary = keys.mT @ values
        # Every picture shares the Query, so the heads together are one block-diagonal product.
        blocks = torch.einsum("bhij,hg->bhigj", summary, torch.eye(self.heads).to(summary)).flatten(3).flatten(1, 2)
        return self.finish(queries.transpose(1, 2).flatten(2) @ blocks, query), (queries, keys)


class SoftmaxUnit(Unit):
    """Equation 2."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Operands]:
        queries, keys, values = self.project(query, key, value)
        queries = (queries * queries.shape[-1] ** -0.5).expand(len(keys), -1, -1, -1)
        attended = functional.scaled_dot_product_attention(queries, keys, values, scale=1)
        return self.finish(attended.transpose(1, 2).flatten(2), query), (queries, keys)


class GuidedUnit(Unit):
    """Equation 2, with raw colours and places among its values.

    Its logits prefer pixels that are near on the body, by a learned distance, and those of the texel's own garment.
    """

    def __init__(self, width: int) -> None:
        heads = len(_FIRST_METRICS)
        super().__init__(width, heads, value_width=width + heads * (4 - CARRIED))
        self.log_metric = nn.Parameter(torch.tensor(_FIRST_METRICS).log()[:, None])
        self.shift_head = nn.Linear(width, 3 * heads)
        self.join = nn.Linear(width + 4 * heads, width)
        nn.init.zeros_(self.shift_head.weight)
        nn.init.zeros_(self.shift_head.bias)

    def operands(
        self, query: Tensor, key: Tensor, value: Tensor, texel_positions: Tensor, person: Tensor, outfit: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values whose softmax(queries @ keys.T) is the attention. The maps are at this scale."""
        queries, keys, values = (tokens.float() for tokens in self.project(query, key, value))
        pixels = tokens_of(person)[:, None]
        coverage = pixels[..., MATERIALS].sum(dim=-1, keepdim=True)
        pixels = pixels / coverage.clamp(min=1e-3)
        shift = self.shift_head(tokens_of(query)).float().unflatten(2, (self.heads, 3)).transpose(1, 2) / 10
        sought, found = (points * self.log_metric.exp() for points in (texel_positions + shift, pixels[..., POSITION]))
        # -|sought - found|² / 2, less a term that the softmax ignores; pixels off the person are shut out.
        bias = -found.square().sum(dim=-1, keepdim=True) / 2 + (coverage + 1e-3).log() - 1e3 * (coverage < 0.05)
        queries = torch.cat([queries, sought, torch.ones_like(sought[..., :1])], dim=-1)
        places = coordinates(person).flatten(0, 1).expand(*pixels.shape[:3], 2)
        carried = torch.cat([pixels[..., RGB], places], dim=-1).expand(-1, self.heads, -1, -1)
        keys, values = torch.cat([keys, found, bias], dim=-1), torch.cat([carried, values], dim=-1)
        queries = queries.expand(len(keys), -1, -1, -1)
        if outfit is not None:
            over, shown = (_with_the_rest(each) for each in (tokens_of(outfit)[:, None], pixels[..., GARMENTS]))
            queries = torch.cat([queries, _SAME_GARMENT * over.expand(-1, self.heads, -1, -1)], dim=-1)
            keys = torch.cat([keys, shown.expand(-1, self.heads, -1, -1)], dim=-1)
        return queries, keys, values

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, texel_positions: Tensor, person: Tensor, outfit: Tensor | None
    ) -> tuple[Tensor, Tensor, Operands]:
        """The Output features, each head's raw colour and coordinates (batch, heads * 5, h, w), and the attention."""
        queries, keys, values = self.operands(query, key, value, texel_positions, person, outfit)
        width = values.shape[-1]
        values = functional.pad(values, [0, keys.shape[-1] - width])  # torch's fast attention needs equal widths
        with torch.autocast(query.device.type, enabled=False):  # squared distances need float32
            attended = functional.scaled_dot_product_attention(queries, keys, values, scale=1)
        attended = attended.transpose(1, 2)[..., :width]
        carried = attended[..., :CARRIED].flatten(2).unflatten(1, query.shape[2:]).permute(0, 3, 1, 2)
        return self.finish(self.join(attended.flatten(2)), query), carried, (queries, keys)


class ConvolutionUnit(nn.Module):
    """The ablation without attention: Key and Value are stretched over the texture, and all three convolved."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(3 * width, width, 3, padding=1)

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, None]:
        stretched = functional.interpolate(torch.cat([key, value], dim=1), query.shape[2:])
        return self.mix(torch.cat([query.expand(len(key), -1, -1, -1), stretched], dim=1)), None


def _with_the_rest(shares: Tensor) -> Tensor:
    return torch.cat([shares, 1 - shares.sum(dim=-1, keepdim=True)], dim=-1).float()


def tokens_of(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def coordinates(maps: Tensor) -> Tensor:
    """(h, w, 2) x and y from -1 to 1."""
    rows, columns = maps.shape[2:]
    return cell_centres((rows, columns), maps) / torch.tensor([columns / 2, rows / 2], device=maps.device) - 1
