"""Layers that several networks use."""

import torch
from torch import Tensor, nn


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU. The stride-2 kernel is even, which keeps pixel centres aligned."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 2 + stride, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def cell_centres(grid: tuple[int, ...], like: Tensor) -> Tensor:
    """(rows, columns, 2) the x and y of each cell's centre, in cells."""
    y, x = torch.meshgrid(*(torch.arange(count, device=like.device) + 0.5 for count in grid), indexing="ij")
    return torch.stack([x, y], dim=-1)


def sinusoids(positions: Tensor, octaves: int) -> Tensor:
    """(..., D) positions as (..., 2 * D * octaves) sines and cosines, from half a turn a unit upwards."""
    angles = (positions[..., None] * torch.pi * 2.0 ** torch.arange(octaves, device=positions.device)).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def imagenet_input(pictures: Tensor) -> Tensor:
    """(batch, 3, h, w) from -1 to 1, as networks that learnt from ImageNet take it."""
    mean, spread = pictures.new_tensor([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)])[..., None, None]
    return (pictures / 2 + 0.5 - mean) / spread
