"""On a stand-in model in SMPL's file format, made from our own body: SMPL itself is licensed."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from atlas import POINTS, mapped, owned_by
from PIL import Image
from scipy import sparse
from scipy.spatial import KDTree
from smplx import SMPL

from manikin import core
from manikin.cli.main import main
from manikin.core.avatar.surface import surface_of
from manikin.core.base.processes import in_own_process
from manikin.core.body import skeleton
from manikin.core.body.model import load_body
from manikin.core.outfit.texels import mean_maps, texels
from manikin.core.outfit.transfer import to_body
from manikin.core.runtime.requests import ExportSmpl
from manikin.core.smpl.model import BONES

PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]


@pytest.fixture(scope="module")
def stand_in(avatar, tmp_path_factory):
    """T-posed, in another order of vertices, with its UVs upside down."""
    body, folder = load_body(), tmp_path_factory.mktemp("smpl")
    plain = replace(avatar.figure, shape=body.average_shape, offsets=0 * avatar.figure.offsets, parts=())
    surface, order = surface_of(plain, "t"), np.arange(body.vertex_count)[::-1]
    steps = 0.3 * np.eye(len(plain.shape))[[0, 2, 3, 4, 5, 6, 7, 8, 10, 13]]
    shapes = [surface_of(replace(plain, shape=plain.shape + step), "t").vertices - surface.vertices for step in steps]
    owner = np.array([BONES.index(name) if name in BONES else -1 for name in body.bone_names])
    for bone in np.flatnonzero(owner < 0):
        owner[bone] = owner[body.parents[bone]]
    near = KDTree(surface.vertices[order]).query(surface.joints[[body.bone(name) for name in BONES]], 150)[1]
    for name, joints in (("smpl.pkl", 24), ("smplx.npz", 55)):
        regressor = np.zeros((joints, len(order)))
        for row, vertices in zip(regressor, [*near, *near[-1:].repeat(joints, axis=0)], strict=False):
            around = np.vstack([surface.vertices[order][vertices].T, np.ones(150)])
            bone = body.bone(BONES[min(np.count_nonzero(regressor.any(axis=1)), 21)])
            row[vertices] = np.linalg.lstsq(around, [*surface.joints[bone], 1])[0]
        arrays = {
            "v_template": surface.vertices[order] - (0, 1.1, 0),
            "shapedirs": np.stack(shapes, axis=-1)[order],
            "posedirs": np.zeros((len(order), 3, 9 * joints - 9), np.float32),
            "J_regressor": regressor,
            "weights": (body.skin_matrix @ np.eye(joints)[owner])[order],
            "kintree_table": np.array([PARENTS + [21] * (joints - 22), range(joints)]).astype(np.uint32),
            "f": order[body.faces].astype(np.uint32),
        }
        if joints == 24:
            (folder / name).write_bytes(pickle.dumps(arrays | {"J_regressor": sparse.csc_matrix(regressor)}, 2))
        else:
            np.savez(folder / name, **arrays)
    corners = np.stack([order[body.faces], np.arange(body.faces.size).reshape(-1, 3)], axis=-1) + 1
    with (folder / "uv.obj").open("w") as file:
        np.savetxt(file, surface.vertices[order], "v %f %f %f")
        np.savetxt(file, body.uv.reshape(-1, 2), "vt %f %f")
        np.savetxt(file, corners.reshape(-1, 6), "f %d/%d %d/%d %d/%d")
    return folder


def test_smplx_itself_turns_the_parameters_into_the_avatars_body(avatar, stand_in, tmp_path):
    request = ExportSmpl(avatar, stand_in / "smpl.pkl", stand_in / "uv.obj", "photo")
    error = in_own_process(request.run, tmp_path / "a.npz")
    stored = np.load(tmp_path / "a.npz")
    given = {name: torch.from_numpy(stored[name])[None] for name in ("betas", "global_orient", "body_pose", "transl")}
    theirs = SMPL(str(stand_in / "smpl.pkl"))(**given).vertices[0].detach().numpy()[::-1]
    ours = surface_of(replace(avatar.figure, offsets=0 * avatar.figure.offsets, parts=())).vertices
    assert error == stored["mean_error_mm"] < 6 and np.median(np.linalg.norm(theirs - ours, axis=1)) < 0.012
    layout, texture = texels(1024), np.asarray(Image.open(tmp_path / "a-texture.png"))[::-1]
    printed = to_body(avatar.texture, avatar.figure.parts, 1024)
    assert abs(texture.astype(int) - printed)[layout.on_island & ~layout.on_skirt].mean() < 9
    for owner, place in (("top", (0.05, 1.15, 0.13)), ("trousers", (0.12, 0.65, 0.11))):
        under = layout.on_island & ~layout.on_skirt & (np.linalg.norm(mean_maps(1024)[0] - place, axis=2) < 0.05)
        worn = mapped(avatar.texture)[owned_by(owner) & (np.linalg.norm(POINTS - place, axis=2) < 0.05)]
        assert texture[under].mean(axis=0) == pytest.approx(worn.mean(axis=0), abs=12), owner


def test_the_command_fits_smplx(project, stand_in, tmp_path, capsys):
    assert (
        main(["export", str(project), "-o", str(tmp_path / "a.npz"), "--smpl-model", str(stand_in / "smplx.npz")]) == 0
    )
    stored = np.load(tmp_path / "a.npz")
    assert "Mean error" in capsys.readouterr().out and stored["mean_error_mm"] < 6
    assert stored["model_type"] == "smplx" and stored["body_pose"].shape == (63,)
    assert skeleton.matrices(stored["global_orient"])[1, 1] > 0.95


def test_a_model_that_would_run_code_is_refused(avatar, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(core.UnreadableFileError, match="plain values"):
        core.export_smpl(avatar, tmp_path / "a.npz", tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()
