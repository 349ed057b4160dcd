"""Animation files as clips for an avatar to play."""

from os import PathLike
from pathlib import Path

from ..avatar.document import Avatar
from ..body.clip import Clip
from ..body.retarget import retarget
from .bvh import read_bvh


def read_clip(path: Path) -> Clip:
    return retarget(read_bvh(path), path)


def load_clip(avatar: Avatar, path: str | PathLike[str]) -> Avatar:
    return avatar.edited(clip=read_clip(Path(path)))
