"""The backbone's layers in 8 bits, through ONNX Runtime.

The graph is baked from the torch module by packaging/bake_backbone.py, and holds no weights: they are put in here.
"""

import os

import torch
from torch import Tensor, nn

from manikin import resources

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime reports its use to Microsoft, from its import on

import onnxruntime

_EXACT = "blocks.0."  # rounding the first layer would scramble the features of a plain wall
_LARGEST = 63  # with larger weights, the products overflow on processors that have only AVX2


def quantised_state(layers: nn.Module) -> dict[str, Tensor]:
    """Each matrix transposed and rounded to bytes, with a `scale` for each of its outputs."""
    state = layers.state_dict()
    for name in [name for name, values in state.items() if values.ndim == 2 and not name.startswith(_EXACT)]:
        scale = state[name.replace("weight", "scale")] = state[name].abs().amax(dim=1).clamp(min=1e-12) / _LARGEST
        state[name] = (state[name] / scale[:, None]).round_().to(torch.int8).T.contiguous()
    return state


class QuantisedLayers(nn.Module):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        options, state = onnxruntime.SessionOptions(), quantised_state(layers)
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the next stage needs the cores
        weights = [onnxruntime.OrtValue.ortvalue_from_numpy(values.numpy()) for values in state.values()]
        options.add_external_initializers(list(state), weights)
        self._session = onnxruntime.InferenceSession(resources.BACKBONE_GRAPH, options, ["CPUExecutionProvider"])

    def forward(self, pictures: Tensor, places: Tensor) -> Tensor:
        return torch.from_numpy(self._session.run(None, {"pictures": pictures.numpy(), "places": places.numpy()})[0])
