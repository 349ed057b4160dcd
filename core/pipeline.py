"""Photo to avatar."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError

from manikin import resources

from .arrays import Bytes, Floats
from .avatar.document import Avatar, DensePose, Keypoints, Sighting
from .body.anatomy import KEYPOINTS
from .devices import choose_device
from .errors import BackboneUnavailableError, ManikinError
from .fit.body import fit_body, pixels_per_metre
from .fit.clothing import fit_clothing
from .formats.photo import read_photo
from .pose.download import SOURCE, backbone_file
from .pose.estimator import PoseEstimator
from .pose.subject import confirm_person, estimate_in_box
from .progress import Progress, Report, ignore
from .texture.detail import add_detail
from .texture.estimator import TextureEstimator

TEXTURE_SIZES = (512, 1024, 2048)
_STAGES = {
    "read": "Reading the photo",
    "people": "Finding people",
    "pose": "Estimating the pose",
    "dense_pose": "Estimating the dense pose",
    "face": "Looking at the face",
    "fit": "Fitting the body",
    "texformer": "Inferring the texture",
    "clothing": "Fitting the clothes",
    "detail": "Adding the photo's detail",
}


class Networks:
    """The loaded networks. Loading takes about a second, so keep one for many photos."""

    def __init__(
        self,
        device: str = "auto",
        backbone: str | PathLike[str] | None = None,
        weights: str | PathLike[str] | None = None,
        report: Report = ignore,
    ) -> None:
        """`backbone` is a folder with DINOv2's weights; `weights` a folder with ours, in place of those shipped."""
        chosen, folder = choose_device(device), Path(weights or resources.WEIGHTS)
        path = backbone_file(Path(backbone) if backbone else None, report)
        report(Progress("Loading the networks", 0))
        try:
            self.pose = PoseEstimator(path, folder, chosen)
        except (SafetensorError, KeyError) as error:
            raise BackboneUnavailableError(f"{path}: not DINOv2-small's weights, or damaged. Get {SOURCE}.") from error
        self.texture = TextureEstimator(folder, chosen)


@torch.inference_mode()
def make_avatar(
    photo: str | PathLike[str] | Bytes,
    *,
    box: Sequence[float] | None = None,
    person: int = 0,
    people: Floats | None = None,
    texture_size: int = 1024,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar of one person in a photo, which is a file or an (H, W, 3) array of RGB bytes.

    The person is the one in `box` (x, y, w, h), or else number `person` of those found, the most prominent being 0.
    Passing the `people` of an earlier avatar of this photo saves finding them again.
    """
    if texture_size not in TEXTURE_SIZES:
        raise ManikinError(f"The texture's size must be one of {TEXTURE_SIZES}, not {texture_size}.")
    stage = Stages(report)
    with stage("read"):
        pixels = _checked(photo) if isinstance(photo, np.ndarray) else read_photo(Path(photo))
        given = None if box is None else _within(box, pixels)
    networks = networks or _default_networks()
    if people is None:
        with stage("people"):
            people = networks.pose.find_people(pixels)
    with stage("pose"):
        if given is None:
            people, keypoints, dense = confirm_person(networks.pose, pixels, people, person)
        else:
            keypoints, dense = estimate_in_box(networks.pose, pixels, given)
    with stage("face"):
        keypoints = networks.pose.refine_face(pixels, keypoints, pixels_per_metre(keypoints))
    chosen = people[person] if given is None else given
    return _build(pixels, chosen, people, keypoints, dense, texture_size, networks, stage)


@torch.inference_mode()
def move_keypoints(
    avatar: Avatar, pixels: Mapping[str, Sequence[float]], *, networks: Networks | None = None, report: Report = ignore
) -> Avatar:
    """The avatar again with keypoints held at `pixels`, by name. Only the stages after the keypoints run."""
    networks, stage, old = networks or _default_networks(), Stages(report), avatar.sightings[0]
    keypoints = old.keypoints
    for name, pixel in pixels.items():
        if name not in KEYPOINTS or np.shape(pixel) != (2,) or not np.isfinite(pixel).all():
            raise ManikinError(f"Give a pixel's x and y, and one of these keypoints: {', '.join(KEYPOINTS)}.")
        keypoints = keypoints.with_correction(KEYPOINTS.index(name), np.array(pixel, float))
    with stage("dense_pose"):
        dense = networks.pose.find_dense_pose(networks.pose.look(old.photo, old.box, old.dense_pose.crop), keypoints)
    return _build(old.photo, old.box, old.people, keypoints, dense, len(avatar.texture), networks, stage)


def warm_up(*, networks: Networks, report: Report = ignore) -> None:
    """Pay the costs of the first photo, such as compiling the rasteriser, before the user has chosen it."""
    make_avatar(resources.SAMPLE_PICTURE, networks=networks, report=report)


def _build(
    photo: Bytes,
    box: Floats,
    people: Floats,
    keypoints: Keypoints,
    dense: DensePose,
    texture_size: int,
    networks: Networks,
    stage: "Stages",
) -> Avatar:
    with stage("fit"):
        figure, camera = fit_body(keypoints, dense, (photo.shape[1], photo.shape[0]))
    with stage("texformer"):
        trace, materials = networks.texture.infer(photo, dense)
    with stage("clothing"):
        figure = fit_clothing(figure, materials, dense, camera)
    with stage("detail"):
        sighting = Sighting(photo, box, people, keypoints, dense, camera)
        texture, observed = add_detail(trace.fused, materials, figure, sighting, texture_size)
    return Avatar(figure, texture, observed, trace, (sighting,), stage.seconds)


class Stages:
    """Reports each stage as it starts, and times it."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        self._report(Progress(_STAGES[name], list(_STAGES).index(name) / len(_STAGES)))
        started = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - started, 4)


@cache
def _default_networks() -> Networks:
    return Networks()


def _checked(pixels: Bytes) -> Bytes:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise ManikinError(f"A photo must be (height, width, 3) RGB bytes, not {pixels.shape} of {pixels.dtype}.")
    return np.array(pixels, order="C")


def _within(box: Sequence[float], photo: Bytes) -> Floats:
    values, size = np.array(box, float), photo.shape[1::-1]
    if values.shape == (4,):
        low, high = np.clip(values[:2], 0, size), np.clip(values[:2] + values[2:], 0, size)
        if (high - low >= 4).all():
            return np.concatenate([low, high - low])
    raise ManikinError(f"The box {list(box)} is not x, y, width, height within this photo of {size[0]} x {size[1]}.")
