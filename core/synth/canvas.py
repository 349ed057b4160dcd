"""A person's surface while it is being dressed: its texels and vertices as one list of places on the mean body."""

import copy
from functools import cache

import numpy as np

from ..base.arrays import Array, Bools, Bytes, Floats, to_bytes
from ..body import anatomy
from ..body.anatomy import Material
from ..body.model import EYE_VERTICES, load_body
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from ..render.sampling import nearest_known
from .fabrics import Fabric

TEXTURE_SIZE = 512


class Places:
    """Where each place is. The texels on islands come first, then the body's vertices."""

    def __init__(self) -> None:
        body, layout = load_body(), texels(TEXTURE_SIZE)
        inside = layout.on_island
        self.texel_indices = np.flatnonzero(inside)
        self.of_texel = np.searchsorted(self.texel_indices, nearest_known(inside))
        self.points: Floats = np.concatenate([mean_maps(TEXTURE_SIZE)[0][inside], body.mean_vertices])
        self.x, self.y, self.z = (np.ascontiguousarray(column) for column in self.points.T)
        self.side = abs(self.x)
        part = np.concatenate(
            [np.where(layout.on_skirt, 0, body.part.take(layout.face, mode="clip"))[inside], body.vertex_part]
        )
        self.skirt = part == 0
        self.level = skirt.level_at(self.y)
        self.head, self.torso, self.arms, self.hands, self.legs, self.feet = (
            np.isin(part, group)
            for group in (anatomy.HEAD, anatomy.TORSO, anatomy.ARMS, anatomy.HANDS, anatomy.LEGS, anatomy.FEET)
        )
        on_eye = (body.faces[:, 0] >= body.vertex_count - EYE_VERTICES).take(
            layout.face, mode="clip"
        ) & ~layout.on_skirt
        self.eyes = np.concatenate([on_eye[inside], np.zeros(body.vertex_count, bool)])
        self.front = self.z > 0.03
        shoulder, wrist = body.mean_joint("upperarm01.L"), body.mean_joint("wrist.L")
        arm = wrist - shoulder
        self.along_arm = (np.column_stack([self.side, self.y, self.z]) - shoulder) @ arm / (arm @ arm)


@cache
def places() -> Places:
    return Places()


class Canvas:
    """Colour, material and the distance that cloth or hair stands off, at each place."""

    def __init__(self, skin: Bytes) -> None:
        at = places()
        self._texel_count = len(at.texel_indices)
        self.colour = np.zeros((len(at.points), 3), np.uint8)
        self.colour[: self._texel_count] = skin.reshape(-1, 3).take(at.texel_indices, axis=0)
        self.material = np.where(at.skirt, Material.NONE, Material.SKIN).astype(np.uint8)
        self.thickness = np.zeros(len(at.points), np.float32)

    def paint(
        self, where: Bools, paint: Fabric | Floats, material: int | None = None, thickness: Array | float = 0
    ) -> None:
        """Lay a fabric or a colour over the places `where`."""
        chosen = np.flatnonzero(where)
        if isinstance(paint, Fabric):
            self.colour[chosen] = paint.at(places().points.take(chosen, axis=0))
        else:
            self.colour[chosen] = to_bytes(paint)
        if material is not None:
            self.material[chosen] = material
        self.thickness[chosen] = np.maximum(self.thickness[chosen], np.broadcast_to(thickness, where.shape)[chosen])

    def tint(self, amount: Floats, colour: Floats) -> None:
        """Blend towards a colour by `amount` at each place."""
        chosen = np.flatnonzero(amount > 0.02)
        share = np.minimum(amount[chosen], 1)[:, None]
        self.colour[chosen] = self.colour[chosen] * (1 - share) + np.clip(colour, 0, 1) * 255 * share

    def texture(self) -> Bytes:
        """RGB, and the material as the fourth channel."""
        return np.column_stack([self.colour, self.material]).take(places().of_texel, axis=0)

    def copy(self) -> "Canvas":
        return copy.deepcopy(self)

    def vertex_thickness(self) -> Floats:
        return self.thickness[self._texel_count :]
