"""Saving, opening, each edit and each export through the API: python benchmarks/features.py PROJECT [CLIP.bvh]"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from photos import timed

from manikin import core
from manikin.core.editing.brushing import BRUSHES
from manikin.core.formats.exports import EXPORTS

STROKE = [(0.38, 0.3), (0.39, 0.32)]  # on the chest


def main(project, folder, clip):
    avatar = core.load_project(project)
    works = {
        "open": partial(core.load_project, project),
        "set a measure": partial(core.set_sliders, avatar, {"waist_girth": core.measure(avatar)["waist_girth"] + 3}),
        "set the build": lambda: core.surface_of(core.set_sliders(avatar, {"weight": 0.9}).figure),
        **{f"brush: {kind}": partial(core.brush, avatar, kind, STROKE) for kind in BRUSHES},
        "paint": lambda: core.paint(avatar, STROKE, (9, 9, 9)).texture,
        "clone": lambda: core.clone(avatar, STROKE, (0.38, 0.45)).texture,
        "even out the light": lambda: core.set_sliders(core.Avatar(avatar.estimate), {"even_light": 1}).texture,
    }
    for kind, each in EXPORTS.items():
        works[f"export: {kind}"] = partial(core.export, avatar, folder / f"a{each.suffix}", kind, overwrite=True)
    works["export: glb of 8,000"] = partial(core.export_glb, avatar, folder / "c.glb", triangles=8000)
    if clip:
        works["load a clip"] = partial(core.load_clip, avatar, clip)
        works["export: glb with the clip"] = partial(core.export_glb, core.load_clip(avatar, clip), folder / "b.glb")
    for name, work in works.items():
        try:
            print(f"{name:28} first {1000 * timed(work)[1]:5.0f} ms, again {1000 * timed(work)[1]:5.0f} ms")
        except core.ManikinError as error:
            print(f"{name:28} {error}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch), sys.argv[2] if sys.argv[2:] else None)
