"""True centimetres: the survey's girths, the fit to the outline, a known height and mass, and the lens."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base
from safetensors.torch import load_file, save_file
from samples import SAMPLE

from manikin import core
from manikin.cli.main import main
from manikin.core.avatar.known import Known
from manikin.core.avatar.traits import DISTANCE, MASCULINITY, UNKNOWN_TRAITS
from manikin.core.body import physique
from manikin.core.body.measurements import tape
from manikin.core.body.model import load_body
from manikin.core.editing.quantities import parse_mass
from manikin.core.fitting.body import fit_bodies
from manikin.core.fitting.shape_prior import ShapePrior
from manikin.core.formats.exif import stated_focal
from manikin.core.networks.keypoints import KeypointNetwork
from manikin.core.networks.weights import load_weights, weights_file
from manikin.core.synth.people import draw_shape
from manikin.core.synth.rng import Rng

body = load_body()


def girths(rest):
    return np.array([100 * tape(*rest, f"{name}_girth").metres for name in ("chest", "waist", "hip")])


@pytest.fixture(scope="module")
def told(networks):
    return core.make_avatar(SAMPLE, height=191, mass=84, networks=networks)


@pytest.mark.parametrize("masculinity", [0, 1])
@pytest.mark.parametrize("bmi", [17, 25, 45])
def test_a_body_with_the_surveys_girths_has_the_mass_that_they_go_with(masculinity, bmi):
    shape = body.average_shape
    shape[0], shape[body.modifier("weight")] = masculinity, physique.weight_for(bmi)
    vertices = body.rest(physique.typical_shape(shape, 1.7, bmi))[0]
    assert physique.height_of(vertices) == pytest.approx(1.7, abs=0.005)
    assert physique.bmi_of(vertices) == pytest.approx(bmi, rel=0.06)


def test_generated_people_reach_from_thin_to_very_large_and_very_muscular():
    rests = [body.rest(draw_shape(Rng(seed))) for seed in range(80)]
    _, waists, hips = np.transpose([girths(rest) for rest in rests])
    arms = np.array([100 * tape(*rest, "upper_arm_girth").metres for rest in rests])
    assert waists.min() < 66 and hips.max() > 133 and (arms[waists < 100] > 42).any()


def test_a_known_height_and_mass_are_met_and_the_figure_stays_on_its_photo(avatar, told):
    assert 100 * told.figure.height == pytest.approx(191, abs=0.05) and not told.edits
    assert physique.mass_of(told.figure.rest[0]) == pytest.approx(84, rel=0.03)
    first, second = (core.render_avatar(each)[..., 3] > 127 for each in (avatar, told))
    assert (first & second).sum() > 0.93 * (first | second).sum()


def test_mass_steers_the_girths(avatar):
    light, heavy = (girths(fit_bodies(avatar.observations, Known(170, kg))[0][0].rest) for kg in (55, 70))
    assert (heavy > light + 4).all()


def test_what_is_known_outlives_saving_remaking_and_added_photos(told, networks, sample, tmp_path):
    core.save_project(told, tmp_path / "a.manikin")
    remade = core.remake(core.load_project(tmp_path / "a.manikin"), mass=80, networks=networks)
    added = core.add_photo(remade, sample[:, ::-1], networks=networks)
    assert added.known == Known(191, 80) and 100 * added.figure.height == pytest.approx(191, abs=0.05)
    assert 100 * core.set_sliders(added, {"masculinity": 0, "fat": 1}).figure.height == pytest.approx(191, abs=0.05)


def test_the_height_that_was_given_last_holds(avatar, networks):
    fitted = core.set_known(core.set_sliders(avatar, {"height": 150}), height=180, networks=networks)
    assert 100 * fitted.figure.height == pytest.approx(180, abs=0.05)


def test_the_command_takes_both_as_people_write_them(tmp_path):
    assert not main(["avatar", str(SAMPLE), "-o", str(tmp_path), "--height", "5'9", "--mass", "150lb"])
    result = json.loads((tmp_path / "sample" / "result.json").read_text())
    assert result["height"] == 175.3 and result["mass"] == pytest.approx(68, abs=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--height", "69"], "from 120 to 230 cm"),
        (["--height", "nan"], "needs a length"),
        (["--mass", "0"], "from 25 to 300 kg"),
        (["--mass", "heavy"], "needs a weight"),
        (["--height", "150", "--mass", "190"], "body mass index of 84"),
    ],
)
def test_silly_values_are_refused_with_their_cause(options, cause, tmp_path, capsys):
    assert main(["avatar", str(SAMPLE), "-o", str(tmp_path / "out"), *options])
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "kilograms"),
    [("72", 72), ("72,5 KG", 72.5), ("160 lbs.", 72.57), ("11 st 6", 72.57), ("11st 6lb", 72.57), ("10 stone", 63.5)],
)
def test_a_mass_is_read_however_it_is_written(text, kilograms):
    assert parse_mass(text) == pytest.approx(kilograms, abs=0.01)


@given(st.text("0123456789.,/ -stlbkgone½", max_size=12) | st.text(max_size=50))
def test_any_text_is_a_mass_or_a_clear_error(text):
    with suppress(core.ManikinError):
        assert 0 <= parse_mass(text) < np.inf


def test_sliders_reach_a_bodybuilders_arm_and_a_very_large_hip(avatar):
    arm = core.measure(avatar)["upper_arm_girth"]
    assert core.sliders(avatar)["upper_arm_girth"].most > 1.6 * arm
    assert core.measure(core.set_sliders(avatar, {"brawn": 1.5}))["upper_arm_girth"] > 46
    assert core.measure(core.set_sliders(avatar, {"fat": 2}))["hip_girth"] > 150


def test_the_order_of_the_views_does_not_change_the_shape(avatar, networks, sample):
    views = [avatar.observations[0], core.make_avatar(sample[::2, ::-2], networks=networks).observations[0]]
    forward, backward = fit_bodies(views), fit_bodies(views[::-1])
    assert forward[0][0].shape == pytest.approx(backward[1][0].shape, abs=1e-4)
    assert forward[0][0].pose == pytest.approx(backward[1][0].pose, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "girth", "least"), [("large-body", "waist_girth", 110), ("muscular", "upper_arm_girth", 39)]
)
def test_real_large_and_muscular_people_get_their_bodies(name, girth, least, networks, shared):
    made = core.make_avatar(shared / "photos" / "hard" / f"{name}.jpg", networks=networks)
    assert core.measure(made)[girth] > least and made.figure.height > 1.58


def photo_with(path, size, **tags):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    Image.new("RGB", size).save(path, exif=exif)
    return path


@pytest.mark.parametrize(
    ("size", "tags", "focal"),
    [
        ((300, 400), {"FocalLengthIn35mmFilm": 26}, 300.6),
        ((300, 400), {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 4032, "ExifImageHeight": 3024}, 300.6),
        ((360, 240), {"FocalLength": 50, "FocalPlaneXResolution": 254}, 500),
        ((225, 400), {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 4032, "ExifImageHeight": 3024}, None),
        ((170, 400), {"FocalLengthIn35mmFilm": 26}, None),
        ((300, 400), {"FocalLengthIn35mmFilm": 0, "FocalLength": 4.2}, None),
        ((300, 400), {}, None),
    ],
    ids=["phone", "resized", "camera", "cropped to 16:9", "cropped freely", "no sensor size", "none"],
)  # fmt: skip
def test_the_focal_length_is_read_unless_the_photo_was_cropped(size, tags, focal, tmp_path):
    assert stated_focal(photo_with(tmp_path / "a.jpg", size, **tags)) == pytest.approx(focal, abs=0.1)


def test_a_stated_lens_is_used_unless_the_picture_contradicts_it(avatar):
    seen, traits = avatar.observations[0], avatar.observations[0].keypoints.traits.copy()
    root = seen.camera.project(core.surface_of(avatar.figure).joints[0])
    traits[DISTANCE] = np.log(root[2]), 0.2

    def focal_with(stated):
        keypoints = replace(seen.keypoints, focal=stated, traits=traits)
        return fit_bodies([replace(seen, keypoints=keypoints)])[0][1].focal

    assert focal_with(0.7 * seen.camera.focal) == pytest.approx(0.7 * seen.camera.focal, rel=0.03)
    assert focal_with(0.2 * seen.camera.focal) == focal_with(None)


def test_the_lens_in_the_file_stays_with_the_project(networks, sample, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = 54
    Image.fromarray(sample).save(tmp_path / "a.jpg", exif=exif, quality=95)
    core.save_project(core.make_avatar(tmp_path / "a.jpg", networks=networks), tmp_path / "a.manikin")
    remade = core.remake(core.load_project(tmp_path / "a.manikin"), networks=networks)
    assert remade.observations[0].keypoints.focal == pytest.approx(1.5 * len(sample))


def test_weights_without_the_trait_head_answer_that_nothing_is_known(tmp_path):
    old = {name: t for name, t in load_file(weights_file("keypoints")).items() if not name.startswith("traits.")}
    save_file(old, tmp_path / "keypoints.safetensors")
    network = load_weights(KeypointNetwork(), tmp_path / "keypoints.safetensors")
    output = network(torch.randn(1, 28, 14, network.encoder.project.in_features), torch.tensor([[1.0, 1, 12, 26]]))
    assert output.traits[0].detach().numpy() == pytest.approx(UNKNOWN_TRAITS)


def test_masculinity_heeds_the_probe_only_where_the_weights_have_one(avatar):
    def masculinity(probed):
        seen, traits = avatar.observations[0].keypoints, UNKNOWN_TRAITS.copy()
        traits[MASCULINITY] = probed
        return ShapePrior.of([replace(seen, build=np.full(4, 0.75), traits=traits)], Known()).mean[0]

    assert masculinity((0.1, 0.25)) < 0.3 and masculinity(UNKNOWN_TRAITS[MASCULINITY]) > 0.8


def test_evaluation_measures_people_better_than_their_average_does(tmp_path, pictures):
    core.generate(tmp_path / "set", 15, seed=5, home=True)
    arguments = ["evaluate", "measures", "--split", "train", "--data"]
    assert not main([*arguments, str(tmp_path / "set"), "-o", str(tmp_path / "run")])
    table = json.loads((tmp_path / "run" / "results.json").read_text())
    assert table["front"]["people"] == 6 and table["front and side"]["waist slope"] > 0.55
    assert table["front and side"]["error cm"] < 0.5 * table["the set's average"]["error cm"]
    assert main([*arguments, str(pictures), "-o", str(tmp_path / "other")])


def test_a_large_persons_hands_hang_beside_their_hips(avatar):
    figure = core.set_pose(core.set_sliders(avatar, {"fat": 1.3}), "standing").figure
    surface = core.surface_of(figure)
    hip = tape(*figure.rest, "hip_girth").points[:, 0].max()
    assert surface.joints[body.bone("wrist.L"), 0] - surface.joints[0, 0] > hip + 0.02
