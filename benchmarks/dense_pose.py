"""`manikin dense-pose`: python benchmarks/dense_pose.py [FOLDER | VIDEO]...

A folder holds photos beside DensePose's own NAME_iuv.png, and gives the agreement. A video gives the time and the
flicker. With neither, the video is 720p, of the sample picture as it drifts under a camera's noise.
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from photos import yardstick

from manikin import core, resources
from manikin.core.formats.video import Video
from manikin.core.formats.video_writing import write_video

FLICKER_FRAMES = 30


def agreement(folder, networks):
    rows = []
    for photo in sorted(folder.glob("*.jpg")):
        theirs = core.read_photo(photo.with_name(f"{photo.stem}_iuv.png")).astype(float)
        ours = core.dense_pose(photo, networks=networks).iuv
        first, second = ours[..., 2] > 0, theirs[..., 2] > 0
        same, both = first & (ours[..., 2] == theirs[..., 2]), (first & second).sum()
        rows.append(
            [same.sum() / both, *abs(ours - theirs)[same].mean(axis=0)[1::-1] / 255, both / (first | second).sum()]
        )
        print(f"{photo.stem:20}", "same part {:.3f}, U {:.3f} and V {:.3f} apart, mask IoU {:.3f}".format(*rows[-1]))
    print(f"{'mean':20}", "same part {:.3f}, U {:.3f} and V {:.3f} apart, mask IoU {:.3f}".format(*np.mean(rows, 0)))


def flicker(pictures):
    """The share of people's pixels whose part changes for one frame and then changes back."""
    parts = np.array([picture.iuv[..., 2] for picture in pictures])
    return ((parts[:-2] == parts[2:]) & (parts[1:-1] != parts[2:])).sum() / (parts[1:-1] > 0).sum()


def video(path, networks, folder):
    unit, count = yardstick(), Video(path).frame_count
    alone = flicker(
        core.dense_pose(f.pixels(), networks=networks) for f in islice(Video(path).frames(), FLICKER_FRAMES)
    )
    followed = flicker(islice(core.dense_pose_frames(path, networks=networks), FLICKER_FRAMES))
    print(f"{path.name}: {followed:.2%} of pixels flicker; {alone:.2%} with each frame as a photo")
    for style, output in (("parts", "parts.mp4"), ("iuv", "frames")):
        started, processor = time.perf_counter(), time.process_time()
        core.write_dense_pose(path, folder / output, style=style, overwrite=True, networks=networks)
        seconds, spent = (time.perf_counter() - started) / count, (time.process_time() - processor) / count
        print(f"{output:10} {seconds:.3f} s a frame = {seconds / unit:.2f} yardsticks; processor time {spent:.3f} s")


def drifting(path):
    sample, rng = core.read_photo(resources.SAMPLE_PICTURE), np.random.default_rng(0)
    scale = 720 / len(sample)

    def frame(number):
        matrix = np.array([[scale, 0, 300 + 1.5 * number], [0, scale, 0]])
        picture = cv2.warpAffine(sample, matrix, (1280, 720), borderMode=cv2.BORDER_REPLICATE)
        return number / 30, (picture + rng.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)

    write_video(path, map(frame, range(120)), 30)
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        loaded = core.Networks()
        for named in [Path(name) for name in sys.argv[1:]] or [drifting(Path(scratch, "drifting.mp4"))]:
            agreement(named, loaded) if named.is_dir() else video(named, loaded, Path(scratch))
