"""Small videos for tests."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorPrimaries

from manikin import core
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit


def write_video(path, pictures, *, codec="libx264", times=None, turn=0, mirror=False, transfer=None):
    """`turn` is in degrees anticlockwise. With an HDR `transfer`, the pictures are 16-bit signals in BT.2020."""
    with av.open(str(path), "w") as container:
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 10, options={"crf": "12", "preset": "ultrafast", **quiet})
        stream.time_base = stream.cctx.time_base = Fraction(1, 600)
        stream.set_display_rotation(turn, hflip=mirror)
        if transfer:
            stream.cctx.pix_fmt, stream.cctx.colorspace = "yuv420p10le", 9
            stream.cctx.color_trc, stream.cctx.color_primaries = transfer, ColorPrimaries.BT2020
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb48le" if transfer else "rgb24")
            if transfer:
                frame = frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1)
            if not number:
                stream.cctx.width, stream.cctx.height = frame.width, frame.height
            frame.pts, frame.time_base = round(600 * (times[number] if times else number / 10)), Fraction(1, 600)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def seen_from(avatar, yaw, size=(600, 900), pose="standing"):
    """The avatar before a plain wall."""
    surface = core.surface_of(core.set_pose(avatar, pose).figure)
    drawn = draw(surface, avatar.texture, Orbit.framing(surface.vertices, 2 / 3, yaw).camera(size), 0.5)
    return np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200]))


def write_turn(path, avatar, yaws, change=lambda picture, yaw: picture):
    """Four frames a second, each of which the follower looks at."""
    pictures = (change(seen_from(avatar, yaw, (400, 600)), yaw) for yaw in yaws)
    return write_video(path, pictures, times=[number / 4 for number in range(len(yaws))])
