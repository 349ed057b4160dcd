"""Animation files as clips for an avatar to play."""

from os import PathLike
from pathlib import Path

from ..avatar.document import Avatar
from ..base.errors import UnreadableFileError
from ..body.builtin_clips import BUILTIN_CLIPS, builtin_clip
from ..body.clip import Clip
from ..body.humanoid import NotHumanoidError
from ..body.retarget import retarget
from .bvh import read_bvh
from .fbx_motion import read_fbx_motion
from .gltf_motion import read_gltf_motion
from .takes import Takes

_READERS = {".glb": read_gltf_motion, ".gltf": read_gltf_motion, ".fbx": read_fbx_motion}
CLIP_SUFFIXES = (".bvh", *_READERS)


def read_clip(path: Path, take: str | None = None) -> Clip:
    """Of a file with several animations, the one named `take`, or else the longest."""
    return read_take(path, take)[0]


def animations_in(path: str | PathLike[str]) -> tuple[str, ...]:
    """The names that FILE#NAME takes. A BVH file has one animation, and no name for it."""
    reader = _READERS.get(Path(path).suffix.lower())
    return reader(Path(path), None)[1].names if reader else ()


def read_take(path: Path, take: str | None) -> tuple[Clip, Takes]:
    """As `read_clip`, with what else the file holds."""
    reader = _READERS.get(path.suffix.lower())
    motion, takes = reader(path, take) if reader else (read_bvh(path), Takes())
    try:
        return retarget(motion, clip_name(path, takes.chosen) if len(takes.names) > 1 else path.stem), takes
    except NotHumanoidError as error:
        raise UnreadableFileError(f"{path}: not a human skeleton that Manikin understands ({error}).") from error


def clip_name(path: Path, take: str) -> str:
    """Of one of a file's several animations."""
    return f"{path.stem} {take}"


def load_clip(avatar: Avatar, path: str | PathLike[str]) -> Avatar:
    """Give the avatar one of BUILTIN_CLIPS by name, or the clip in a file. FILE#NAME picks one of several."""
    name, file = str(path), Path(path)
    if name in BUILTIN_CLIPS:
        return avatar.edited(clip=builtin_clip(name))
    before, _, take = name.rpartition("#")
    if not file.exists() and Path(before).suffix.lower() in _READERS:
        return avatar.edited(clip=read_clip(Path(before), take))
    if not file.exists() and not file.suffix:
        raise UnreadableFileError(f"{name}: there is no such file. The built-in clips are {', '.join(BUILTIN_CLIPS)}.")
    return avatar.edited(clip=read_clip(file))
