"""The user's changes to the outfit: cuts, parts put on or taken off, fabrics and dyes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..base.arrays import Bytes
from ..outfit.panels import panels_of
from ..outfit.parts import Part, layered
from ..outfit.patterns import PART_NAMES

Cuts = Mapping[str, Mapping[str, float] | None]  # by part, the parameters that were set; None takes it off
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


def recut(parts: tuple[Part, ...], cuts: Cuts) -> tuple[Part, ...]:
    worn = {part.name: part for part in parts}
    for name, cut in cuts.items():
        part = worn.pop(name, None) or Part.usual(name)
        if cut is not None:
            worn[name] = replace(part, cut={**part.cut, **cut})
    return layered(worn.values())


def _dye(panels: list[Bytes], colour: tuple[int, int, int]) -> None:
    """In place. The fabric's usual brightness becomes the colour, and its pattern stays as lighter and darker."""
    greys = [cv2.cvtColor(panel, cv2.COLOR_RGB2GRAY) for panel in panels]
    usual = np.median(np.concatenate([grey[::8, ::8].ravel() for grey in greys]))
    table = (((np.arange(256) + _DARK) / (usual + _DARK))[:, None, None] ** 0.8 * colour).clip(0, 255).astype(np.uint8)
    for panel, grey in zip(panels, greys, strict=True):
        panel[:] = cv2.applyColorMap(grey, table)
