"""What the user changed. Each edit is a layer over the networks' estimate, so it outlives a new estimate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats
from ..body import skeleton
from ..body.clip import Clip
from ..body.head import FACE_SLIDERS
from ..body.measurements import SLIDERS
from ..body.model import load_body
from ..body.presets import preset_for
from ..outfit.parts import Part
from ..outfit.skirt import LEVELS, SEGMENTS
from .figure import Figure, Sculpt
from .restyling import Cuts, Fabrics, recut

TILE = 64  # texels a side


@dataclass(frozen=True, eq=False)
class Paint:
    """Colours laid over a texture. A stroke replaces only the tiles that it touches, and shares the rest."""

    size: int  # texels a side
    tiles: Mapping[tuple[int, int], Bytes]  # RGBA, by row and column

    @classmethod
    def of(cls, layer: Bytes) -> "Paint":
        places = np.ndindex(len(layer) // TILE, len(layer) // TILE)
        return cls(len(layer), {(r, c): tile.copy() for r, c in places if (tile := layer[window(r, c)])[..., 3].any()})

    def layer(self) -> Bytes:
        layer = np.zeros((self.size, self.size, 4), np.uint8)
        for place, tile in self.tiles.items():
            layer[window(*place)] = tile
        return layer

    def without(self, windows: Iterable[tuple[slice, slice]]) -> "Paint | None":
        kept = np.ones((self.size, self.size, 1), bool)
        for each in windows:
            kept[each] = False
        tiles = {at: tile if kept[window(*at)].all() else tile * kept[window(*at)] for at, tile in self.tiles.items()}
        tiles = {at: tile for at, tile in tiles.items() if tile[..., 3].any()}
        return Paint(self.size, tiles) if tiles else None

    def over(self, texture: Bytes) -> Bytes:
        result: Bytes = cv2.resize(texture, (self.size, self.size), interpolation=cv2.INTER_CUBIC)
        for place, tile in self.tiles.items():
            under, share = result[window(*place)], tile[..., 3] * np.float32(1 / 255)
            under[:] = cv2.blendLinear(cv2.cvtColor(tile, cv2.COLOR_RGBA2RGB), under, share, 1 - share)
        return result


def window(row: int, column: int) -> tuple[slice, slice]:
    return slice(row * TILE, (row + 1) * TILE), slice(column * TILE, (column + 1) * TILE)


@dataclass(frozen=True, eq=False)
class Brushwork:
    offsets: Floats  # (V, 3) added to the figure's
    ease: Floats  # (LEVELS, SEGMENTS) added to its skirt's
    relief: Mapping[str, Floats] = field(default_factory=dict)  # (N,) added to each part's
    steps: Mapping[str, Floats] = field(default_factory=dict)  # (N, 3) each part's

    def on_part(self, part: Part) -> Part:
        if part.name in self.steps:
            part = replace(part, steps=self.steps[part.name])
        if part.name not in self.relief:
            return part
        return replace(part, relief=self.relief[part.name] + (0 if part.relief is None else part.relief))

    @classmethod
    def none(cls) -> "Brushwork":
        return cls(np.zeros((load_body().vertex_count, 3), np.float32), np.zeros((LEVELS, SEGMENTS)))


@dataclass(frozen=True, eq=False)
class Edits:
    shape: Mapping[str, float] = field(default_factory=dict)  # build and expressions, in place of the estimate's
    amounts: Floats = field(default_factory=lambda: np.zeros(len(SLIDERS)))
    scale: float = 1.0
    sculpts: tuple[Sculpt, ...] = ()
    preset: str = "photo"  # the pose that `turns` start from
    turns: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)  # by bone: degrees about X, Y, Z
    clip: Clip | None = None
    brushwork: Brushwork | None = None
    paint: Paint | None = None
    even_light: float | None = None  # in place of the estimate's own
    cuts: Cuts = field(default_factory=dict)
    fabrics: Fabrics | None = None
    face: Mapping[str, float] = field(default_factory=dict)  # by FACE_SLIDERS
    photo_expression: float = 1.0  # how much of it the photo's pose keeps

    @property
    def moves_surface(self) -> bool:
        reshaped = self.shape or self.amounts.any() or self.scale != 1 or self.sculpts or self.brushwork
        return bool(
            reshaped or self.preset != "photo" or self.turns or self.cuts or self.face or self.photo_expression != 1
        )

    @property
    def borrowed(self) -> tuple[str, ...]:
        """The parts whose fabric is not the photo's."""
        return tuple(self.fabrics.borrowed) if self.fabrics else ()

    def __bool__(self) -> bool:
        return bool(self.moves_surface or self.clip or self.paint or self.fabrics or self.even_light is not None)

    def on(self, figure: Figure) -> Figure:
        body, shape = load_body(), figure.shape.copy()
        for name, value in self.shape.items():
            shape[body.modifier(name)] = value
        pose = (figure.pose if self.preset == "photo" else preset_for(self.preset, shape)).copy()
        for name, degrees in self.turns.items():
            pose[body.bone(name)] = skeleton.rotation_vectors(
                skeleton.turn(*degrees) @ skeleton.matrices(pose[body.bone(name)])
            )
        if self.cuts:
            figure = replace(figure, parts=recut(figure.parts, self.cuts, self.borrowed))
        if work := self.brushwork:
            figure = replace(figure, parts=tuple(map(work.on_part, figure.parts)))
            skirt = figure.skirt and replace(figure.skirt, ease=figure.skirt.ease + work.ease)
            figure = replace(figure, offsets=figure.offsets + work.offsets, skirt=skirt)
        face = np.array([self.face.get(name, 0.0) for name in FACE_SLIDERS])
        figure = replace(
            figure, face=face, expression=figure.expression * self.photo_expression * (self.preset == "photo")
        )
        return replace(figure, shape=shape, pose=pose, amounts=self.amounts, scale=self.scale, sculpts=self.sculpts)


@dataclass(frozen=True, eq=False)
class SurfaceEdits:
    """Equal for edits that give the same figure, so that a stroke of paint does not dress the body again."""

    edits: Edits

    def __eq__(self, other: object) -> bool:
        names = (each.name for each in fields(Edits) if each.name not in ("paint", "even_light", "clip"))
        return isinstance(other, SurfaceEdits) and all(
            ours is theirs or (not isinstance(ours, np.ndarray) and ours == theirs)
            for ours, theirs in ((getattr(self.edits, name), getattr(other.edits, name)) for name in names)
        )

    def __hash__(self) -> int:
        return id(self.edits.amounts)
