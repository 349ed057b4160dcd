"""Running Texformer on a photo."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..avatar.observation import DensePose
from ..avatar.trace import SOFTMAX_LEVEL, AttentionLevel, TextureTrace
from ..base.arrays import Bytes, Floats
from ..base.errors import ManikinError
from ..outfit.parts import Part
from ..outfit.transfer import outermost
from ..render.crop import LABEL_CELLS, Crop
from .detr import texture_network
from .texformer import WITHOUT_ATTENTION
from .texformer_inputs import INPUT_CELLS, INPUT_GRID, TEXTURE_SIZE, cut_out_person, one_hot_garments
from .weights import for_inference, weights_file


class TextureEstimator:
    def __init__(self, weights: Path | None, device: torch.device) -> None:
        self.network = for_inference(texture_network, weights_file("texture", weights), device)
        if self.network.architecture.variant in WITHOUT_ATTENTION:
            raise ManikinError(f"{weights}: its {self.network.architecture.variant} Texformer is only for evaluation.")
        self._device = device

    def infer(self, photo: Bytes, dense: DensePose, parts: tuple[Part, ...]) -> tuple[TextureTrace, Bytes]:
        """Texformer's work, and its (256, 256) map of the Material that covers each texel."""
        person = cut_out_person(photo, dense)
        inputs = person.channels, one_hot_garments(outermost(parts, TEXTURE_SIZE))
        output = self.network(*(torch.from_numpy(each)[None].to(self._device) for each in inputs))
        logits = output.material[:, 1:].contiguous(memory_format=torch.channels_last)
        materials = functional.interpolate(logits, scale_factor=2, mode="bilinear")[0].permute(1, 2, 0)
        crop = Crop(
            dense.crop.to_photo(person.crop.corner / LABEL_CELLS),
            person.crop.token * dense.crop.token / LABEL_CELLS,
            person.crop.grid,
        )
        rgb, flow, sampled = (_picture(maps / 2 + 0.5) for maps in (output.rgb, output.flow, output.sampled))
        levels = tuple(_level(number, *operands) for number, operands in enumerate(output.attention))
        trace = TextureTrace(crop, rgb, flow, sampled, _picture(output.mask)[..., 0], levels)
        return trace, (materials.cpu().numpy().argmax(axis=2) + 1).astype(np.uint8)


def _picture(maps: Tensor) -> Floats:
    return maps[0].permute(1, 2, 0).contiguous().cpu().numpy()


def _level(number: int, queries: Tensor, keys: Tensor) -> AttentionLevel:
    size, rows = TEXTURE_SIZE >> number, INPUT_GRID[0] * INPUT_CELLS >> number
    grids = queries[0].unflatten(1, (size, -1)), keys[0].unflatten(1, (rows, -1))
    first, second = (grid.contiguous().cpu().numpy() for grid in grids)
    return AttentionLevel(first, second, number == SOFTMAX_LEVEL)
