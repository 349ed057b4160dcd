"""The frozen DINOv2-small that the people, keypoint and TransUltra networks share."""

from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bytes
from ..base.errors import BackboneUnavailableError
from ..render.crop import PATCH
from .devices import fast_precision
from .download import SOURCE
from .layers import imagenet_input
from .quantised import QuantisedLayers

WIDTH = 384
HEADS = 6
TAPPED_LAYERS = (7, 9, 11)  # counted from 1; the twelfth adds little for dense tasks and is never run
FEATURES = WIDTH * len(TAPPED_LAYERS)
_PRETRAINED_GRID = 37


class Block(nn.Module):
    """A pre-norm transformer layer over (batch, tokens, width)."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, eps=1e-6), nn.LayerNorm(width, eps=1e-6)
        self.qkv, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norm1(tokens)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if tokens.is_cuda:
            attended = functional.scaled_dot_product_attention(query, key, value)
        else:  # at a few hundred tokens this is twice as fast there
            attended = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1) @ value
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.contract(functional.gelu(self.expand(self.norm2(tokens))))


class Layers(nn.Module):
    """Pictures (batch, H, W, 3) of bytes, and the encodings (1, N, WIDTH) of their patches' places, to features."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.summary_token = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.blocks = nn.ModuleList(Block(WIDTH, HEADS, 4 * WIDTH) for _ in range(TAPPED_LAYERS[-1]))

    def forward(self, pictures: Tensor, places: Tensor) -> Tensor:
        pixels = imagenet_input(pictures.permute(0, 3, 1, 2) / 127.5 - 1).to(self.summary_token.dtype)
        patches = self.patches(pixels).flatten(2).mT + places.to(pixels.dtype)
        tokens, tapped = torch.cat([self.summary_token.expand(patches.shape[0], -1, -1), patches], dim=1), []
        for number, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if number in TAPPED_LAYERS:
                tapped.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        return torch.cat(tapped, dim=2)


class Backbone:
    """Runs in 8 bits on a processor, and in the card's fastest precision on CUDA."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        layers, self._pretrained_places = read_backbone(weights)
        self._layers = layers.to(device, fast_precision(device)) if device.type == "cuda" else QuantisedLayers(layers)
        self._device, self.places = device, cache(self._places)

    def __call__(self, pictures: Bytes | Tensor) -> Tensor:
        """(batch, H, W, 3) RGB to (batch, H / 14, W / 14, FEATURES), each tapped layer normalised."""
        grid = pictures.shape[1] // PATCH, pictures.shape[2] // PATCH
        return self._layers(torch.as_tensor(pictures, device=self._device), self.places(grid)).unflatten(1, grid)

    def _places(self, grid: tuple[int, int]) -> Tensor:
        stretched = functional.interpolate(self._pretrained_places, grid, mode="bicubic")
        return stretched.flatten(2).mT.contiguous().to(self._device)


def read_backbone(weights: Path) -> tuple[Layers, Tensor]:
    """From Hugging Face's `facebook/dinov2-small`: the layers, and the encodings of the grid that they learnt on."""
    with torch.device("meta"):
        layers = Layers()
    try:
        state = _renamed(load_file(weights))
        places = state.pop("positions")
        layers.load_state_dict(state, assign=True)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise BackboneUnavailableError(f"{weights}: not DINOv2-small's weights, or damaged. Get {SOURCE}.") from error
    return layers.requires_grad_(False).eval(), places


def _renamed(source: dict[str, Tensor]) -> dict[str, Tensor]:
    """The published tensors under our names, with Q, K and V joined and the layer scales folded in."""
    positions = source["embeddings.position_embeddings"]
    state = {
        "summary_token": source["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].mT.unflatten(2, (_PRETRAINED_GRID, _PRETRAINED_GRID)),
    }
    for kind in ("weight", "bias"):
        state[f"patches.{kind}"] = source[f"embeddings.patch_embeddings.projection.{kind}"]
        for index in range(TAPPED_LAYERS[-1]):
            theirs, ours = f"encoder.layer.{index}", f"blocks.{index}"
            state[f"{ours}.qkv.{kind}"] = torch.cat(
                [source[f"{theirs}.attention.attention.{role}.{kind}"] for role in ("query", "key", "value")]
            )
            for name, their_name in (("norm1", "norm1"), ("norm2", "norm2"), ("expand", "mlp.fc1")):
                state[f"{ours}.{name}.{kind}"] = source[f"{theirs}.{their_name}.{kind}"]
            for name, their_name, number in (("merge", "attention.output.dense", 1), ("contract", "mlp.fc2", 2)):
                scale = source[f"{theirs}.layer_scale{number}.lambda1"]
                scale = scale[:, None] if kind == "weight" else scale
                state[f"{ours}.{name}.{kind}"] = source[f"{theirs}.{their_name}.{kind}"] * scale
    return state
