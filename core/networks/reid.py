"""Networks that tell people apart: PCB (Sun et al., 2018), and any ResNet that a user supplies."""

import re
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.errors import UnreadableFileError
from .layers import imagenet_input
from .resnet import ResNet
from .weights import Architecture, foreign_tensors

STRIPES = 6
_PART_WIDTH = 256
_TRUNK_NAME = re.compile(r"(?:[a-z_]+\.)*?((?:conv1|bn1|layer\d)\..*)")


class Pcb(nn.Module):
    """A ResNet whose last features are cut into level stripes, each of which names the person by itself."""

    def __init__(self, architecture: Architecture, identities: int) -> None:
        super().__init__()
        self.trunk = ResNet(architecture.paper, last_stride=1)
        self.reduce = nn.Sequential(
            nn.Conv1d(self.trunk.widths[-1], _PART_WIDTH, 1), nn.BatchNorm1d(_PART_WIDTH), nn.ReLU()
        )
        self.head = nn.Conv1d(STRIPES * _PART_WIDTH, STRIPES * identities, 1, groups=STRIPES)

    def forward(self, pictures: Tensor) -> Tensor:
        """Pictures from -1 to 1 to logits (batch, identities, stripes)."""
        parts = self.reduce(_stripes(self.trunk(imagenet_input(pictures))[-1], STRIPES))
        return self.head(parts.mT.flatten(1)[..., None]).float().view(len(pictures), STRIPES, -1).mT


class ReidEmbedder(nn.Module):
    """A frozen ResNet from a weights file, which may hold more than the ResNet."""

    def __init__(self, path: Path, stripes: int) -> None:
        """With more than one stripe it is PCB, whose last stage keeps its size."""
        super().__init__()
        state = trunk_tensors(path)
        self.trunk, self._stripes = ResNet("layer1.0.conv3.weight" in state, last_stride=1 + (stripes == 1)), stripes
        load_trunk(self.trunk, path)
        self.requires_grad_(False).eval()

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.trunk(imagenet_input(pictures))

    def similarity(self, first: Tensor, second: Tensor) -> Tensor:
        """CosSim (batch,)."""
        ours, theirs = (_stripes(self(pictures)[-1], self._stripes).flatten(1) for pictures in (first, second))
        return functional.cosine_similarity(ours, theirs)


def trunk_tensors(path: Path) -> dict[str, Tensor]:
    return {
        found[1]: tensor for name, tensor in foreign_tensors(path).items() if (found := _TRUNK_NAME.fullmatch(name))
    }


def load_trunk(trunk: ResNet, path: Path) -> None:
    state = trunk_tensors(path)
    try:
        with torch.no_grad():
            for name, tensor in trunk.state_dict().items():
                if tensor.is_floating_point():
                    tensor.copy_(state[name].view_as(tensor))
    except (KeyError, RuntimeError) as error:
        raise UnreadableFileError(f"{path}: it holds no whole ResNet of the size that is needed.") from error


def _stripes(maps: Tensor, count: int) -> Tensor:
    return functional.adaptive_avg_pool2d(maps, (count, 1))[..., 0]
