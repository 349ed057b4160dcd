"""Registering SMPL or SMPL-X to the avatar's bare body by non-rigid ICP (UltraPose, section 3.1).

It is registered in the rest pose, where no limb touches another. The correspondences found there then give the pose,
and carry the texture across.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from torch import Tensor

from ..avatar.document import Avatar
from ..avatar.surface import PoseName, Surface, surface_of
from ..base.arrays import Bytes, Floats, Ints, unit
from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..body import skeleton
from ..body.mesh import neighbour_mean, vertex_normals
from ..body.model import load_body
from ..formats.exports import refuse_to_replace
from ..formats.obj import companions
from ..formats.photo import write_png
from ..outfit.texels import Texels, texels
from ..outfit.transfer import to_body
from ..render.sampling import sample
from .model import BONES, SmplModel

_SAMPLING, _TEXTURE_SIZE = 768, 1024
_FACING = 0.03  # metres that opposite normals count as apart, halved
_ROUNDS, _STIFFNESSES = 6, (300, 60, 12, 3, 1)


@dataclass(frozen=True)
class _Parameters:
    betas: Tensor
    turns: Tensor  # of the joints in BONES; the hands and face stay flat
    translation: Tensor

    def pose(self, model: SmplModel) -> Tensor:
        return torch.cat([self.turns, torch.zeros(len(model.parents) - len(BONES), 3)])

    def on(self, model: SmplModel) -> tuple[Tensor, Tensor]:
        return model.posed(self.betas, self.pose(model), self.translation)


def texture_path(path: Path) -> Path:
    return companions(path)[1]


def export_smpl(
    avatar: Avatar,
    path: str | PathLike[str],
    model: str | PathLike[str],
    uv_template: str | PathLike[str] | None = None,
    pose: PoseName = "photo",
    overwrite: bool = False,
) -> float:
    """Write the parameters as .npz, and with a UV template the texture too. Returns the mean error in millimetres."""
    path = Path(path)
    if path.suffix.lower() != ".npz":
        raise ManikinError(f"{path}: the name must end in .npz.")
    if not overwrite:
        refuse_to_replace(path, *[texture_path(path)] * bool(uv_template))
    theirs = SmplModel.read(Path(model))
    layout = theirs.layout(Path(uv_template)) if uv_template else None
    bare = replace(avatar.figure, offsets=0 * avatar.figure.offsets, skirt=None, parts=())
    rest, posed = _Target(surface_of(bare, "rest")), _Target(surface_of(bare, pose))
    with torch.enable_grad():
        at_rest = _register(theirs, rest)
        clinging = _cling(at_rest.on(theirs)[0].numpy(), theirs.faces, rest)
        matched = torch.from_numpy(posed.points[rest.nearest(clinging, vertex_normals(clinging, theirs.faces))])
        found = _minimise(theirs, _carried(at_rest, theirs, posed.surface), lambda v, _: _robust(v - matched), 60)
    errors = 1000 * KDTree(posed.points).query(found.on(theirs)[0].numpy())[0]
    angles = found.pose(theirs).numpy()
    content = io.BytesIO()
    np.savez(
        content,
        model_type=theirs.kind,
        betas=found.betas.numpy(),
        global_orient=angles[0],
        body_pose=angles[1 : None if theirs.kind == "smpl" else len(BONES)].ravel(),
        transl=found.translation.numpy(),
        mean_error_mm=errors.mean(),
        error_mm=errors,
    )
    if layout:
        write_png(
            texture_path(path),
            _texture(to_body(avatar.texture, avatar.figure.parts, _TEXTURE_SIZE), clinging, *layout, rest),
        )
    write_bytes(path, content.getvalue())
    return float(errors.mean())


class _Target:
    """A surface as points at its texels, which are the same points whatever its pose."""

    def __init__(self, surface: Surface) -> None:
        layout = texels(_SAMPLING)
        own = layout.on_island & ~layout.on_skirt
        chosen = Texels(layout.face[own], layout.barycentric[own], own)
        self.surface, self.texels = surface, (np.argwhere(own)[:, ::-1] + 0.5) / _SAMPLING
        self.points, self._normals = (
            chosen.spread(values[surface.faces]) for values in (surface.vertices, surface.normals)
        )
        self._tree: KDTree | None = None

    def nearest(self, points: Floats, normals: Floats) -> Ints:
        self._tree = self._tree or KDTree(np.hstack([self.points, _FACING * self._normals]), balanced_tree=False)
        return self._tree.query(np.hstack([points, _FACING * normals]), eps=0.5)[1]


def _register(model: SmplModel, target: _Target) -> _Parameters:
    """First the joints, then rounds of nearest points, in both directions so that nothing is left uncovered."""
    ours = torch.from_numpy(target.surface.joints[[load_body().bone(name) for name in BONES]]).float()
    start = _Parameters(torch.zeros(model.betas), torch.zeros(len(BONES), 3), torch.zeros(3))
    start = replace(start, translation=ours[0] - start.on(model)[1][0])
    found = _minimise(model, start, lambda _, joints: _robust(joints[: len(BONES)] - ours), 40, restraint=0.003)
    spread = torch.from_numpy(target.surface.vertices[::5].copy())
    for _ in range(_ROUNDS):
        vertices = found.on(model)[0].numpy()
        wanted = torch.from_numpy(target.points[target.nearest(vertices, vertex_normals(vertices, model.faces))])
        covering = torch.from_numpy(KDTree(vertices).query(spread)[1])

        def apart(moved: Tensor, _: Tensor, wanted: Tensor = wanted, covering: Tensor = covering) -> Tensor:
            return _robust(moved - wanted) + 0.3 * _robust(moved[covering] - spread)

        found = _minimise(model, found, apart, 12)
    return found


def _cling(vertices: Floats, faces: Ints, target: _Target) -> Floats:
    """The non-rigid part: each vertex moves freely onto the surface, under a stiffness that falls."""
    rough = sparse.eye_array(len(vertices)) - neighbour_mean(faces, len(vertices))
    moved = vertices
    for stiffness in _STIFFNESSES:
        wanted = target.points[target.nearest(moved, vertex_normals(moved, faces))]
        system = splu((sparse.eye_array(len(vertices)) + stiffness * rough.T @ rough).tocsc())
        moved = vertices + system.solve((wanted - vertices).astype(float))
    return moved


def _carried(at_rest: _Parameters, model: SmplModel, posed: Surface) -> _Parameters:
    """Each joint turned as our bone turns from the rest pose."""
    local, parents = skeleton.matrices(at_rest.turns.numpy()), model.parents[: len(BONES)]
    world = local.copy()
    for joint, parent in enumerate(parents[1:], start=1):
        world[joint] = world[parent] @ local[joint]
    world = posed.transforms[[load_body().bone(name) for name in BONES], :, :3] @ world
    turns = skeleton.rotation_vectors(np.concatenate([world[:1], world[parents[1:]].mT @ world[1:]]))
    shift = torch.from_numpy(posed.joints[0]).float() - at_rest.on(model)[1][0]
    return _Parameters(at_rest.betas, torch.from_numpy(turns).float(), at_rest.translation + shift)


def _minimise(
    model: SmplModel, start: _Parameters, cost: Callable[[Tensor, Tensor], Tensor], steps: int, restraint: float = 1e-4
) -> _Parameters:
    changes = [torch.zeros_like(values, requires_grad=True) for values in (start.betas, start.turns, start.translation)]
    optimiser = torch.optim.LBFGS(changes, max_iter=steps, line_search_fn="strong_wolfe")

    def current() -> _Parameters:  # scaled so that a step in any moves the surface about as far
        return _Parameters(start.betas + 5 * changes[0], start.turns + changes[1], start.translation + changes[2] / 10)

    def loss() -> Tensor:
        optimiser.zero_grad()
        now = current()
        total = 100 * (cost(*now.on(model)) + restraint * (changes[1].square().sum() + now.betas.square().sum() / 10))
        total.backward()
        return total

    optimiser.step(loss)
    with torch.no_grad():
        return current()


def _robust(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(dim=1) + 0.01**2).sqrt().mean()


def _texture(texture: Bytes, vertices: Floats, faces: Ints, uv: Floats, target: _Target) -> Bytes:
    layout = Texels.of(uv, _TEXTURE_SIZE)
    points, normals = (
        layout.spread(values[faces]).reshape(-1, 3) for values in (vertices, vertex_normals(vertices, faces))
    )
    places = target.texels[target.nearest(points, unit(normals))]
    return sample(texture, places.reshape(_TEXTURE_SIZE, _TEXTURE_SIZE, 2) * len(texture))
