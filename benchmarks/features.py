"""Saving, opening, each edit and each export through the API: python benchmarks/features.py PROJECT [CLIP.bvh]"""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

from photos import timed

from manikin import core
from manikin.core.editing.brushing import BRUSHES
from manikin.core.formats.exports import EXPORTS


def shown(avatar):
    """All that a view needs."""
    return core.surface_of(avatar.figure), avatar.texture, avatar.normal_map


def main(project, folder, clip):
    avatar = core.load_project(project)
    left_shoulder, right_shoulder, left_hip = avatar.observations[0].keypoints.points[[5, 6, 11]]
    chest, belly = (left_shoulder + right_shoulder + left_hip) / 3, (right_shoulder + 2 * left_hip) / 3
    *stroke, source = (
        core.Locator(avatar).at_pixel(pixel).texel for pixel in (chest, 0.9 * chest + 0.1 * belly, belly)
    )
    lower = "skirt" if "skirt" in core.parts_of(avatar) else "trousers"
    lengths = itertools.count(20)  # a new one each time, since the last cuts are kept
    works = {
        "open": partial(core.load_project, project),
        "set a measure": partial(core.set_sliders, avatar, {"waist_girth": core.measure(avatar)["waist_girth"] + 3}),
        "set the build": lambda: core.surface_of(core.set_sliders(avatar, {"weight": 0.9}).figure),
        "fit to a height and mass": partial(core.set_known, avatar, height=175, mass=70),
        **{f"brush: {kind}": partial(core.brush, avatar, kind, stroke) for kind in BRUSHES},
        "paint": lambda: core.paint(avatar, stroke, (9, 9, 9)).texture,
        "clone": lambda: core.clone(avatar, stroke, source).texture,
        **{tool.__name__: lambda tool=tool: tool(avatar, stroke).texture for tool in (core.mirror, core.heal)},
        "fill": lambda: core.fill(avatar, lower, (9, 9, 9)).texture,
        "grab": lambda: shown(core.grab(avatar, source, (0, 0, 2))),
        "change the light": lambda: core.set_sliders(avatar, {"even_light": 1 / next(lengths)}).texture,
        "outfit: a length": lambda: shown(core.set_cut(avatar, "top", {"sleeve": next(lengths)})),
        "outfit: an ease": lambda: shown(core.set_cut(avatar, "top", {"ease": next(lengths) / 10})),
        "outfit: the kind": lambda: shown(core.change_kind(avatar, lower)),
        "outfit: a colour": lambda: shown(core.recolour(avatar, "top", (200, 30, 30))),
        "outfit: put on": lambda: shown(core.put_on(avatar, "top", avatar)),
        "outfit: take off": lambda: shown(core.take_off(core.put_on(avatar, "shoes"), "shoes")),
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
