"""The folder of files that `manikin avatar` writes for a photo."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path

import numpy as np

from ..avatar.document import Avatar
from ..avatar.observation import Observation
from ..avatar.surface import surface_of
from ..base.arrays import Bytes
from ..base.files import write_bytes
from ..body.physique import mass_of
from ..editing.sliders import measure
from ..pictures.drawing import draw
from ..render.turns import turn_boxes, turn_picture, turn_points
from .gltf import write_glb
from .photo import encode_map, write_png
from .png import write_png_bands
from .project import save_project

_FILES = (
    *("avatar.manikin", "avatar.glb", "result.json"),
    *("render.png", "iuv.png", "mask.png", "texture.png", "observed.png"),
)
_BAND = 1 << 22  # pixels of a picture as large as the photo that are held at a time


def is_result(path: Path) -> bool:
    """Whether `write_results` wrote this file. Other programs use the same names, but not beside a project."""
    return path.name in _FILES and path.with_name("avatar.manikin").exists()


def write_results(avatar: Avatar, folder: str | PathLike[str]) -> None:
    """result.json comes last, so a folder that has it is complete.

    The pictures and pixels lie over the photo as it was given, also where it was turned upright for the avatar.
    """
    folder, observation = Path(folder), avatar.observations[0]
    folder.mkdir(parents=True, exist_ok=True)
    size, back = observation.camera.size, -observation.keypoints.turns
    surface, height = surface_of(avatar.figure), size[1 - back % 2]

    def over_photo(name: str, picture: Callable[[Observation], Bytes]) -> None:
        write_png_bands(folder / name, height, (turn_picture(picture(band), back) for band in _bands(observation)))

    writers = (
        lambda: over_photo("render.png", lambda band: draw(surface, avatar.texture, band.camera)),
        lambda: save_project(avatar, folder / "avatar.manikin"),
        lambda: write_glb(avatar, folder / "avatar.glb", "rest", "full"),
        lambda: over_photo("iuv.png", Observation.iuv),
        lambda: over_photo("mask.png", Observation.mask),
        lambda: write_bytes(folder / "texture.png", encode_map(avatar.texture)),
        lambda: write_png(folder / "observed.png", avatar.observed),
    )
    with ThreadPoolExecutor(2) as pool:  # the encoders release the GIL
        list(pool.map(lambda write: write(), writers))
    points = turn_points(observation.keypoints.points, size, back)
    result = {
        **{name: turn_boxes(getattr(observation, name), size, back).round(3).tolist() for name in ("box", "people")},
        "keypoints": np.column_stack([points, observation.keypoints.confidence]).round(3).tolist(),
        "turn": 90 * observation.keypoints.turns,
        "measurements": measure(avatar),
        "height": round(100 * avatar.figure.height, 1),
        "mass": round(mass_of(avatar.figure.rest[0]), 1),
        "doubts": avatar.doubts,
        "seconds": avatar.seconds,
    }
    write_bytes(folder / "result.json", json.dumps(result, indent=1).encode())


def _bands(observation: Observation) -> Iterator[Observation]:
    """From the top of the photo as it was given to its bottom."""
    turns = observation.keypoints.turns
    width, height = given = observation.camera.size[:: -1 if turns % 2 else 1]
    for top in range(0, height, rows := max(_BAND // width, 1)):
        box = turn_boxes(np.array([0, top, width, min(rows, height - top)]), given, turns).astype(int)
        yield observation.window(box[:2], (int(box[2]), int(box[3])))
