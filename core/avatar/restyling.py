"""The user's changes to the outfit: cuts, parts put on or taken off, fabrics and dyes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..base.arrays import Bytes
from ..outfit.head.hair import kept_lengths
from ..outfit.panels import panels_of
from ..outfit.parts import Part, layered
from ..outfit.patterns import PART_NAMES

Cuts = Mapping[str, Mapping[str, float] | None]  # by part, the parameters that were set; None takes it off
OTHER_KIND = {"skirt": "trousers", "trousers": "skirt"}
_STANDS_IN = OTHER_KIND | {"outer": "top"}
_DARK = 25.0  # levels added before comparing, so that noise in black cloth is not dyed as a pattern


@dataclass(frozen=True, eq=False)
class Fabrics:
    borrowed: Mapping[str, tuple[Bytes, ...]] = field(default_factory=dict)  # by part, a picture for each panel
    dyes: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)

    def over(self, texture: Bytes) -> Bytes:
        result = texture.copy()
        for name in PART_NAMES:
            for number, panel in enumerate(panels_of(name) if name in self.borrowed else ()):
                under = result[panel.window(len(result))]
                under[:] = cv2.resize(self.borrowed[name][number], under.shape[1::-1])
            if name in self.dyes:
                _dye([result[panel.window(len(result))] for panel in panels_of(name)], self.dyes[name])
        return result


def recut(parts: tuple[Part, ...], cuts: Cuts, borrowed: Collection[str]) -> tuple[Part, ...]:
    """The cuts may have been made for another estimate, so those that would add a part or undress are passed over.

    A part that is `borrowed` has none of the shape that the photo shows in its place.
    """
    worn = {part.name: part for part in parts} | {name: Part.usual(name) for name in borrowed}
    for name, cut in cuts.items():
        if cut and name in worn:
            old = worn[name]
            restyled = name == "hair" and old.lengths
            lengths = kept_lengths(old.cut, {**old.cut, **cut}, old.lengths) if restyled else old.lengths
            worn[name] = replace(old, cut={**old.cut, **cut}, lengths=lengths)
    for name, cut in cuts.items():
        if cut is None and is_removable(name, worn):
            del worn[name]
    return layered(worn.values())


def is_removable(name: str, worn: Collection[str]) -> bool:
    """Whether what stays on covers the chest and the hips as before."""
    return name in worn and name != "top" and _STANDS_IN.get(name, name) in worn


def _dye(panels: list[Bytes], colour: tuple[int, int, int]) -> None:
    """In place. The fabric's usual brightness becomes the colour, and its pattern stays as lighter and darker."""
    greys = [cv2.cvtColor(panel, cv2.COLOR_RGB2GRAY) for panel in panels]
    usual = np.median(np.concatenate([grey[::8, ::8].ravel() for grey in greys]))
    table = (((np.arange(256) + _DARK) / (usual + _DARK))[:, None, None] ** 0.8 * colour).clip(0, 255).astype(np.uint8)
    for panel, grey in zip(panels, greys, strict=True):
        panel[:] = cv2.applyColorMap(grey, table)
