"""A pattern's panels in the atlas, each as a small map of its own."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..base.arrays import Floats
from ..render.raster import Raster
from .patterns import load_pattern, texels_per_metre
from .texels import Atlas, Texels

COARSE = 512  # texels a side of the atlas in these maps


@dataclass(frozen=True, eq=False)
class Panel:
    corner: tuple[int, int]  # the row and column of its first texel
    texels: Texels  # of its pattern's faces
    points: Floats  # (rows, columns, 3) on the mean body
    reach: Floats  # (rows, columns) metres down the arm from the armhole
    sleeve: bool
    first_row: int  # among the rows of its fabric, which all of a part's trunk or sleeve panels share

    def window(self, size: int) -> tuple[slice, slice]:
        """Its place in an atlas of `size`."""
        rows, columns = (
            slice(start * size // COARSE, (start + count) * size // COARSE)
            for start, count in zip(self.corner, self.texels.face.shape, strict=True)
        )
        return rows, columns


@cache
def panels_of(name: str) -> tuple[Panel, ...]:
    pattern, found = load_pattern(name), []
    for number, (left, top, right, bottom) in enumerate((pattern.panels * COARSE).round().astype(int).tolist()):
        own = np.flatnonzero(pattern.panel == number)
        corners = (pattern.uv[own] * COARSE - (left, top)).reshape(-1, 2)
        raster = Raster((right - left, bottom - top))
        raster.draw(np.column_stack([corners, np.ones(len(corners))]), np.arange(len(corners)).reshape(-1, 3))
        raster.face[raster.face >= 0] = own[raster.face[raster.face >= 0]]
        layout, vertices = Texels.padded(raster, Atlas.DRESSED), pattern.faces[own].ravel()
        sleeve = bool(pattern.reach[vertices].mean() > 0)
        down = pattern.reach[vertices] if sleeve else -pattern.points[vertices, 1]
        start = np.median(down * texels_per_metre() * COARSE - corners[:, 1])
        reach = layout.spread(pattern.reach[pattern.faces, None])[..., 0]
        found.append(((top, left), layout, layout.spread(pattern.points[pattern.faces]), reach, sleeve, start))
    highest = {sleeve: min(each[5] for each in found if each[4] == sleeve) for *_, sleeve, _ in found}
    return tuple(Panel(*each[:5], round(each[5] - highest[each[4]])) for each in found)
