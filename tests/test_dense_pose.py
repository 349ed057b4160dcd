"""`manikin dense-pose` and its API."""

import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from samples import SAMPLE
from videos import write_video as write_test_video

from manikin import core
from manikin.cli.main import main
from manikin.core.body.model import load_body
from manikin.core.formats.video import Video
from manikin.core.formats.video_writing import write_video
from manikin.core.pictures.dense_pose import ProjectedBody
from manikin.core.tracking.smoothing import Moment, steadied


def pixels(path):
    return np.asarray(Image.open(path))


def same_part(first, second):
    return (first == second)[(first > 0) & (second > 0)].mean()


@pytest.fixture(scope="module")
def found(networks, sample):
    return core.dense_pose(sample, networks=networks)


@pytest.fixture(scope="module")
def small(sample):
    return cv2.resize(sample, (160, 240), interpolation=cv2.INTER_AREA)


def stage(small, *placed):
    """A wall with each picture's middle half at a left edge."""
    picture = np.tile(small[:, :1], (1, 320, 1))
    for left, person in placed:
        picture[:, left : left + 100] = person[:, 30:130]
    return picture


def test_it_is_the_body_within_the_avatars_outline(found, avatar):
    seen, part = avatar.observations[0], found.iuv[..., 2]
    mask = seen.mask() > 0
    assert list(found.boxes) == [1] and np.array_equal(found.person > 0, part > 0) and not found.iuv[part == 0].any()
    assert mask[part > 0].mean() > 0.97 and (part > 0)[mask].mean() > 0.75
    assert same_part(part, seen.iuv()[..., 2]) > 0.8 and {2, 9, 10, 13, 14, 23, 24} < set(np.unique(part))


def test_everyone_is_drawn_whichever_way_up(networks, pair_photo):
    photo = core.read_photo(pair_photo)[::2, ::2]
    upright, sideways = (core.dense_pose(each, networks=networks) for each in (photo, np.rot90(photo)))
    assert list(upright.boxes) == [1, 2] and upright.boxes[1][0] < upright.boxes[2][0]
    assert len(sideways.boxes) == 2 and same_part(np.rot90(upright.iuv[..., 2]), sideways.iuv[..., 2]) > 0.9


def test_parts_have_the_colours_that_other_models_learnt(found):
    levels = (found.iuv[..., 2] * (255 / 24)).astype(np.uint8)
    parula, viridis = (
        cv2.applyColorMap(levels, each)[..., ::-1] for each in (cv2.COLORMAP_PARULA, cv2.COLORMAP_VIRIDIS)
    )
    assert np.array_equal(found.picture("parts"), parula * (levels > 0)[..., None])
    assert np.array_equal(found.picture("parts", "viridis"), viridis)
    with pytest.raises(core.ManikinError, match="iuv or parts"):
        found.picture("colour")


def test_it_agrees_with_densepose(networks, shared):
    ours, theirs = (
        core.dense_pose(shared / "densepose/one.jpg", networks=networks).iuv,
        pixels(shared / "densepose/one_iuv.png"),
    )
    same = (ours[..., 2] == theirs[..., 2]) & (ours[..., 2] > 0)
    assert (
        same_part(ours[..., 2], theirs[..., 2]) > 0.85
        and abs(ours[same] / 255 - theirs[same] / 255)[:, :2].mean() < 0.08
    )


def test_the_command_goes_on_past_bad_files_and_replaces_nothing(found, empty_photo, tmp_path, capsys):
    shutil.copy(SAMPLE, tmp_path / "her.jpg")
    shutil.copy(empty_photo, tmp_path / "wall.png")
    for name in ("bad.jpg", "bad.mp4", "her_iuv.png"):
        (tmp_path / name).write_text("kept")
    assert main(["dense-pose", str(tmp_path), "-o", str(tmp_path)]) == 1
    errors = capsys.readouterr().err
    assert "not a picture" in errors and "not a video" in errors and "wall.png: Nobody" in errors and "2 of 4" in errors
    assert np.array_equal(pixels(tmp_path / "her_iuv-2.png"), found.iuv) and not pixels(tmp_path / "wall_iuv.png").any()
    assert (tmp_path / "her_iuv.png").read_text() == "kept" and len(list(tmp_path.iterdir())) == 7


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [("a.png", "a.png", "input itself"), ("a.png", "b.jpg", "end in .png"), ("a.mp4", "b.mp4", "would change")],
)
def test_an_output_that_would_lose_something_is_refused(tmp_path, source, output, message):
    (tmp_path / source).touch()
    with pytest.raises(core.ManikinError, match=message):
        core.write_dense_pose(tmp_path / source, tmp_path / output, overwrite=True)


