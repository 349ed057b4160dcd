"""A person in one picture, with the texel that each pixel shows: all that rendering a texture into it takes."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import surface_of
from ..base.arrays import Bytes, Floats
from ..networks.texformer_inputs import (
    INPUT_CELLS,
    INPUT_GRID,
    SEGMENT_OF_PART,
    TEXTURE_SIZE,
    cut_out_person,
    one_hot_garments,
)
from ..outfit.texels import texels
from ..outfit.transfer import outermost, query_texels
from ..render.crop import Crop
from ..render.raster import Raster
from ..render.sampling import sample
from .task import Batch, stacked

_SKIRT_PART = 7  # it counts with the upper legs


@dataclass(frozen=True, eq=False)
class View:
    """Maps of (128, 64)."""

    channels: Floats  # Texformer's input
    outfit: Floats  # and its other one, over the texture
    picture: Floats  # RGB from -1 to 1
    texel: Floats  # u and v from -1 to 1
    drawn: Bytes  # which of the seven parts the mesh covers each pixel with
    seen: Bytes  # and which the picture shows there
    material: Bytes

    @classmethod
    def of(cls, figure: Figure, observation: Observation, whole_picture: bool) -> "View":
        """From the pipeline's own fit: no 3D label is needed."""
        dense, surface = observation.dense_pose, surface_of(figure)
        box = np.array([0, 0, *observation.camera.size], float) if whole_picture else observation.box
        crop = Crop.around(box, (INPUT_GRID,), 1 if whole_picture else 1.04)
        camera = crop.camera(observation.camera, INPUT_CELLS)
        raster = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces)
        texel = sample(query_texels(), raster.interpolate(surface.uv) * len(query_texels()), cv2.INTER_NEAREST)
        part = sample(texels(256).part.astype(np.uint8), texel * 256, cv2.INTER_NEAREST)
        part = np.where(part, part, _SKIRT_PART) * (raster.face >= 0)
        within = Crop(dense.crop.to_tokens(crop.corner), crop.token / dense.crop.token, crop.grid)
        cells = len(dense.part) / dense.crop.grid[0]
        labels = Crop(within.corner * cells, within.token * cells, crop.grid).cut_labels(
            np.dstack([dense.body_part * (dense.visibility > 0.5), dense.visible_material]), INPUT_CELLS
        )
        return cls(
            cut_out_person(observation.photo, dense).channels,
            one_hot_garments(outermost(figure.parts, TEXTURE_SIZE)),
            crop.cut(observation.photo, INPUT_CELLS, flags=cv2.INTER_LINEAR) * np.float32(2 / 255) - 1,
            texel * 2 - 1,
            *(SEGMENT_OF_PART[part], SEGMENT_OF_PART[labels[..., 0]], labels[..., 1]),
        )


class Views(NamedTuple):
    """A batch of views, with pictures as (batch, 3, h, w)."""

    channels: Tensor
    outfit: Tensor
    picture: Tensor
    texel: Tensor
    drawn: Tensor
    seen: Tensor
    material: Tensor

    @classmethod
    def of(cls, views: list[View], device: torch.device) -> "Views":
        arrays = stacked(map(vars, views))
        return cls.of_batch({name: torch.from_numpy(values).to(device) for name, values in arrays.items()})

    @classmethod
    def of_batch(cls, batch: Batch) -> "Views":
        return cls(**batch | {"picture": batch["picture"].permute(0, 3, 1, 2)})

    @property
    def silhouette(self) -> Tensor:
        return (self.drawn > 0)[:, None]

    def render(self, maps: Tensor) -> Tensor:
        """The differentiable renderer. The mesh is fixed, so drawing is reading the texture at each pixel's texel."""
        return functional.grid_sample(maps.float(), self.texel, padding_mode="border", align_corners=False)

    def over_picture(self, texture: Tensor) -> Tensor:
        return torch.where(self.silhouette, self.render(texture), self.picture)
