"""Passing a generated picture through a skin conversion that the user trained. Only this needs torch."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..base.errors import ManikinError
from ..body.anatomy import Garment, Material
from ..formats.photo import encode_jpeg
from .record import Record, as_bytes

if TYPE_CHECKING:
    from ..networks.skin import SkinConverter, SkinPicture

_QUALITY = 95  # the picture already has a camera's losses


def weights_of(named: str) -> Path:
    """A run's folder stands for its weights."""
    path = Path(named).expanduser()
    return path / "skin.safetensors" if path.is_dir() else path


@lru_cache(maxsize=1)
def load_converter(weights: Path) -> "SkinConverter":
    from ..networks.skin import SkinConverter

    if not weights.is_file():
        raise ManikinError(f"{weights}: there is no such file. Make one with `manikin train skin`.")
    return SkinConverter(weights)


def skin_of(record: Record) -> "SkinPicture":
    from ..networks.skin import SkinPicture

    bare = record.material == Material.SKIN
    if record.garment is not None:
        bare &= record.garment == Garment.SKIN
    return SkinPicture.of(record.picture, bare, record.part, record.chart_uv / np.float32(255))


def with_converted_skin(record: Record, weights: Path) -> Record:
    """The subject's. No label changes."""
    return replace(record, jpeg=as_bytes(encode_jpeg(load_converter(weights)(skin_of(record)), _QUALITY)))
