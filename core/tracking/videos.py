"""The dense pose of everyone in each frame of a video."""

import math
from collections.abc import Iterator
from itertools import chain, groupby
from os import PathLike

import torch

from ..formats.video import Video
from ..networks.loaded import Networks, default_networks, one_blas_thread
from ..pictures.dense_pose import DensePosePicture
from .key_frames import key_frames
from .smoothing import Moment, steadied
from .tracks import Tracker


def dense_pose_frames(video: str | PathLike[str], *, networks: Networks | None = None) -> Iterator[DensePosePicture]:
    """One for each frame, as they are asked for. A person keeps their number until a cut."""
    pictures = _pictures(Video(video, math.inf), Tracker((networks or default_networks()).pose.coarse()))

    def step() -> DensePosePicture | None:
        with torch.inference_mode(), one_blas_thread():  # but not while the caller has a frame
            return next(pictures, None)

    return iter(step, None)


def _pictures(video: Video, tracker: Tracker) -> Iterator[DensePosePicture]:
    for _, keys in groupby(key_frames(video.frames()), lambda key: key.shot):
        first = next(keys)
        moments = (Moment(key.times, key.bodies) for key in tracker.follow(chain([first], keys)))
        for seconds, bodies in steadied(moments):
            yield DensePosePicture.of(bodies, first.size, seconds)
