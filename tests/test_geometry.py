import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from manikin.core.body import skeleton
from manikin.core.body.model import load_body
from manikin.core.fitting.articulation import Articulation, LinearBody
from manikin.core.render.crop import PATCH, Crop
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import Raster
from manikin.core.synth.poses import draw_pose
from manikin.core.synth.rng import Rng

seeds = st.integers(0, 10**6)


@given(seeds)
def test_rasterised_points_project_back_to_their_pixels(seed):
    rng = Rng(seed)
    camera = Orbit((0, 0, 0), *rng.uniform(-80, 80, 3), span=2, distance=3).camera((48, 32))
    vertices, faces = rng.uniform(-1, 1, (30, 3)), np.arange(30).reshape(-1, 3)
    raster = Raster(camera.size).draw(camera.project(vertices), faces)
    y, x = np.nonzero(raster.face >= 0)
    expected = np.column_stack([x + 0.5, y + 0.5, raster.depth[y, x]])
    assert len(x) and camera.project(raster.interpolate(vertices[faces])[y, x]) == pytest.approx(expected, abs=0.01)
    nearest = np.min([Raster(camera.size).draw(camera.project(vertices), face[None]).depth for face in faces], axis=0)
    assert np.array_equal(raster.depth, nearest)


@given(seeds)
def test_a_crop_and_its_paste_put_a_spot_where_the_coordinates_say(seed):
    rng = Rng(seed)
    photo, spot = np.zeros((900, 700, 3), np.uint8), rng.integers(250, 450, 2)
    photo[spot[1] - 9 : spot[1] + 9, spot[0] - 9 : spot[0] + 9] = 255
    size = rng.uniform(60, 900, 2)
    crop = Crop.around(np.concatenate([spot - size * rng.uniform(0.3, 0.7, 2), size]))
    picture = crop.cut(photo, outside=(0, 0, 0))[..., 0]

    def centre(weights):
        return [np.average(np.arange(weights.shape[1 - k]) + 0.5, weights=weights.sum(axis=k)) for k in (0, 1)]

    assert centre(picture) == pytest.approx(crop.to_tokens(spot) * PATCH, abs=0.25)
    assert centre(crop.paste(picture, (700, 900))) == pytest.approx(spot, abs=0.6)


@given(st.floats(0.2, 5), st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
def test_zooming_keeps_the_point_under_the_cursor(factor, right, down):
    orbit = Orbit(yaw=30, pitch=10)
    point = np.array(orbit.panned(-right, -down).target)
    after = orbit.zoomed(factor, right, down).camera((400, 400)).project(point)[:2]
    assert after == pytest.approx((200 + 400 * right, 200 + 400 * down), abs=0.1)


def test_the_fit_moves_points_as_skinning_does_and_knows_their_slopes():
    body, rng = load_body(), Rng(1)
    chosen, fitted = rng.integers(0, body.vertex_count, 50), np.array([3, 6, 8])
    mix = sparse.eye_array(body.vertex_count, format="csr")[chosen]
    linear = LinearBody.around(body.average_shape, np.eye(len(body.shape_names))[fitted])
    articulation, world = Articulation(linear, mix), draw_pose(rng, [])[0]
    points, slopes = articulation(world, np.zeros(3))
    vertices, joints = body.rest(body.average_shape)
    transforms = skeleton.bone_transforms(joints, skeleton.pose_from_world(world, (0, 0)))
    skinned = skeleton.skin(vertices, body.skin_bones, body.skin_weights, transforms)
    assert points == pytest.approx(skinned[chosen] - joints[0], abs=1e-4)

    step = rng.normal(0, 0.003, slopes.shape[2])
    moved, _ = articulation(skeleton.matrices(step[:-3].reshape(-1, 3)) @ world, step[-3:])
    assert moved - points == pytest.approx(slopes @ step, abs=3e-5)
