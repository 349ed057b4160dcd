"""Manikin's Python API. Each name loads on first use, so importing this costs nothing and brings in no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .avatar.document import Avatar
    from .avatar.locator import Locator
    from .avatar.pictures import render_avatar
    from .avatar.surface import surface_of
    from .body.measurements import measure
    from .errors import BackboneUnavailableError, ManikinError, NobodyFoundError, UnreadableFileError
    from .formats.gltf import export_glb
    from .formats.photo import read_photo
    from .formats.project import load_project, save_project
    from .formats.results import write_results
    from .jobs.config import TrainingConfig
    from .jobs.training import resume, train
    from .pipeline import Networks, make_avatar, move_keypoints
    from .synth.dataset import generate

_HOMES = {
    "avatar.document": ("Avatar",),
    "avatar.locator": ("Locator",),
    "avatar.pictures": ("render_avatar",),
    "avatar.surface": ("surface_of",),
    "body.measurements": ("measure",),
    "errors": ("BackboneUnavailableError", "ManikinError", "NobodyFoundError", "UnreadableFileError"),
    "formats.gltf": ("export_glb",),
    "formats.photo": ("read_photo",),
    "formats.project": ("load_project", "save_project"),
    "formats.results": ("write_results",),
    "jobs.config": ("TrainingConfig",),
    "jobs.training": ("resume", "train"),
    "pipeline": ("Networks", "make_avatar", "move_keypoints"),
    "synth.dataset": ("generate",),
}
__all__ = [
    "Avatar",
    "BackboneUnavailableError",
    "Locator",
    "ManikinError",
    "Networks",
    "NobodyFoundError",
    "TrainingConfig",
    "UnreadableFileError",
    "export_glb",
    "generate",
    "load_project",
    "make_avatar",
    "measure",
    "move_keypoints",
    "read_photo",
    "render_avatar",
    "resume",
    "save_project",
    "surface_of",
    "train",
    "write_results",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
