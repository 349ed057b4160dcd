"""How far attention peaks from a texel's own place: python benchmarks/attention_peaks.py PROJECT..."""

import sys

import numpy as np

from manikin import core
from manikin.core.body.anatomy import KEYPOINTS

JOINTS = [KEYPOINTS.index(f"{side}_{joint}") for joint in ("shoulder", "hip", "knee") for side in ("left", "right")]


def distances(avatar):
    """For the texel over each joint, in heights of the person's box."""
    observation, locator = avatar.observations[0], core.Locator(avatar)
    for pixel in observation.keypoints.points[JOINTS]:
        if point := locator.at_pixel(pixel):
            weights = avatar.trace.over_photo(avatar.trace.attention(point.texel), observation.camera.size)
            yield np.linalg.norm(np.unravel_index(weights.argmax(), weights.shape)[::-1] - pixel) / observation.box[3]


if __name__ == "__main__":
    found = np.array([distance for path in sys.argv[1:] for distance in distances(core.load_project(path))])
    print(
        f"{(found < 0.1).sum()} of {len(found)} within a tenth; median {np.median(found):.3f}, most {found.max():.3f}"
    )
