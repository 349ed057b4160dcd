"""Bake resources/backbone.onnx, the backbone's graph with no weights: python packaging/bake_backbone.py"""

import onnx
import torch
from torch import nn

from manikin import resources
from manikin.core.networks.backbone import WIDTH, Layers
from manikin.core.networks.quantised import quantised_state
from manikin.core.render.crop import PATCH


class Int8Linear(nn.Module):
    """Stands for ONNX Runtime's own product, which also rounds its input to 8 bits."""

    def __init__(self, linear):
        super().__init__()
        for name, values in quantised_state(linear).items():
            self.register_buffer(name, values)

    def forward(self, tokens):
        inputs, shape = (tokens, self.weight, self.scale, None, self.bias), (*tokens.shape[:-1], len(self.bias))
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul", inputs, dtype=tokens.dtype, shape=shape, version=1
        )


def bake():
    layers = Layers().requires_grad_(False).eval()
    for block in layers.blocks[1:]:
        for name, child in block.named_children():
            if isinstance(child, nn.Linear):
                setattr(block, name, Int8Linear(child))
    example = torch.zeros(2, 3 * PATCH, 2 * PATCH, 3, dtype=torch.uint8), torch.zeros(1, 6, WIDTH)
    sizes = [{0: "batch", 1: "height", 2: "width"}, {1: "patches"}]
    # Optimising would fold the weights into the graph under other names.
    model = torch.onnx.export(layers, example, dynamic_shapes=sizes, opset_version=20, optimize=False).model_proto
    for tensor in model.graph.initializer:
        if tensor.name in layers.state_dict():
            onnx.external_data_helper.set_external_data(tensor, "given-at-run-time")
            tensor.ClearField("raw_data")
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")  # stack traces, with the paths of whoever bakes
    resources.BACKBONE_GRAPH.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    bake()
