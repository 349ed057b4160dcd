"""Handing an avatar to PyTorch3D.

`from_arrays` needs nothing of Manikin and runs on Python 3.9, so this file can be loaded by its path in an environment
of PyTorch3D's own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ..avatar.document import Avatar


def to_pytorch3d(avatar: Avatar) -> tuple[Any, Any]:
    """The posed avatar as textured `Meshes`, and the photo's camera as `PerspectiveCameras`."""
    from ..base.errors import ManikinError

    try:
        return from_arrays(to_arrays(avatar))
    except ImportError as error:
        raise ManikinError("PyTorch3D is not installed here. It has no wheel: see its own instructions.") from error


def to_arrays(avatar: Avatar) -> dict[str, Any]:
    """In PyTorch3D's conventions: the camera has +X to the left and looks along +Z, and V runs up."""
    from ..avatar.surface import surface_of

    surface, camera = surface_of(avatar.figure), avatar.observations[0].camera
    (_, uv, uv_faces), flip = surface.split_at_seams, np.array([-1, 1, -1])
    return {
        **{"verts": surface.vertices, "faces": surface.faces, "maps": avatar.texture / 255},
        **{"verts_uvs": uv * (1, -1) + (0, 1), "faces_uvs": uv_faces},
        **{"R": camera.rotation.T * flip, "T": camera.translation * flip, "focal_length": np.full(2, camera.focal)},
        **{"principal_point": camera.centre, "image_size": np.array(camera.size[::-1])},
    }


def from_arrays(arrays: Any) -> tuple[Any, Any]:
    import torch
    from pytorch3d.renderer import PerspectiveCameras, TexturesUV
    from pytorch3d.structures import Meshes

    def batch(*names: str) -> dict[str, Any]:
        return {n: torch.from_numpy(arrays[n].astype("i8" if "faces" in n else "f4"))[None] for n in names}

    textures = TexturesUV(**batch("maps", "faces_uvs", "verts_uvs"), align_corners=False)
    camera = PerspectiveCameras(**batch("R", "T", "focal_length", "principal_point", "image_size"), in_ndc=False)
    return Meshes(**batch("verts", "faces"), textures=textures), camera
