"""The bare body: mesh, skeleton, charts, measures and DeepDaz."""
