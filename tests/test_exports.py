import csv

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from manikin import core
from manikin.cli.main import main
from manikin.core.body.measurements import SLIDERS
from manikin.core.formats.densepose import point_pixels
from manikin.core.formats.exports import EXPORTS


def test_the_dense_pose_files_agree(avatar, tmp_path):
    avatar = core.set_sliders(avatar, {"even_light": 0})  # to compare its colours with the photo
    for name, kind in (("iuv.png", "iuv"), ("a.json", None), ("atlas.png", "atlas")):
        core.export(avatar, tmp_path / name, kind)
    coco, iuv, atlas = (
        COCO(tmp_path / "a.json"),
        *(np.asarray(Image.open(tmp_path / f"{n}.png")) for n in ("iuv", "atlas")),
    )
    (person,) = coco.anns.values()
    x, y = point_pixels(person).astype(int).T
    assert np.array_equal(coco.annToMask(person), avatar.observations[0].mask() > 0)
    assert np.allclose(
        np.column_stack([person["dp_V"], person["dp_U"], np.divide(person["dp_I"], 255)]), iuv[y, x] / 255, atol=1e-3
    )
    column, row = np.divmod(np.array(person["dp_I"]) - 1, 6)
    places = (np.array([row + 1 - np.array(person["dp_V"]), column + person["dp_U"]]) * 255.99).astype(int)
    assert np.median(abs(atlas[tuple(places)].astype(int) - avatar.observations[0].photo[y, x])) < 12


def test_the_command_sets_sliders_as_people_type_them(project, tmp_path):
    settings = ["--set", "height=1,81 m", "--set", "waist_girth = 33in", "--set", "thigh_length=47,5 cm"]
    assert main(["export", str(project), "-o", str(tmp_path / "a.csv"), *settings]) == 0
    with (tmp_path / "a.csv").open() as file:
        rows = {row["measure"]: float(row["estimated_cm"]) for row in csv.DictReader(file)}
    assert list(rows) == ["height", *SLIDERS]
    assert (rows["height"], rows["waist_girth"], rows["thigh_length"]) == (181, 83.8, 47.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "waist=80"], "Did you mean waist_girth"),
        (["--set", "waist_girth=800"], "waist_girth must be from"),
        (["--set", "height=18"], "from 120 to 230 cm"),
        (["--set", "height=tall"], "height needs a length"),
        (["--set", "smile=1in"], "smile needs a number"),
        (["--triangles", "7,999"], "at least 8,000"),
        (["--triangles", "0"], "at least 8,000"),
        (["--kind", "iuv"], "must end in .png"),
        (["--smpl-uv", "uv.obj"], "--smpl-model"),
    ],
)
def test_a_wrong_option_writes_nothing(project, tmp_path, capsys, options, cause):
    assert main(["export", str(project), "-o", str(tmp_path / "a.glb"), *options]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.obj", ["--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.vrm", ["--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.vrm", ["--pose", "photo"], "no choice of pose"),
        ("a.glb", ["--meta", "name=Ada"], "no VRM fields"),
        ("a.png", ["--triangles", "9000"], "no triangles"),
        ("a.obj", ["--rig", "full"], "no choice of skeleton"),
        ("a.obj", ["--kind", "rest-body", "--pose", "t"], "no choice of pose"),
        ("a.manikin", ["--pose", "t"], "no choice of pose"),
        ("a.png", ["--set", "height=180"], "sliders of the body"),
        ("a.csv", ["--set", "smile=1"], "sliders of the face"),
        ("a.json", ["--set", "even_light=1"], "even_light"),
        ("a.npz", ["--smpl-model", "m.pkl", "--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.npz", ["--smpl-model", "m.pkl", "--kind", "glb"], "--kind"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(project, tmp_path, capsys, name, options, cause):
    assert main(["export", str(project), "-o", str(tmp_path / name), *options]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_format_says_what_it_lacks(avatar, project, tmp_path, capsys):
    assert main(["export", str(project), "-o", str(tmp_path / "a.obj")]) == 0
    assert "OBJ has no skeleton" in capsys.readouterr().err
    with pytest.raises(core.ManikinError, match="no choice of skeleton"):
        core.export(avatar, tmp_path / "b.obj", rig="mixamo")


@pytest.mark.parametrize("name", [*sorted({f"a{each.suffix}" for each in EXPORTS.values()}), "a.mtl", "a-texture.png"])
def test_nothing_is_overwritten_unasked(avatar, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(core.ManikinError, match="exists"):
        core.export(avatar, tmp_path / ("a.obj" if name in ("a.mtl", "a-texture.png") else name))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
