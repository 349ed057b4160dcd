import os
import subprocess
import sys

import cv2
import pytest
import torch

from manikin.core.networks.backbone import Backbone, read_backbone
from manikin.core.networks.download import backbone_file


@pytest.mark.parametrize(("size", "batch"), [((196, 392), 1), ((308, 252), 2)])
def test_the_baked_graph_computes_what_the_torch_module_does(sample, size, batch):
    pictures = cv2.resize(sample, size, interpolation=cv2.INTER_AREA)[None].repeat(batch, axis=0)
    backbone = Backbone(backbone_file(), torch.device("cpu"))
    features = backbone(pictures)
    exact = read_backbone(backbone_file())[0](torch.from_numpy(pictures), backbone.places(features.shape[1:3]))
    assert torch.cosine_similarity(features.flatten(1, 2), exact, dim=2).mean() > 0.98


def test_onnx_runtime_keeps_no_record_of_its_use(tmp_path):
    """With its telemetry on, it leaves a device's identifier and a queue of events under the home folder."""
    surroundings = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    code = "import sys, torch; from manikin.core.networks.backbone import Backbone; "
    code += "Backbone(sys.argv[1], torch.device('cpu'))"
    subprocess.run(
        [sys.executable, "-c", code, backbone_file()], env=surroundings | {"HOME": str(tmp_path)}, check=True
    )
    assert not list(tmp_path.rglob("*onnxruntime*"))
