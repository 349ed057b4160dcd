"""Animation files as clips for an avatar to play."""

from os import PathLike
from pathlib import Path

from ..avatar.document import Avatar
from ..body.builtin_clips import BUILTIN_CLIPS, builtin_clip
from ..body.clip import Clip
from ..body.retarget import retarget
from .bvh import read_bvh


def read_clip(path: Path) -> Clip:
    return retarget(read_bvh(path), path)


def load_clip(avatar: Avatar, path: str | PathLike[str]) -> Avatar:
    """Give the avatar the clip in a file, or one of BUILTIN_CLIPS by name."""
    name = str(path)
    return avatar.edited(clip=builtin_clip(name) if name in BUILTIN_CLIPS else read_clip(Path(path)))
