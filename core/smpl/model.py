"""The user's own SMPL or SMPL-X file and UV template, read as plain arrays and posed by `smplx`."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..base.arrays import Floats, Ints
from ..base.errors import UnreadableFileError, extra_needed
from ..formats.obj import read_obj
from ..formats.pickles import read_pickle

# Our bone at each of the joints that the two models share.
BONES = (
    *("root", "upperleg01.L", "upperleg01.R", "spine04", "lowerleg01.L", "lowerleg01.R", "spine02", "foot.L", "foot.R"),
    *("spine01", "toe3-1.L", "toe3-1.R", "neck01", "clavicle.L", "clavicle.R", "head", "upperarm01.L", "upperarm01.R"),
    *("lowerarm01.L", "lowerarm01.R", "wrist.L", "wrist.R"),
)
BETAS = 10
_KINDS = {24: "smpl", 55: "smplx"}
_ARRAYS = ("v_template", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table", "f")


@dataclass(frozen=True, eq=False)
class SmplModel:
    kind: str
    faces: Ints
    tensors: tuple[Tensor, ...]  # in the order that `smplx.lbs.lbs` takes them

    @classmethod
    def read(cls, path: Path) -> "SmplModel":
        """`smplx` would run a pickle's code to load it, so only its skinning is used."""
        try:
            stored = read_pickle(path) if path.suffix.lower() == ".pkl" else np.load(path, allow_pickle=False)
            template, shapes, correctives, regressor, weights, tree, faces = (
                np.asarray(stored[name]) for name in _ARRAYS
            )
            count, joints = weights.shape
            parents = np.array([-1, *tree[0, 1:]], np.int64)
            arrays = (
                *(template.reshape(count, 3), shapes[..., :BETAS].reshape(count, 3, -1)),
                *(correctives.reshape(3 * count, 9 * joints - 9).T, regressor.reshape(joints, count)),
            )
            if faces.max() >= count or (parents >= np.arange(joints)).any():
                raise ValueError("its faces or its skeleton do not fit its vertices")
            floats = [torch.from_numpy(np.asarray_chkfinite(each, np.float32)) for each in (*arrays, weights)]
            return cls(
                _KINDS[joints],
                faces.reshape(-1, 3).astype(np.int32),
                (*floats[:4], torch.from_numpy(parents), floats[4]),
            )
        except (LookupError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise UnreadableFileError(f"{path}: not a SMPL or SMPL-X model as .pkl or .npz ({error}).") from error

    @property
    def parents(self) -> Ints:
        return self.tensors[4].numpy()

    @property
    def betas(self) -> int:
        return self.tensors[1].shape[2]

    def posed(self, betas: Tensor, pose: Tensor, translation: Tensor) -> tuple[Tensor, Tensor]:
        """Vertices and joints, for a rotation vector at each joint."""
        with extra_needed("smpl", "SMPL"):
            from smplx.lbs import lbs

        vertices, joints = lbs(betas[None], pose.reshape(1, -1), *self.tensors)
        return vertices[0] + translation, joints[0] + translation

    def layout(self, template: Path) -> tuple[Ints, Floats]:
        """The faces and their UVs (F, 3, 2), from an OBJ of this model."""
        mesh, count = read_obj(template), len(self.tensors[0])
        if mesh.uv is None or len(mesh.vertices) != count:
            raise UnreadableFileError(f"{template}: a UV template for this model has its {count:,} vertices, and UVs.")
        return mesh.faces, mesh.uv
