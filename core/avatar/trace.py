"""What Texformer computed on the way to a texture: the layers of the paper's Figure 3, and its attention (Figure 10).

Whole attention matrices would take gigabytes, so the queries and keys are kept and one row or column is computed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from ..base.arrays import Array, Floats
from ..base.errors import ManikinError
from ..outfit.texels import BODY_SCALE, Atlas
from ..outfit.transfer import query_texels, to_dressed
from ..render.crop import Crop

SOFTMAX_LEVEL = 2  # levels 0 and 1 are the low-rank ones, at full and half scale


@dataclass(frozen=True, eq=False)
class AttentionLevel:
    """The weight that a texel gives a cell of the picture is query · key, through a softmax if `softmax`."""

    queries: Floats  # (heads, size, size, d) over the texture
    keys: Floats  # (heads, rows, columns, d) over the picture
    softmax: bool

    @property
    def size(self) -> int:
        return self.queries.shape[1]

    def cell(self, texel: tuple[float, float]) -> tuple[int, int]:
        """The row and column of this level's grid in which a texel's u, v falls."""
        column, row = np.clip(np.multiply(texel, self.size), 0, self.size - 1).astype(int).tolist()
        return row, column

    def row(self, texel: tuple[float, float]) -> Floats:
        """(heads, rows, columns): where a texel looks."""
        row, column = self.cell(texel)
        products = np.einsum("hyxd,hd->hyx", self.keys, self.queries[:, row, column])
        return np.exp(products - self._normalisers[:, row, column, None, None]) if self.softmax else products

    def column(self, place: Floats) -> Floats:
        """(heads, size, size): how much each texel draws on the cell at `place`, x and y from 0 to 1."""
        if not ((place >= 0) & (place < 1)).all():
            return np.zeros(self.queries.shape[:3], np.float32)
        column, row = (place * self.keys.shape[2:0:-1]).astype(int)
        products = np.einsum("hyxd,hd->hyx", self.queries, self.keys[:, row, column])
        return np.exp(products - self._normalisers) if self.softmax else products

    @cached_property
    def _normalisers(self) -> Floats:
        queries, keys = (values.reshape(len(values), -1, values.shape[3]) for values in (self.queries, self.keys))
        return logsumexp(queries @ keys.mT, axis=2).reshape(self.queries.shape[:3])


@dataclass(frozen=True, eq=False)
class TextureTrace:
    """Maps over the 128 x 128 texture. Colours run from 0 to 1."""

    crop: Crop  # the part of the photo that Texformer saw
    rgb: Floats  # (128, 128, 3) the predicted colours
    flow: Floats  # (128, 128, 2) x and y, from 0 to 1 across the crop
    sampled: Floats  # (128, 128, 3) the picture at the flow
    mask: Floats  # (128, 128) the share of `sampled` in the fused texture
    levels: tuple[AttentionLevel, ...]
    atlas: Atlas = Atlas.BODY  # of the avatar, in which the methods take and give texels

    def query(self, texel: tuple[float, float]) -> tuple[float, float]:
        """The texel of Texformer's texture that lies under one of the avatar's."""
        if self.atlas is Atlas.BODY:
            return texel
        if max(texel) < BODY_SCALE:
            return texel[0] / BODY_SCALE, texel[1] / BODY_SCALE
        places = query_texels()
        column, row = np.clip(np.multiply(texel, len(places)), 0, len(places) - 1).astype(int)
        return float(places[row, column, 0]), float(places[row, column, 1])

    def in_atlas(self, values: Array) -> Array:
        """A map over Texformer's texture, over the avatar's."""
        return values if self.atlas is Atlas.BODY else to_dressed(values)

    @property
    def fused(self) -> Floats:
        """Equation 4."""
        return self.rgb + self.mask[..., None] * (self.sampled - self.rgb)

    def attention(self, texel: tuple[float, float], level: int = SOFTMAX_LEVEL, head: int | None = None) -> Floats:
        """Where the texel at u, v looks, as a map over `crop`: one head's weights, or the mean of all."""
        if not all(0 <= value <= 1 for value in texel):
            raise ManikinError(f"A texel's u and v run from 0 to 1, so {texel} is outside the texture.")
        return _of_head(self._level(level).row(self.query(texel)), head)

    def over_photo(self, attention: Floats, size: tuple[int, int]) -> Floats:
        """A map from `attention` at the size (width, height) of the photo; zero outside `crop`."""
        return self.crop.paste(attention.astype(np.float32), size)

    def readers(self, pixel: Floats, level: int = SOFTMAX_LEVEL, head: int | None = None) -> Floats:
        """How much each texel draws on a pixel of the photo, as a map over the texture."""
        place = self.crop.to_tokens(pixel) / self.crop.grid[::-1]
        return self.in_atlas(_of_head(self._level(level).column(place), head))

    def flow_source(self, texel: tuple[float, float]) -> Floats:
        """The pixel of the photo to which the texel's flow points."""
        return self.crop.to_photo(self.flow[self.levels[0].cell(self.query(texel))] * self.crop.grid[::-1])

    def _level(self, level: int) -> AttentionLevel:
        if not 0 <= level < len(self.levels):
            raise ManikinError(f"There is no level {level}: the levels are 0 to {len(self.levels) - 1}.")
        return self.levels[level]


def _of_head(weights: Floats, head: int | None) -> Floats:
    if head is not None and not 0 <= head < len(weights):
        raise ManikinError(f"There is no head {head}: the heads are 0 to {len(weights) - 1}.")
    return weights.mean(axis=0) if head is None else weights[head]
