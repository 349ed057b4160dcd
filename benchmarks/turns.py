"""A video of one turn to an avatar: python benchmarks/turns.py [VIDEO]

With no video, it films the sample's avatar for ten seconds at 1080 x 1920 and 30 frames a second.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from photos import timed, yardstick

from manikin import core, resources
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit

SIZE, FRAMES, RATE, BITS = (1080, 1920), 300, 30, 16_000_000


def film(avatar, path):
    """With noise, so that the stream is as dear to decode as a phone's."""
    surface, random = core.surface_of(avatar.figure, "rest"), np.random.default_rng(0)
    noise = random.integers(0, 6, (SIZE[1] + FRAMES, SIZE[0], 3), np.uint8)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height, stream.cctx.bit_rate = *SIZE, BITS
        for number in range(FRAMES):
            camera = Orbit.framing(surface.vertices, SIZE[0] / SIZE[1], 360 * number / FRAMES).camera(SIZE)
            drawn, top = draw(surface, avatar.texture, camera, 0.5), random.integers(FRAMES)
            picture = np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200]))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.add(picture, noise[top : top + SIZE[1]]))))
        container.mux(stream.encode())
    return path


def main(video=None):
    unit, networks = yardstick(), core.Networks()
    sample = core.make_avatar(resources.SAMPLE_PICTURE, networks=networks)
    with tempfile.TemporaryDirectory() as folder:
        video = video or film(sample, Path(folder, "turn.mp4"))
        avatar, seconds = timed(core.make_avatar, video, networks=networks)
        print(f"avatar in memory: {seconds:.1f} s = {seconds / unit:.0f} yardsticks, {len(avatar.observations)} frames")
        print(", ".join(f"{name} {value:.1f}" for name, value in avatar.seconds.items()))
        child = subprocess.Popen([sys.executable, "-m", "manikin.cli", "avatar", video, "-o", folder])
        (_, _, usage), seconds = timed(os.wait4, child.pid, 0)
    print(f"`manikin avatar`, whole process: {seconds:.1f} s = {seconds / unit:.0f} yardsticks")
    print(f"its processor time: {usage.ru_utime + usage.ru_stime:.1f} s; peak memory: {usage.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
