"""Bake resources/head_skin.jpg: python packaging/bake_head_skin.py SKINS

SKINS is a folder of MakeHuman's skins. The result is how ears, lids, nostrils and lips differ from the skin round them,
on a bald head with plain brows, and how the jaw and the ears shade it. A level of 128 is no difference.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from manikin import resources
from manikin.core.base.arrays import smoothstep, to_bytes
from manikin.core.body import landmarks
from manikin.core.body.mesh import vertex_normals
from manikin.core.body.model import load_body
from manikin.core.formats.photo import encode_jpeg, read_photo
from manikin.core.render.raster import Raster
from manikin.core.render.sampling import sample
from manikin.core.texturing.head_layout import head_layout, zones

SIZE = 1024
AMONG_FEATURES = 0.6  # of the shade, since the skins have some painted there
SKY = 0.6  # how much more light comes from straight above
SHADE = (0.7, 0.82, 0.88)  # as logs, where none reaches; skin scatters red into its shadows
BROAD = 14  # texels; broader differences are light, or one person's own


def openness(size=512):
    """For each vertex, from 0 to 1: how much of a sky that is brighter above reaches it."""
    body = load_body()
    normals = vertex_normals(body.mean_vertices, body.faces)
    reached, offered = np.zeros((2, body.vertex_count))
    for turn in Rotation.random(400, rng=0).as_matrix():
        seen = ((body.mean_vertices - (0, 1.55, 0.05)) @ turn.T * (1, 1, -1) + (0.4, 0.4, 50)) * (
            size / 0.8,
            size / 0.8,
            1,
        )
        front = sample(Raster((size, size)).draw(seen, body.faces).depth, seen[:, :2], cv2.INTER_NEAREST)
        light = (normals @ turn[2]).clip(0) ** 1.5
        reached += light * (seen[:, 2] < front + 0.004) * (1 + SKY * turn[2, 1])
        offered += light
    return (reached / (offered + 1e-9)).clip(max=1)


def bake(folder):
    layout = head_layout(SIZE)
    # The darker skins have hair painted up to the ears.
    skins = [
        cv2.resize(read_photo(path), (SIZE, SIZE), interpolation=cv2.INTER_AREA) for path in folder.glob("*light*")
    ]
    logs = np.mean([np.log(layout.cut(skin) + 4.0) for skin in skins], axis=0)
    (x, y, z), ears, lips = (
        cv2.split(layout.points),
        *(cv2.resize(z, layout.shape) for z in (zones().ears, zones().lips)),
    )
    side = abs(x)
    face = smoothstep(0.09, 0.11, z) * smoothstep(1.64, 1.625, y) * smoothstep(1.485, 1.5, y)
    detail = np.zeros_like(logs)
    for zone, round_it in ((face, face * (1 - lips)), (ears, ears)):
        total, weight = (cv2.GaussianBlur(each, (0, 0), BROAD) for each in (logs * round_it[..., None], round_it))
        detail += zone[..., None] * (logs - total / (weight[..., None] + 1e-6))
    detail += ears[..., None] * (0.6 * detail - (0.04, 0.09, 0.09))
    along = (side - 0.011) / 0.044
    middle = landmarks.height_of(landmarks.BROW, side) - 0.004 - 0.002 * smoothstep(0.3, 0, along)
    across = abs(y - middle) / np.interp(along, (0, 0.6, 1), (0.0036, 0.003, 0.0012))
    brows = smoothstep(1.4, 0.4, across) * smoothstep(-0.1, 0.15, along) * smoothstep(1.05, 0.8, along) * face
    detail -= 0.55 * brows[..., None]
    # The face has the photo's own shade. Without the same on what is filled in, a jaw has no edge.
    shade = 1 - layout.spread(openness()[:, None])[..., 0]
    features = cv2.resize(zones().features, layout.shape)
    shade = (1 - features) * cv2.GaussianBlur(shade, (0, 0), 3) + AMONG_FEATURES * features * shade
    detail -= (shade * smoothstep(1.42, 1.47, y))[..., None] * SHADE
    resources.HEAD_SKIN.write_bytes(encode_jpeg(to_bytes(np.exp(detail) * 128 / 255), 92))


if __name__ == "__main__":
    bake(Path(sys.argv[1]))
