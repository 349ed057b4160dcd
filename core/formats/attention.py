"""An attention map at the photo's size: its weights as .npy, or as .png over the photo."""

from pathlib import Path

import numpy as np

from ..avatar.document import Avatar
from ..base.errors import ManikinError
from ..base.files import replacing
from ..pictures.colours import heat, stacked, with_alpha
from .photo import write_png


def write_attention(avatar: Avatar, texel: tuple[float, float], level: int, head: int | None, path: Path) -> None:
    trace, observation = avatar.trace, avatar.observations[0]
    weights = trace.attention(texel, level, head)
    if path.suffix.lower() == ".npy":
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.save(file, trace.over_photo(weights, observation.camera.size))
    elif path.suffix.lower() == ".png":
        overlay = trace.crop.paste(heat(weights, signed=not trace.levels[level].softmax), observation.camera.size)
        photo = with_alpha(observation.photo, np.ones(overlay.shape[:2], np.float32))
        write_png(path, stacked([photo, overlay])[..., :3])
    else:
        raise ManikinError(f"{path}: the name must end in .npy for the weights, or .png for a picture.")
