"""The baked body, the backbone's graph, the trained weights, the shaders, the icon and the sample picture."""

from pathlib import Path

FOLDER = Path(__file__).parent
BODY = FOLDER / "body.npz"
BACKBONE_GRAPH = FOLDER / "backbone.onnx"
WEIGHTS = FOLDER / "weights"
SHADERS = FOLDER / "shaders"
ICON = FOLDER / "icon.svg"
SAMPLE_PICTURE = FOLDER / "sample.jpg"
