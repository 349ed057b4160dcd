"""One generated picture with its labels, and its file."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ..arrays import Array, Bytes, Floats
from ..crop import LABEL_CELLS
from ..formats.files import replacing
from ..formats.photo import decode

TRUE_TEXTURE_SIZE = 128


@dataclass(frozen=True, eq=False)
class Example:
    """Maps have LABEL_CELLS pixels a token, and lengths in the picture are in tokens. The subject is person 1."""

    jpeg: Bytes  # the picture's file
    owner: Bytes  # (h, w) which person is visible; 0 for none
    material: Bytes  # (h, w) of the subject, where visible
    part: Bytes  # (h, w) of the subject's body, also under clothes and behind other things
    chart_uv: Bytes  # (h, w, 2) U and V times 255
    depth: Array  # (h, w) centimetres behind the subject's hips
    box: Floats  # (4,) the box round the subject that the picture was cut to, with a detector's errors
    keypoints: Floats  # (K, 3) x, y and metres behind the hips
    in_frame: Array  # (K,)
    rotations: Floats  # (posed bones + 1, 3, 3) of each bone, then of the world, in the camera's frame
    shape: Floats
    texture: Bytes  # the true texture in this picture's light: RGB and material
    hem: Floats  # () the skirt level at which the subject's skirt ends; 0 if none

    @property
    def picture(self) -> Bytes:
        return decode(self.jpeg.tobytes())

    @property
    def grid(self) -> tuple[int, int]:
        return self.owner.shape[0] // LABEL_CELLS, self.owner.shape[1] // LABEL_CELLS

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            np.savez_compressed(temporary, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Example":
        with np.load(path) as stored:
            return cls(**stored)
