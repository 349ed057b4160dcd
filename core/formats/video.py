"""Videos in, one frame at a time, upright and in sRGB."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc

from ..base.arrays import Array, Bytes, Floats, to_bytes
from ..base.errors import UnreadableFileError

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi")
MOST_SECONDS = 120
MOST_FRAME_PIXELS = 8192 * 4320
_CONTAINERS = "mov,matroska,avi"  # no playlists, which name other files and hosts
_DIFFUSE_WHITE_NITS, _HLG_PEAK_NITS, _HLG_GAMMA = 203, 1000, 1.2  # ITU-R BT.2408 and BT.2100
_KNEE = 0.7  # of diffuse white, above which highlights are compressed
_TO_SRGB_PRIMARIES: dict[int, Floats] = {
    ColorPrimaries.BT2020: np.array([[1.660, -0.587, -0.073], [-0.125, 1.133, -0.008], [-0.018, -0.101, 1.119]]),
    ColorPrimaries.SMPTE432: np.array([[1.225, -0.225, 0.0], [-0.042, 1.042, 0.0], [-0.020, -0.078, 1.098]]),
}


def is_video(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


@dataclass(frozen=True, eq=False)
class Frame:
    """A decoded picture, which costs little until its pixels are asked for."""

    number: int
    seconds: float  # since the first frame
    size: tuple[int, int]  # width and height, as shown
    _display: Floats  # (2, 2), from the stored x and y to the shown
    _stored: av.VideoFrame

    def pixels(self, longest_side: int | None = None) -> Bytes:
        """(H, W, 3) RGB, reduced if it is larger than `longest_side`."""
        scale = min(1.0, (longest_side or math.inf) / max(self.size))
        return np.ascontiguousarray(self._shown(_in_srgb, scale))

    def luma(self) -> Bytes:
        """(H, W), several times sooner than `pixels`."""
        return self._shown(_in_grey, 1)

    def _shown(self, convert: Callable[[av.VideoFrame, int, int], Array], scale: float) -> Bytes:
        width, height = (max(1, round(side * scale)) for side in self.size)
        if _is_sideways(self._display):
            picture = convert(self._stored, height, width).swapaxes(0, 1)
        else:
            picture = convert(self._stored, width, height)
        across, down = np.where(self._display.sum(axis=0) < 0, -1, 1)
        return picture[::down, ::across]


class Video:
    """A video file. Making one checks it, and refuses it at once if it is longer than `most_seconds`."""

    def __init__(self, path: str | PathLike[str], most_seconds: float = MOST_SECONDS) -> None:
        self.path, self._most_seconds = Path(path), most_seconds
        with self._opened() as (container, stream):
            if stream.duration and stream.time_base:
                self.seconds = float(stream.duration * stream.time_base)
            else:  # 0 for a recording that does not state its length
                self.seconds = (container.duration or 0) / av.time_base
            self.frame_rate = float(stream.average_rate or stream.guessed_rate or 30)  # the mean, if it varies
            self.frame_count = stream.frames or round(self.seconds * self.frame_rate)  # as stated, for progress
            self._check_length(self.seconds)
            if stream.cctx.width * stream.cctx.height > MOST_FRAME_PIXELS:
                raise UnreadableFileError(f"{self.path}: the video is larger than 8K. Save a smaller copy.")

    def frames(self) -> Iterator[Frame]:
        """In the order shown, all of one size. Only those that the caller keeps stay in memory."""
        with self._opened() as (container, stream):
            stream.cctx.thread_type = "AUTO"
            count = 0
            for stored in container.decode(stream):
                time = count / self.frame_rate if stored.time is None else stored.time
                if not count:
                    start, (size, display) = time, _layout(stream, stored)
                self._check_length(time - start)
                yield Frame(count, time - start, size, display, stored)
                count += 1
            if not count:
                raise UnreadableFileError(f"{self.path}: the video has no frames. Copy or save it again.")

    def still(self, seconds: float) -> Bytes:
        """The picture at a time, without decoding all before it."""
        with self._opened() as (container, stream):
            time, last = (container.start_time or 0) / av.time_base + seconds, None
            container.seek(round(time * av.time_base))
            for last in container.decode(stream):
                if last.time is None or last.time >= time:
                    break
            return (Frame(0, seconds, *_layout(stream, last), last) if last else next(self.frames())).pixels()

    def _check_length(self, seconds: float) -> None:
        if round(seconds) > self._most_seconds:
            raise UnreadableFileError(
                f"{self.path}: the video is longer than {self._most_seconds:g} seconds. Trim it and open that."
            )

    @contextmanager
    def _opened(self) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        try:
            options = {"format_whitelist": _CONTAINERS}
            with av.open(self.path, container_options=options) as container:
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream) or stream.cctx is None:
                    raise UnreadableFileError(f"{self.path}: it has no picture that Manikin can read.")
                yield container, stream
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            reason = str(error.strerror).lower()
            raise UnreadableFileError(f"{self.path}: {reason}. Check the file's name and permissions.") from error
        except av.FFmpegError as error:
            raise UnreadableFileError(
                f"{self.path}: not a video, or a damaged one. Choose a whole MP4, MOV, WebM, MKV or AVI file."
            ) from error


def _layout(stream: av.VideoStream, stored: av.VideoFrame) -> tuple[tuple[int, int], Floats]:
    """A frame's size as shown. Phones store the sensor's rows, and a matrix that turns or mirrors them."""
    matrix = stored.side_data.get("DISPLAYMATRIX")
    display = np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2] / 65536
    width, height = round(stored.width * (stream.sample_aspect_ratio or 1)), stored.height
    return (height, width) if _is_sideways(display) else (width, height), display


def _is_sideways(display: Floats) -> bool:
    return bool(abs(display[0, 1]) > abs(display[0, 0]))


def _in_grey(stored: av.VideoFrame, width: int, height: int) -> Array:
    return stored.to_ndarray(width=width, height=height, format="gray", interpolation="POINT")


def _in_srgb(stored: av.VideoFrame, width: int, height: int) -> Bytes:
    """FFmpeg's own tone mapping takes seconds to start, and shows diffuse white as grey."""
    is_hdr = stored.color_trc in (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
    primaries = _TO_SRGB_PRIMARIES.get(stored.color_primaries)
    if not is_hdr and primaries is None:
        return stored.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")  # type: ignore[return-value]
    signal: Array = stored.to_ndarray(width=width, height=height, format="rgb48le", interpolation="AREA")
    light = _light_levels(stored.color_trc)[signal]
    if stored.color_trc == ColorTrc.ARIB_STD_B67:
        light *= (cv2.transform(light, np.array([[0.2627, 0.6780, 0.0593]])) ** (_HLG_GAMMA - 1))[..., None]
        light *= _HLG_PEAK_NITS / _DIFFUSE_WHITE_NITS
    if primaries is not None:
        light = cv2.transform(light, primaries)
    if is_hdr:  # by the brightest channel, which keeps the hue
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        light *= ((_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak)[..., None]
    return _srgb_levels()[(light.clip(0, 1) * 65535).astype(np.uint16)]


@cache
def _light_levels(transfer: int) -> Floats:
    """Linear light for each 16-bit signal: the scene's from 0 to 1 for HLG, and else with diffuse white at 1."""
    signal = np.linspace(0, 1, 65536)
    light: Array
    if transfer == ColorTrc.ARIB_STD_B67:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    elif transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = nits / _DIFFUSE_WHITE_NITS
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _srgb_levels() -> Bytes:
    signal = np.linspace(0, 1, 65536)
    return to_bytes(np.interp(signal, _light_levels(ColorTrc.IEC61966_2_1), signal))
