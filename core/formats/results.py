"""The folder of files that `manikin avatar` writes for a photo."""

import json
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path

import numpy as np

from ..avatar.document import Avatar
from ..base.files import write_bytes
from ..editing.sliders import measure
from ..pictures.drawing import render_avatar
from .gltf import write_glb
from .photo import write_png
from .project import save_project

_FILES = (
    *("avatar.manikin", "avatar.glb", "result.json"),
    *("render.png", "iuv.png", "mask.png", "texture.png", "observed.png"),
)


def is_result(path: Path) -> bool:
    """Whether `write_results` wrote this file. Other programs use the same names, but not beside a project."""
    return path.name in _FILES and path.with_name("avatar.manikin").exists()


def write_results(avatar: Avatar, folder: str | PathLike[str]) -> None:
    """result.json comes last, so a folder that has it is complete."""
    folder, observation = Path(folder), avatar.observations[0]
    folder.mkdir(parents=True, exist_ok=True)
    writers = (
        lambda: write_png(folder / "render.png", render_avatar(avatar)),
        lambda: save_project(avatar, folder / "avatar.manikin"),
        lambda: write_glb(avatar, folder / "avatar.glb", "rest", "full"),
        lambda: write_png(folder / "iuv.png", observation.iuv()),
        lambda: write_png(folder / "mask.png", observation.mask()),
        lambda: write_png(folder / "texture.png", avatar.texture),
        lambda: write_png(folder / "observed.png", avatar.observed),
    )
    with ThreadPoolExecutor(2) as pool:  # the encoders release the GIL
        list(pool.map(lambda write: write(), writers))
    result = {
        **{name: getattr(observation, name).round(3).tolist() for name in ("box", "people")},
        "keypoints": np.column_stack([observation.keypoints.points, observation.keypoints.confidence])
        .round(3)
        .tolist(),
        "measurements": measure(avatar),
        "height": round(100 * avatar.figure.height, 1),
        "doubts": avatar.doubts,
        "seconds": avatar.seconds,
    }
    write_bytes(folder / "result.json", json.dumps(result, indent=1).encode())
