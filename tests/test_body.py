import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from manikin.core.body import skeleton
from manikin.core.body.measurements import SLIDERS, measures
from manikin.core.body.model import load_body
from manikin.core.outfit import skirt
from manikin.core.outfit.texels import Atlas, face_owners, full_layout
from manikin.core.render.raster import Raster
from manikin.core.synth.poses import draw_pose
from manikin.core.synth.rng import Rng

body = load_body()


@pytest.fixture(scope="module")
def bakery():
    sys.path.append(str(Path(__file__).parents[1] / "packaging"))
    import bake_body

    return bake_body, bake_body.load_anny()


@pytest.mark.parametrize("seed", range(4))
def test_shaped_and_posed_body_is_within_a_millimetre_of_anny(bakery, seed):
    bake, anny = bakery
    rng = Rng(seed)
    shape = rng.uniform(0, 1, len(body.average_shape))
    shape[body.modifier("fat") :] = 0  # these are ours
    changes = {"local_changes_kwargs": {}, "facial_actions": {}}
    shape[body.modifier("face_width")] = 0  # shares one of Anny's targets with head_size
    for amounts, table in zip(changes.values(), (bake.MODIFIERS, bake.EXPRESSIONS), strict=True):
        for name, targets in table.items():
            amounts |= {target: amounts.get(target, 0) + float(shape[body.modifier(name)]) for target in targets}
    vertices, joints = body.rest(shape)
    transforms = skeleton.bone_transforms(joints, skeleton.pose_from_world(draw_pose(rng, [])[0]))
    ours = skeleton.skin(vertices, body.skin_bones, body.skin_weights, transforms)

    to_ours = np.array([[1, 0, 0, 0], [0, 0, 1, bake.FLOOR], [0, -1, 0, 0], [0, 0, 0, 1.0]])
    square = np.concatenate([transforms, np.tile([[[0, 0, 0, 1.0]]], (len(transforms), 1, 1))], axis=1)
    arguments = {"phenotype_kwargs": bake.phenotype(shape[:4]), **changes}
    bones = torch.from_numpy(np.linalg.inv(to_ours) @ square @ to_ours) @ anny(**arguments)["rest_bone_poses"]
    theirs = anny(bones, pose_parameterization="world", **arguments)["vertices"][0, bake.KEPT_VERTICES]
    assert np.linalg.norm(ours - bake.to_our_frame(theirs), axis=1).max() < 0.001


@pytest.mark.parametrize("atlas", Atlas)
def test_uv_islands_do_not_overlap(atlas):
    uv = full_layout(atlas) + 1.37e-4  # or the edges of a regular grid run through texels' centres, and count twice
    first, last = Raster.of_layout(uv, 512).face, Raster.of_layout(uv[::-1], 512).face
    assert uv.min() >= 0 and uv.max() <= 1
    # Lashes, and the teeth of the two jaws, share their texels.
    shared = face_owners(atlas)[first] == (*atlas.value, "features").index("features")
    assert ((first != len(uv) - 1 - last) & (first >= 0) & ~shared).mean() < 0.001


@given(st.integers(0, 10**6))
def test_skirt_encloses_the_legs_unless_they_are_far_apart(seed):
    world, posture = draw_pose(Rng(seed), [])
    assume(posture in ("stand", "walk"))
    transforms = skeleton.bone_transforms(body.mean[body.vertex_count :], skeleton.pose_from_world(world))
    posed = skeleton.skin(body.mean_vertices, body.skin_bones, body.skin_weights, transforms)
    assume(np.ptp(posed[body.skirt_rings[-1]], axis=0).max() < 0.4)
    centres, directions, _, _ = skirt.rings(posed, world[0])
    cloth = skirt.plain_skirt().vertices(posed, world[0]).reshape(skirt.LEVELS, -1, 3)
    reach = [(directions @ (points - centres[:, None]).mT).max(axis=2) for points in (cloth, posed[body.skirt_rings])]
    assert (reach[0] > reach[1] - 0.015).all()


def test_measurements_are_human_and_follow_the_shape():
    def measure(shape):
        return dict(zip(SLIDERS, 100 * measures(*body.rest(shape)), strict=True))

    usual = measure(body.average_shape)
    assert len(usual) == 16
    assert 52 < usual["head_girth"] < 60 and 65 < usual["waist_girth"] < 90 and 35 < usual["thigh_length"] < 48
    for name in set(usual) & set(body.shape_names) - {"thigh_girth"}:
        shape = body.average_shape
        shape[body.modifier(name)] = 1
        assert measure(shape)[name] > usual[name] + 1, name
