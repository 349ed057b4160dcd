"""SSIM and LPIPS. Pictures are (batch, 3, h, w), from -1 to 1."""

from pathlib import Path

import torch
from skimage.metrics import structural_similarity
from torch import Tensor, nn
from torch.nn import functional

from ..base.errors import UnreadableFileError
from ..networks.layers import imagenet_input
from ..networks.weights import foreign_tensors

# AlexNet's convolutions: their place in its published weights, stride, padding, and whether pooling comes first.
_ALEXNET = ((0, 4, 2, False), (3, 1, 2, True), (6, 1, 1, True), (8, 1, 1, False), (10, 1, 1, False))


def ssim_map(first: Tensor, second: Tensor) -> Tensor:
    """(batch, 1, h, w), by Wang et al. (2004), with a Gaussian window of 11 pixels."""
    x, y = ((pictures.flatten(0, 1) / 2 + 0.5).double().numpy(force=True) for pictures in (first, second))
    maps = structural_similarity(
        x, y, data_range=1, channel_axis=0, gaussian_weights=True, use_sample_covariance=False, full=True
    )[1]
    return torch.from_numpy(maps).to(first).view(first.shape).mean(dim=1, keepdim=True)


class Lpips(nn.Module):
    """LPIPS (Zhang et al., 2018) on AlexNet, from a folder with torchvision's AlexNet and LPIPS's `alex.pth`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        state: dict[str, Tensor] = {}
        for path in sorted(path for path in folder.iterdir() if path.suffix in (".pth", ".pt", ".safetensors")):
            state |= foreign_tensors(path)
        try:
            self.kernels = nn.ParameterList(state[f"features.{layer[0]}.weight"] for layer in _ALEXNET)
            self.biases = nn.ParameterList(state[f"features.{layer[0]}.bias"] for layer in _ALEXNET)
            self.weights = nn.ParameterList(state[f"lin{number}.model.1.weight"] for number in range(len(_ALEXNET)))
        except KeyError as error:
            raise UnreadableFileError(
                f"{folder}: it needs AlexNet's weights and LPIPS's; {error} is missing."
            ) from error

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """The distance at each pixel (batch, 1, h, w); its mean is LPIPS."""
        maps, total = imagenet_input(torch.cat([first, second])), torch.zeros_like(first[:, :1])
        for (_, stride, padding, pooled), *tensors in zip(
            _ALEXNET, self.kernels, self.biases, self.weights, strict=True
        ):
            maps = functional.max_pool2d(maps, 3, 2) if pooled else maps
            maps = functional.conv2d(maps, tensors[0], tensors[1], stride, padding).relu()
            ours, theirs = functional.normalize(maps, eps=1e-10).chunk(2)
            distance = functional.conv2d((ours - theirs).square(), tensors[2])
            spread = functional.interpolate(distance, first.shape[2:], mode="bilinear")
            total = total + spread + (distance.mean(dim=(2, 3), keepdim=True) - spread.mean(dim=(2, 3), keepdim=True))
        return total
