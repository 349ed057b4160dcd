"""A stroke is a list of texels. A brush reaches whatever lies near them on the body, so no UV seam stops it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, smoothstep, unit
from ..base.errors import ManikinError
from ..outfit.texels import Atlas, mean_maps, texels

Texel = Sequence[float] | Floats  # u and v
RADII = (0.2, 25.0)  # centimetres
_MAP_SIZE = 1024
_JUMP = 0.25  # metres; two points further apart are on different limbs, and are not joined


@dataclass(frozen=True, eq=False)
class Dab:
    """A place on the mean body."""

    point: Floats
    normal: Floats
    owner: int  # the body or a part, as a place in the atlas's names

    @classmethod
    def at(cls, texel: Texel, atlas: Atlas) -> "Dab":
        if np.shape(texel) != (2,) or not all(0 <= value <= 1 for value in texel):
            raise ManikinError(f"A texel is u and v, each from 0 to 1, not {texel}.")
        column, row = np.minimum(np.multiply(texel, _MAP_SIZE), _MAP_SIZE - 1).astype(int)
        points, normals = mean_maps(_MAP_SIZE, atlas)
        return cls(points[row, column], normals[row, column], int(texels(_MAP_SIZE, atlas).owner[row, column]))

    def mirrored(self) -> "Dab":
        return Dab(self.point * (-1, 1, 1), self.normal * (-1, 1, 1), self.owner)

    def reach(self, points: Floats, normals: Floats, radius: float, hardness: float) -> Floats:
        """From 1 to 0 for each point; 0 on a surface that faces the other way, such as the next limb's."""
        offsets = points - self.point.astype(np.float32)
        near = smoothstep(radius, hardness * radius, np.sqrt(np.einsum("...i,...i->...", offsets, offsets)))
        return near * smoothstep(-0.7, -0.3, normals @ self.normal.astype(np.float32))


def dabs(stroke: Sequence[Texel], radius: float, strength: float, atlas: Atlas) -> list[Dab]:
    """Along a stroke, close enough to make a line with a brush of `radius` centimetres."""
    if not (RADII[0] <= radius <= RADII[1] and 0 <= strength <= 1):
        raise ManikinError(f"A brush's radius is from {RADII[0]} to {RADII[1]} cm, and its strength from 0 to 1.")
    found: list[Dab] = []
    for dab in (Dab.at(texel, atlas) for texel in stroke):
        last = found[-1] if found else dab
        gap = float(np.linalg.norm(dab.point - last.point))
        if gap < _JUMP and last.owner == dab.owner:
            for share in np.linspace(0, 1, int(300 * gap / radius) + 2)[1:-1]:
                normal = unit(last.normal + share * (dab.normal - last.normal))
                # The surface bulges between the two points by about this much.
                bulge = share * (1 - share) * (dab.normal - last.normal) @ (dab.point - last.point) / 2
                found.append(Dab(last.point + share * (dab.point - last.point) + bulge * normal, normal, dab.owner))
        found.append(dab)
    return found
