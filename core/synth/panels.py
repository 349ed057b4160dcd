"""Pieces of cloth on the tubes: cutting, sewing and layering them, and their meshes in a pose."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Array, Bools, Bytes, Floats, Ints, to_bytes
from ..body.anatomy import Material
from ..outfit import skirt
from . import tubes
from .canvas import Canvas, places
from .cloth import drape
from .fabrics import Fabric
from .garments import CROTCH
from .materials import Extra
from .stage import Mesh
from .tubes import Tube

_GAP = 0.004  # metres between one layer and the next
_OVERLAP = np.ones((11, 11), np.uint8)  # fine cells by which a layer runs on under the next


class Panel:
    """While it is being made. `cut` and `colour` are by texel, and `ease`, in metres off the tube, by fine vertex."""

    def __init__(self, tube: Tube, cut: Bools, fabric: Fabric, material: Array | int, ease: Floats | float) -> None:
        at = tube.texels
        self.tube, self.cut = tube, np.broadcast_to(cut, at.x.shape)
        self.colour = fabric.laid(at.angle * tube.girth / (2 * np.pi), at.down)
        self.material = (self.cut * material).astype(np.uint8)
        self.ease = np.zeros((len(tube.level), len(tube.angle)), np.float32) + ease
        self.folds = np.zeros_like(self.ease)

    def paint(self, where: Bools, paint: Fabric | Floats) -> None:
        at = self.tube.texels
        where = np.broadcast_to(where, self.cut.shape)
        if isinstance(paint, Fabric):
            cv2.copyTo(
                paint.laid(at.angle * self.tube.girth / (2 * np.pi), at.down), where.astype(np.uint8), self.colour
            )
        else:
            self.colour[where] = to_bytes(paint)

    def sew_on(self, where: Bools, thickness: float, seam: float) -> None:
        """A second ply, such as a lapel, a pocket or a cuff. Its edge is darker by the share `seam`."""
        ply = np.broadcast_to(where, self.cut.shape).astype(np.uint8)
        self.folds += thickness * self.on_vertices(ply)
        edge = cv2.dilate(ply, np.ones((3, 3), np.uint8)) > ply
        self.colour[edge] = self.colour[edge] * (1 - seam)

    def on_vertices(self, where: Array) -> Floats:
        return cv2.resize(where.astype(np.float32), self.ease.shape[::-1], interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Piece:
    """A finished panel."""

    tube: Tube
    texture: Bytes  # RGB and material
    offset: Floats  # metres off the tube
    shown: Ints  # those of the tube's faces that are neither cut away nor deep under another layer

    def labels(self) -> tuple[Ints, Floats]:
        part, uv = self.tube.labels
        return part[self.shown], uv.take(self.shown, axis=0)

    def print_on(self, canvas: Canvas, lowest: float) -> None:
        """Colour the body beneath, above the height `lowest` where the piece hangs round both legs."""
        under, texels = (
            np.flatnonzero(self.tube.beneath),
            self.texture.reshape(-1, 4).take(self.tube.texel_over, axis=0),
        )
        covered = (texels[:, 3] > 0) & (texels[:, 3] != Extra.STRAP) & (canvas.material[under] != Material.HAIR)
        if self.tube is tubes.trunk():
            covered &= places().y[under] > lowest
        canvas.colour[under[covered]], canvas.material[under[covered]] = texels[covered, :3], texels[covered, 3]


@dataclass(frozen=True, eq=False)
class Outfit:
    """Tailored clothes on one body, the innermost first."""

    pieces: list[Piece]
    fitted: dict[Tube, Floats]
    stiffness: float  # how far what hangs round the legs keeps its cut against gravity, from 0 to 1

    @classmethod
    def layered(cls, panels: list[Panel], fitted: dict[Tube, Floats], stiffness: float) -> "Outfit":
        covers = [panel.on_vertices(panel.cut) for panel in panels]
        below: dict[Tube, Floats] = {}
        pieces = []
        for number, (panel, cover) in enumerate(zip(panels, covers, strict=True)):
            tube, hidden = panel.tube, np.zeros_like(cover)
            for other, its_cover in zip(panels[number + 1 :], covers[number + 1 :], strict=True):
                if other.tube is tube:
                    hidden = np.maximum(hidden, cv2.erode(its_cover, _OVERLAP))
            shown = (cover > 0) & (hidden < 1)
            floor = below.get(tube, np.full_like(cover, 0.002))
            raised = np.maximum(panel.ease, floor) + panel.folds
            offset = (raised + floor + np.hypot(raised - floor, 0.003)) / 2  # a maximum with no crease
            offset -= 0.004 * (1 - cv2.blur(cover, (3, 3)))  # a hem turns in, and so shows its thickness
            spread = cv2.blur(cv2.dilate((offset + _GAP) * shown, np.ones((5, 5), np.uint8)), (5, 5))
            below[tube] = np.maximum(floor, spread)
            faces = np.flatnonzero(shown.ravel()[tube.mesh[0][:, 0]] | shown.ravel()[tube.mesh[0][:, 2]])
            if len(faces):
                pieces.append(Piece(tube, np.dstack([panel.colour, panel.material]), offset.astype(np.float32), faces))
        return cls(pieces, fitted, stiffness)

    @property
    def hem(self) -> float:
        """The skirt level at which a skirt or a coat ends; 0 if there is none."""
        return self._lowest((Material.SKIRT, Extra.TAILS))

    def print_on(self, canvas: Canvas, lowest: float) -> None:
        for piece in self.pieces:
            piece.print_on(canvas, lowest)

    def labels(self) -> list[tuple[Ints, Floats]]:
        """The part and U, V of the body under each face of `meshes`."""
        return [piece.labels() for piece in self.pieces]

    def _lowest(self, materials: tuple[int, ...]) -> float:
        """The skirt level at which the trunk's cloth of these materials ends; 0 if there is none."""
        trunk, level = tubes.trunk(), 0.0
        for piece in self.pieces:
            if piece.tube is trunk and (rows := np.isin(piece.texture[:, ::8, 3], materials).any(axis=1)).any():
                level = max(level, float(skirt.level_at(trunk.texels.level[rows].min())))
        return min(level, 1.0)

    def meshes(self, rest: Floats, posed: Floats, joints: Floats, transforms: Floats, wind: Floats) -> list[Mesh]:
        """On a body whose vertices are `rest` and `posed`, and whose posed joints are `joints`."""
        surfaces, meshes = {}, []
        for tube in dict.fromkeys(piece.tube for piece in self.pieces):
            points = tube.posed(self.fitted[tube], transforms)
            if tube is tubes.trunk():
                points = self._hung(points, rest, posed, joints, transforms[0, :, :3], wind)
            surfaces[tube] = tubes.surface(points)
        for piece in self.pieces:
            (points, outward), (faces, uv) = surfaces[piece.tube], piece.tube.mesh
            vertices = (points + outward * piece.offset[..., None]).reshape(-1, 3)
            meshes.append(Mesh(vertices, faces.take(piece.shown, axis=0), uv.take(piece.shown, axis=0), piece.texture))
        return meshes

    def _hung(
        self, points: Floats, rest: Floats, posed: Floats, joints: Floats, pelvis: Floats, wind: Floats
    ) -> Floats:
        hem = self._lowest((Material.TOP, Material.SKIRT, Extra.OUTER, Extra.TAILS))
        plain = skirt.plain_skirt(float(np.clip(hem + 0.08, 0.3, 1)))
        cloth = plain.vertices(posed, pelvis)
        if hem > skirt.level_at(np.array(CROTCH)) and self.stiffness < 1:
            cloth += (1 - self.stiffness) * (drape(plain, rest, posed, joints, pelvis, wind) - cloth)
        return tubes.hung(points, cloth, plain.hem)
