import numpy as np
import pytest
from av.video.reformatter import ColorTrc
from videos import write_video

from manikin.core import UnreadableFileError
from manikin.core.formats.video import Video

CORNERS = np.array([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [120, 120, 120]]], np.uint8)
PICTURE = CORNERS.repeat(32, axis=0).repeat(48, axis=1)


@pytest.mark.parametrize(
    ("name", "codec", "turn", "mirror"),
    [
        ("a.mp4", "libx264", 0, False),
        ("a.mp4", "libx264", 90, False),
        ("a.MOV", "libx265", -90, False),
        ("a b: ü.mov", "libx264", 180, False),
        ("a.mp4", "libx264", 0, True),
        ("a.mp4", "libx264", 90, True),
        ("a.mkv", "libx264", 0, False),
    ],
)
def test_frames_are_as_a_player_shows_them(tmp_path, name, codec, turn, mirror):
    path = write_video(tmp_path / name, [PICTURE] * 3, codec=codec, turn=turn, mirror=mirror)
    frames, shown = list(Video(path).frames()), np.rot90(PICTURE, turn // 90)[:, :: -1 if mirror else 1]
    assert [frame.size for frame in frames] == [shown.shape[1::-1]] * 3
    assert np.abs(frames[2].pixels() - shown.astype(int)).mean() < 4
    assert np.abs(frames[0].pixels(48) - shown[::2, ::2].astype(int)).mean() < 6


def test_frames_keep_their_times_when_the_rate_varies(tmp_path):
    times = [0, 0.05, 0.1, 0.5, 0.55, 1.5]
    video = Video(write_video(tmp_path / "a.mp4", [PICTURE] * 6, times=times))
    assert [frame.seconds for frame in video.frames()] == pytest.approx(times)


@pytest.mark.parametrize(
    ("transfer", "signals"), [(ColorTrc.ARIB_STD_B67, (0.38, 0.75, 1)), (ColorTrc.SMPTE2084, (0.38, 0.58, 0.75))]
)
def test_hdr_is_mapped_to_srgb(tmp_path, transfer, signals):
    """BT.2408's levels for a grey card (26 nits), diffuse white and a highlight."""
    picture = (np.repeat(signals, 32)[None, :, None] * np.full((64, 1, 3), 65535)).astype(np.uint16)
    path = write_video(tmp_path / "a.mov", [picture], codec="libx265", transfer=transfer)
    assert np.abs(next(Video(path).frames()).pixels()[32, 16::32].T - [100, 247, 255]).max() <= 4


def test_a_long_video_is_refused_before_it_is_decoded(tmp_path):
    with pytest.raises(UnreadableFileError, match="longer than 120 seconds"):
        Video(write_video(tmp_path / "a.mp4", [PICTURE] * 3, times=[0, 100, 200]))


def test_bad_files_are_named(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", [PICTURE] * 3).read_bytes()
    for content in (b"", b"words", whole[:200], b"ffconcat version 1.0\nfile whole.mp4\n"):
        (tmp_path / "bad.mp4").write_bytes(content)
        with pytest.raises(UnreadableFileError, match=r"bad\.mp4: not a video"):
            list(Video(tmp_path / "bad.mp4").frames())
    with pytest.raises(UnreadableFileError, match="no such file"):
        Video(tmp_path / "absent.mp4")
