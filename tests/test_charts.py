"""The 24 charts, and all that was stored in those of 0.3.1."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as run_lengths
from safetensors.torch import load_file, save_file

from manikin import core, resources
from manikin.core.body import anatomy
from manikin.core.body.charts import body_parts, converted, load_charts, rest_positions
from manikin.core.body.mesh import vertex_normals
from manikin.core.body.model import load_body
from manikin.core.render.raster import interpolate
from manikin.core.synth.record import load_arrays

DATA = Path(__file__).parent / "data"
body, charts = load_body(), load_charts()
CENTRES = body.mean_vertices[body.faces].mean(axis=1)


def moved(old_part, old_uv, part, uv):
    """Metres between points in 0.3.1's charts and points in today's."""
    on_body = old_part > 0
    assert np.array_equal(part > 0, on_body) and (part != old_part).any()
    before = interpolate(*load_charts(1).surface_points(old_part, old_uv), body.mean_vertices[body.faces])
    return np.linalg.norm(rest_positions(part, uv) - before, axis=-1)[on_body]


@pytest.mark.parametrize("part", range(1, 25))
def test_each_chart_lies_where_its_name_says_and_inverts(part):
    own, name = charts.part == part, anatomy.PARTS[part]
    side = np.sign(CENTRES[own, 0].mean())
    normal = vertex_normals(body.mean_vertices, body.faces)[body.faces[own]].mean(axis=(0, 1))
    if "left" in name or "right" in name:
        assert (side > 0) == ("left" in name)
    if "front" in name or "back" in name:
        assert (normal[2] > 0) == ("front" in name)
    if "arm" in name:
        assert (side * normal[0] > 0) == ("outer" in name)
    found = rest_positions(np.full(own.sum(), part), charts.uv[own].mean(axis=1))
    assert np.median(np.linalg.norm(found - CENTRES[own], axis=1)) < 0.001


@pytest.mark.parametrize(
    ("name", "u_rises", "v_rises"),
    [
        *((f"torso, {half}", (0, -1, 0), (-1, 0, 0)) for half in ("front", "back")),
        ("head, right", (0, 0, 1), (0, 1, 0)),
        ("head, left", (0, 0, -1), (0, 1, 0)),
        ("left upper leg, front", (0, 1, 0), (-1, 0, 0)),
        ("left lower leg, front", (0, -1, 0), (1, 0, 0)),
    ],
)
def test_charts_are_turned_as_denseposes_are(name, u_rises, v_rises):
    own = charts.part == anatomy.PARTS.index(name)
    for values, direction in zip(charts.uv[own].mean(axis=1).T, (u_rises, v_rises), strict=True):
        assert np.corrcoef(values, CENTRES[own] @ direction)[0, 1] > 0.8


def test_the_neck_is_the_heads_in_the_charts_and_the_torsos_for_clothes():
    throat = np.linalg.norm(CENTRES - (0.01, 1.46, 0.08), axis=1).argmin(keepdims=True)
    assert charts.part[throat] == 24 and body_parts(charts.part[throat], charts.uv[throat].mean(axis=1)) == 2


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_projects_dense_pose_names_the_same_points_also_once_saved_again(version, tmp_path):
    path = DATA / f"version-{version}.manikin"
    with zipfile.ZipFile(path) as archive:
        stored = [np.load(archive.open(f"photos/0/{name}.npy")) for name in ("part", "uv")]
    core.save_project(core.load_project(path), tmp_path / "again.manikin")
    for project in (path, tmp_path / "again.manikin"):
        dense = core.load_project(project).observations[0].dense_pose
        assert np.quantile(moved(*stored, dense.part, dense.uv), 0.99) < 0.003
        assert (dense.body_part == stored[0])[stored[0] > 0].mean() > 0.97


def test_a_project_of_version_3_that_names_no_charts_has_the_old_ones(avatar, project, tmp_path):
    with zipfile.ZipFile(project) as new, zipfile.ZipFile(tmp_path / "old.manikin", "w") as old:
        description = {name: value for name, value in json.loads(new.read("project.json")).items() if name != "charts"}
        for name in new.namelist():
            old.writestr(name, json.dumps(description) if name == "project.json" else new.read(name))
    dense = avatar.observations[0].dense_pose
    opened = core.load_project(tmp_path / "old.manikin").observations[0].dense_pose
    assert np.array_equal(opened.uv, converted(dense.part, dense.uv, 1)[1])


def test_an_old_sets_maps_points_and_masks_are_read_in_todays_charts():
    path = DATA / "labels-by-0.3.1.npz"
    old, new = dict(np.load(path)), load_arrays(path)
    assert np.quantile(moved(old["part"], old["chart_uv"] / 255, new["part"], new["chart_uv"] / 255), 0.99) < 0.005
    before, after = (json.loads(each["annotation_json"].tobytes()) for each in (old, new))
    points = [(np.array(each["dp_I"]), np.column_stack([each["dp_U"], each["dp_V"]])) for each in (before, after)]
    assert np.quantile(moved(*points[0], *points[1]), 0.99) < 0.003
    y, x = np.array([after["dp_y"], after["dp_x"]]).astype(int)
    place = y, x, np.take(anatomy.COARSE_OF_PART, after["dp_I"]) - 1
    old_share, new_share = (run_lengths.decode(each["dp_masks"])[place].mean() for each in (before, after))
    assert new_share > 0.98 > old_share


def test_old_weights_and_runs_go_on_in_their_own_charts(pictures, tmp_path):
    def train(run, **options):
        core.train(core.TrainingConfig("dense-pose", pictures, 2, 2, 1e-5, pictures=4, **options), tmp_path / run)

    def outcome(run):
        last = json.loads((tmp_path / run / "events.jsonl").read_text().splitlines()[-1])
        return int(load_file(tmp_path / run / "dense-pose.safetensors")["charts"]), last

    def without_charts(source, target, notes=None):
        save_file({name: t.clone() for name, t in load_file(source).items() if name != "charts"}, target, notes)

    without_charts(resources.WEIGHTS / "dense-pose.safetensors", tmp_path / "old.safetensors")
    train("new")
    train("tuned", start_from=str(tmp_path / "old.safetensors"))
    (new_charts, untrained), (old_charts, tuned) = outcome("new"), outcome("tuned")
    assert (new_charts, old_charts) == (2, 1) and tuned["validation"]["parts right"] > 0.6
    assert tuned["uv"] < 0.5 * untrained["uv"]

    checkpoint = shutil.copy(tmp_path / "new" / "checkpoint.safetensors", tmp_path / "checkpoint")
    without_charts(checkpoint, tmp_path / "new" / "checkpoint.safetensors", {"format_version": "2"})
    core.resume(tmp_path / "new", steps=3)
    assert outcome("new")[0] == 1 and outcome("new")[1]["step"] == 3
