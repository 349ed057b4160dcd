"""The baked body, the backbone's graph, the weights, the shaders, the icon, the guide and the sample picture."""

from pathlib import Path

FOLDER = Path(__file__).parent
BODY = FOLDER / "body.npz"
CHARTS = FOLDER / "charts.npz"
PATTERNS = FOLDER / "patterns.npz"
HEAD_PATTERNS = FOLDER / "head_patterns.npz"
EXPRESSIONS = FOLDER / "expressions.npz"
HEAD = FOLDER / "head.npz"
HEAD_SKIN = FOLDER / "head_skin.jpg"
BACKBONE_GRAPH = FOLDER / "backbone.onnx"
WEIGHTS = FOLDER / "weights"
SHADERS = FOLDER / "shaders"
ICON = FOLDER / "icon.svg"
# A wheel has the manual in this package; a clone has it at its top.
GUIDE = (FOLDER if (FOLDER / "docs").is_dir() else FOLDER.resolve().parent) / "docs" / "guide.md"
SAMPLE_PICTURE = FOLDER / "sample.jpg"
