"""The maps of an exported avatar. One atlas serves all its parts."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.surface import Surface
from ..base.arrays import Bytes, to_bytes
from ..body.model import EYE_VERTICES, load_body
from ..outfit.head.opacity import LENSES
from ..outfit.panels import panels_of
from ..render.raster import Raster
from ..render.sampling import pad

CUTOFF = 0.5  # the alpha below which hair is cut out
SPECULAR = 0.3  # of the usual reflection, which the photo's colours already hold; all of it turns dark cloth grey
_ROUGHNESS = {"skin": 0.6, "eyes": 0.2, "cloth": 0.9, "shoes": 0.55, "hair": 0.62, "glasses": 0.15}
_ROUGHNESS_SIZE = 256  # texels
_COVERED = 0.003  # metres; where the body's own surface stands off by more, it is hair or cloth


@dataclass(frozen=True, eq=False)
class Maps:
    colour: Bytes  # RGB, or RGBA if there is hair or a lens to see through
    roughness: Bytes  # grey
    normal: Bytes | None  # in tangent space: +X along u, +Y up the picture

    @classmethod
    def of(cls, avatar: Avatar, surface: Surface) -> "Maps":
        colour, opacity = avatar.texture, surface.assembly.opacity
        if opacity is not None:
            colour = cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA)
            colour[..., 3] = cv2.resize(opacity, colour.shape[:2], interpolation=cv2.INTER_AREA)
        return cls(colour, _roughness(avatar, surface), avatar.normal_map)

    @property
    def pictures(self) -> dict[str, Bytes]:
        """By the name that each has in a file."""
        return {"texture": self.colour, "roughness": self.roughness} | (
            {} if self.normal is None else {"normal": self.normal}
        )

    def is_blended(self, part: str) -> bool:
        """Whether a format that can blend should do so, and not cut out. Clear lenses then keep their sheen."""
        return part == "glasses" and self.cuts_out(part) and self.colour[..., 3][_lenses(len(self.colour))].min() < 128

    def cuts_out(self, part: str) -> bool:
        return part in ("hair", "glasses") and self.colour.shape[2] == 4


def _lenses(size: int) -> tuple[slice, slice]:
    return panels_of("glasses")[LENSES].window(size)


def _roughness(avatar: Avatar, surface: Surface) -> Bytes:
    count, parts = load_body().vertex_count, surface.parts
    on_body = np.where(
        np.linalg.norm(avatar.figure.offsets, axis=1) > _COVERED, _ROUGHNESS["cloth"], _ROUGHNESS["skin"]
    )
    on_body[count - EYE_VERTICES : count] = _ROUGHNESS["eyes"]
    of_faces = np.zeros(len(surface.faces))
    for name, part in parts.items():
        of_faces[part] = _ROUGHNESS.get(name, _ROUGHNESS["cloth"])
    of_faces[parts["body"]] = on_body.take(surface.faces[parts["body"], 0], mode="clip")
    # The features are wet or glossy.
    of_faces[len(surface.assembly.body_faces) : parts["body"].stop] = _ROUGHNESS["eyes"]
    face = Raster.of_layout(surface.uv, _ROUGHNESS_SIZE).face
    return pad(to_bytes(of_faces).take(face), face >= 0)
