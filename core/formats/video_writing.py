"""Videos out: MP4 that any player shows, or lossless Matroska where pixels are numbers."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import Colorspace

from ..base.arrays import Bytes
from ..base.files import replacing

LOSSY, LOSSLESS = ".mp4", ".mkv"
_TICK = Fraction(1, 120_000)  # seconds; all the usual frame rates are whole numbers of it


def write_video(path: Path, frames: Iterable[tuple[float, Bytes]], frame_rate: float) -> None:
    """`frames` are seconds and RGB pictures of one size. The suffix chooses the kind."""
    lossless = path.suffix == LOSSLESS
    with replacing(path) as temporary, av.open(temporary, "w") as container:
        options = {"qp": "0", "preset": "ultrafast"} if lossless else {"crf": "10", "preset": "superfast"}
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264rgb" if lossless else "libx264", rate, options)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = stream.cctx.time_base = _TICK
        tick = -1
        for seconds, picture in frames:
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            if tick < 0:
                stream.cctx.width, stream.cctx.height = frame.width, frame.height
                # Halved colour needs even sides.
                halved = "yuv444p" if frame.width % 2 or frame.height % 2 else "yuv420p"
                stream.cctx.pix_fmt = "rgb24" if lossless else halved
                if not lossless:  # which readers assume if they do not look
                    stream.cctx.colorspace = Colorspace.ITU601
            tick = max(round(seconds / _TICK), tick + 1)
            frame.pts, frame.time_base = tick, _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
