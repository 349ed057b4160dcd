"""The hair, hats and glasses that avatars wear, in random styles."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, to_bytes
from ..body import anatomy
from ..body.anatomy import Material
from ..outfit.dressing import drape
from ..outfit.head.fabrics import stranded, strands
from ..outfit.head.hair import combing_of
from ..outfit.head.hat import is_woolly
from ..outfit.head.kinds import HAIR_STYLES
from ..outfit.head.opacity import LENSES
from ..outfit.head.wearing import headwear_of
from ..outfit.panels import panels_of
from ..outfit.parts import KINDS, Part
from .assets import Assets
from .avatar_parts import vertex_labels
from .fabrics import cloth_colour, fabric_tile, knitted
from .materials import Extra
from .rng import Rng
from .stage import Mesh

_ATLAS = 1024
_MATERIALS = {"hair": Material.HAIR, "hat": Extra.HAT, "glasses": Extra.GLASSES}
# How common each style is, among feminine people and among the others.
_STYLES = {
    **{"cropped": (0.2, 3), "short": (0.9, 9), "bob": (2, 0.6), "long": (3, 0.3), "wavy": (2.5, 0.2)},
    **{"curly": (0.9, 0.5), "afro": (0.5, 0.6), "ponytail": (2.6, 0.15), "bun": (2.4, 0.15)},
}
_UNEVEN = 0.07  # of a parameter's range, by which a person's hair departs from its style


@dataclass(frozen=True, eq=False)
class HeadParts:
    parts: tuple[Part, ...]
    texture: Bytes  # RGB and material, as an avatar's atlas lays them out

    @classmethod
    def drawn(cls, rng: Rng, assets: Assets, names: list[str], feminine: bool, hair: Floats) -> "HeadParts":
        cuts = {"hair": _hair(rng, feminine), "hat": _hat(rng), "glasses": _glasses(rng)}
        parts = tuple(Part.usual(name, **_within_limits(name, cuts[name])) for name in cuts if name in names)
        return cls.of(rng, assets, parts, hair)

    @classmethod
    def of(cls, rng: Rng, assets: Assets, parts: tuple[Part, ...], hair: Floats) -> "HeadParts":
        """`hair` is its colour, from 0 to 1."""
        texture, opacity = np.zeros((_ATLAS, _ATLAS, 4), np.uint8), headwear_of(parts).opacity
        for part in parts:
            for number, panel in enumerate(panels_of(part.name)):
                own = texture[panel.window(_ATLAS)]
                own[..., :3] = _colours(rng, assets, part, number, (own.shape[1], len(own)), hair)
                own[..., 3] = _MATERIALS[part.name]
        if opacity is not None:
            texture[..., 3] *= cv2.resize(opacity, (_ATLAS, _ATLAS)) > 127
        return cls(parts, texture)

    def labels(self) -> list[tuple[Ints, Floats]]:
        return [
            (part[nearest], uv[nearest])
            for name, piece in headwear_of(self.parts).pieces.items()
            for (part, uv), nearest in [(vertex_labels(name, anatomy.HEAD), piece.nearest[piece.faces[:, 0]])]
        ]

    def meshes(self, shape: Floats, rest: Floats, posed: Floats, transforms: Floats) -> list[Mesh]:
        headwear, draped = headwear_of(self.parts), drape(self.parts, shape, rest, posed, transforms)
        for cover in (each for each in headwear.covers if each.inner in draped):
            cover.tuck(draped[cover.inner].vertices, draped[cover.outer].vertices, draped[cover.outer].outward)
        return [
            Mesh(piece.on(draped[name].vertices, draped[name].outward), piece.faces, piece.uv, self.texture)
            for name, piece in headwear.pieces.items()
        ]


def _within_limits(name: str, cut: dict[str, float]) -> dict[str, float]:
    return {key: round(float(np.clip(value, *KINDS[name].parameters[key][1:3])), 1) for key, value in cut.items()}


def _hair(rng: Rng, feminine: bool) -> dict[str, float]:
    style = rng.weighted({name: odds[not feminine] for name, odds in _STYLES.items()})
    cut, limits = dict(HAIR_STYLES[style]), KINDS["hair"].parameters
    for name in ("back", "side", "front") if cut["side"] > 15 else ():
        cut[name] += rng.normal(0, 2 * _UNEVEN * (limits[name].most - limits[name].least))
    for name in ("volume", "ponytail", "bun"):
        cut[name] *= rng.lognormal(0, 0.3)
    fringe = rng.happens(0.18) and style not in ("cropped", "afro")
    return cut | {"hairline": rng.uniform(0, 2) if fringe else rng.normal(5.8, 1), "knot": rng.uniform(2, 18)}


def _hat(rng: Rng) -> dict[str, float]:
    styles = {
        "beanie": {"peak": 0, "crown": rng.uniform(0.3, 6), "nape": rng.uniform(11, 16)},
        "cap": {"peak": rng.uniform(5, 9), "droop": rng.uniform(-2.5, 3), "crown": rng.uniform(0.2, 2.5)},
        "brim": {"peak": 0, "brim": rng.log_uniform(2.5, 11), "droop": rng.normal(0, 2), "crown": rng.uniform(0.5, 4)},
    }
    return {"band": rng.uniform(0.8, 6.5)} | styles[rng.weighted({"beanie": 3, "cap": 2, "brim": 2.5})]


def _glasses(rng: Rng) -> dict[str, float]:
    tinted = rng.happens(0.6)
    size = rng.normal((5.3, 3.7), 0.5) + tinted * np.array([0.6, 1])
    shape = {"corners": rng.uniform(0.6, 3), "rim": rng.uniform(0.15, 0.8), "lowered": rng.normal(0.4, 0.3)}
    return {"lens_width": size[0], "lens_height": size[1], "tinted": float(tinted)} | shape


def _colours(rng: Rng, assets: Assets, part: Part, number: int, size: tuple[int, int], hair: Floats) -> Bytes:
    """Of one of a part's panels."""
    if part.name == "hair":
        streaks = 1 + rng.uniform(0.03, 0.2) * rng.noise((14, 14), size)[..., None]
        return stranded(255 * hair * streaks, strands(combing_of(part.cut), number, _ATLAS) * rng.uniform(0.8, 1.8))
    if part.name == "hat" and is_woolly(part.cut) and rng.happens(0.7):
        return knitted(rng, assets, size)
    if part.name == "hat":
        tile = fabric_tile(rng, assets, 3) * (1 + rng.uniform(0, 0.12) * rng.noise((60, 60), (128, 128))[..., None])
        return cv2.resize(to_bytes(tile / 255), size)
    return to_bytes(rng.uniform(0.02, 0.2) * rng.uniform(0.6, 1.2, 3) if number == LENSES else cloth_colour(rng) ** 2)