def test_people_keep_their_numbers_from_when_they_enter_until_a_cut(networks, small, tmp_path):
    other = small[:, ::-1, ::-1]
    frames = [stage(small, (10 + 3 * n, small), *[(210, other)] * (n >= 4)) for n in range(12)]
    frames += [stage(small, (100, small)) // 2] * 3
    video = write_test_video(tmp_path / "two.mp4", frames, times=[n / 30 for n in range(15)])
    pictures = list(core.dense_pose_frames(video, networks=networks))
    assert [list(each.boxes) for each in pictures] == [[1]] * 4 + [[1, 2]] * 8 + [[3]] * 3
    middles = np.array([np.nonzero(each.person == 1)[1].mean() for each in pictures[:12]])
    assert abs(np.diff(middles) - 3).max() < 1 and pictures[3].seconds == pytest.approx(0.1, abs=0.01)


def test_a_video_comes_out_as_frames_or_as_a_video(small, tmp_path):
    video = write_test_video(tmp_path / "her.mov", [stage(small, (100, small))] * 3, times=[0, 1 / 30, 2 / 30])
    for options in ([], ["--style", "parts"]):
        assert main(["dense-pose", str(video), "-o", str(tmp_path / "out"), *options]) == 0
    frames = [pixels(tmp_path / "out" / "her_iuv" / f"00000{n}.png") for n in range(3)]
    played = [frame.pixels().astype(int) for frame in Video(tmp_path / "out" / "her_parts.mp4").frames()]
    viridis = cv2.applyColorMap((frames[1][..., 2] * (255 / 24)).astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]
    assert len(played) == 3 and frames[1].any() and np.median(abs(played[1] - viridis).max(axis=2)) <= 3
    listed = json.loads((tmp_path / "out" / "her_parts.json").read_text())["frames"]
    assert [list(frame["people"]) for frame in listed] == [["1"]] * 3


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_written_videos_keep_odd_sizes_and_uneven_times_and_matroska_every_byte(tmp_path, suffix):
    pictures, times = np.random.default_rng(0).integers(0, 256, (3, 21, 33, 3), np.uint8), (0, 0.04, 0.2)
    write_video(tmp_path / f"a{suffix}", zip(times, pictures, strict=True), 25)
    frames = list(Video(tmp_path / f"a{suffix}").frames())
    assert [frame.seconds for frame in frames] == pytest.approx(times, abs=0.002) and frames[0].size == (33, 21)
    assert suffix == ".mp4" or np.array_equal([frame.pixels() for frame in frames], pictures)


def test_smoothing_stills_jitter_mends_gaps_and_strays_and_keeps_fast_motion():
    vertices, times = load_body().mean_vertices, np.arange(30) / 15

    def followed(shifts):
        keys = [
            Moment([t], {} if np.isnan(x) else {1: ProjectedBody(np.add(vertices, (x, 0, 0)), vertices[:, 0], 1)})
            for t, x in zip(times, shifts, strict=True)
        ]
        return np.array([bodies[1].points[0, 0] - vertices[0, 0] for _, bodies in steadied(keys)])

    jitter = np.random.default_rng(0).normal(0, 0.01, 30)
    jitter[10], jitter[20] = np.nan, 0.4
    assert np.diff(followed(jitter)).std() < 0.25 * 0.01 * 2**0.5
    running = np.where(abs(times - 1) < 0.1, np.nan, 5 * times)
    assert abs(followed(running) - 5 * times).max() < 0.01
    swing = 0.3 * np.sin(2 * np.pi * 2 * times)
    assert abs(followed(swing) - swing).max() < 0.04
