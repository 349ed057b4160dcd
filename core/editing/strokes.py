"""A stroke is a list of texels. A brush reaches whatever lies near them on the body, so no UV seam stops it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, compiled, unit
from ..base.errors import ManikinError
from ..outfit.texels import Atlas, mean_maps, texels

Texel = Sequence[float] | Floats  # u and v
RADII = (0.2, 25.0)  # centimetres
ACROSS = np.array([-1, 1, 1], np.float32)  # from a point or a direction to its mirror image
_MAP_SIZE = 1024
_JUMP = 0.25  # metres; two points further apart are on different limbs, and are not joined
_LEAST_FADE = 0.001  # metres, so that the hardest edge is still smooth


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
        return Dab(self.point * ACROSS, self.normal * ACROSS, self.owner)


@dataclass(frozen=True)
class Tip:
    radius: float  # centimetres
    strength: float
    hardness: float  # the share of the radius within which it has its full strength
    symmetric: bool = False  # whether it also acts on the other side of the body

    def __post_init__(self) -> None:
        if not (RADII[0] <= self.radius <= RADII[1] and 0 <= self.strength <= 1 and 0 <= self.hardness <= 1):
            raise ManikinError(
                f"A brush's radius is from {RADII[0]} to {RADII[1]} cm, and its strength and hardness from 0 to 1."
            )

    @property
    def metres(self) -> float:
        return self.radius / 100

    def dabs(self, stroke: Sequence[Texel], atlas: Atlas) -> list[Dab]:
        """Along a stroke, close enough to make a line."""
        found: list[Dab] = []
        for dab in (Dab.at(texel, atlas) for texel in stroke):
            last = found[-1] if found else dab
            gap = float(np.linalg.norm(dab.point - last.point))
            if gap < _JUMP and last.owner == dab.owner:
                for share in np.linspace(0, 1, int(3 * gap / self.metres) + 2)[1:-1]:
                    normal = unit(last.normal + share * (dab.normal - last.normal))
                    # The surface bulges between the two points by about this much.
                    bulge = share * (1 - share) * (dab.normal - last.normal) @ (dab.point - last.point) / 2
                    found.append(Dab(last.point + share * (dab.point - last.point) + bulge * normal, normal, dab.owner))
            found.append(dab)
        return found + [dab.mirrored() for dab in found if self.symmetric]

    def shares(self, dabs: Sequence[Dab], points: Floats, normals: Floats) -> Floats:
        """From its strength to 0 for each point (..., 3); 0 where the surface faces away, as the next limb's does."""
        centres = np.array([(dab.point, dab.normal) for dab in dabs], np.float32)
        flat = [np.ascontiguousarray(each, np.float32).reshape(-1, 3) for each in (points, normals)]
        fade = max((1 - self.hardness) * self.metres, _LEAST_FADE)
        return np.float32(self.strength) * _reach(centres, flat[0], flat[1], self.metres, fade).reshape(
            points.shape[:-1]
        )


def by_owner(dabs: Sequence[Dab]) -> dict[int, list[Dab]]:
    return {owner: [dab for dab in dabs if dab.owner == owner] for owner in sorted({dab.owner for dab in dabs})}


@compiled
def _reach(dabs: Floats, points: Floats, normals: Floats, radius: float, fade: float) -> Floats:
    shares = np.zeros(len(points), np.float32)
    for d in range(len(dabs)):
        for n in range(len(points)):
            x, y, z = points[n, 0] - dabs[d, 0, 0], points[n, 1] - dabs[d, 0, 1], points[n, 2] - dabs[d, 0, 2]
            if x * x + y * y + z * z < radius * radius and shares[n] < 1:
                cosine = normals[n, 0] * dabs[d, 1, 0] + normals[n, 1] * dabs[d, 1, 1] + normals[n, 2] * dabs[d, 1, 2]
                near = min((radius - np.sqrt(x * x + y * y + z * z)) / fade, 1)
                facing = min(max((cosine + 0.7) / 0.4, 0), 1)
                shares[n] = max(shares[n], near * near * (3 - 2 * near) * facing * facing * (3 - 2 * facing))
    return shares
