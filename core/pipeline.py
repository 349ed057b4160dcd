"""Photo to avatar."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from manikin import resources

from .avatar.document import Avatar, Estimate
from .avatar.figure import Figure
from .avatar.observation import Detection, Observation
from .avatar.trace import TextureTrace
from .base.arrays import Bytes, Floats
from .base.errors import ManikinError
from .base.progress import Progress, Report, ignore
from .body.anatomy import KEYPOINTS
from .editing.sliders import with_estimate
from .fitting.body import fit_body, pixels_per_metre
from .fitting.clothing import fit_clothing
from .fitting.diagnostics import diagnose
from .formats.photo import read_photo
from .networks.devices import choose_device
from .networks.download import backbone_file
from .networks.pose_estimator import PoseEstimator
from .networks.subject import confirm_person, estimate_in_box
from .networks.texture_estimator import TextureEstimator
from .texturing.detail import add_detail
from .texturing.priors import apply_texture_priors

Photo = str | PathLike[str] | Bytes
MOST_PHOTOS = 8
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
        """`backbone` is a folder with DINOv2's weights; `weights` a run or folder with any of ours to use instead."""
        chosen, folder = choose_device(device), Path(weights) if weights else None
        path = backbone_file(Path(backbone) if backbone else None, report)
        report(Progress("Loading the networks", 0))
        self.photos_at_once = 8 if chosen.type == "cuda" else 1  # in threads, whose pictures are batched
        self.pose = PoseEstimator(path, folder, chosen)
        self.texture = TextureEstimator(folder, chosen)


@torch.inference_mode()
def make_avatar(
    photo: Photo,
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
    stages = _Stages(networks, report)
    return Avatar(stages.build([stages.find(photo, box, person, people)], texture_size))


@torch.inference_mode()
def add_photo(
    avatar: Avatar,
    photo: Photo,
    *,
    box: Sequence[float] | None = None,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar with another photo of its person, which replaces what was inferred, or seen less sharply."""
    if len(avatar.observations) >= MOST_PHOTOS:
        raise ManikinError(f"An avatar can have {MOST_PHOTOS} photos, and this one has them.")
    stages = _Stages(networks, report)
    return stages.rebuild(avatar, [*avatar.observations, stages.find(photo, box)])


@torch.inference_mode()
def move_keypoints(
    avatar: Avatar, pixels: Mapping[str, Sequence[float]], *, networks: Networks | None = None, report: Report = ignore
) -> Avatar:
    """The avatar again with keypoints held at `pixels`, by name. Only the stages after the keypoints run."""
    stages = _Stages(networks, report)
    return stages.rebuild(avatar, [stages.corrected(avatar.observations[0], pixels), *avatar.observations[1:]])


@torch.inference_mode()
def choose_box(avatar: Avatar, box: Sequence[float], *, networks: Networks, report: Report = ignore) -> Avatar:
    """Whoever is in another box of the first photo. If it is the same person, their other photos and edits stay."""
    stages, first = _Stages(networks, report), avatar.observations[0]
    found = stages.find(first.photo, box, people=first.people)
    if first.same_person(found):
        return stages.rebuild(avatar, [found, *avatar.observations[1:]])
    return Avatar(stages.build([found], len(avatar.observed)))


@torch.inference_mode()
def estimate_again(avatar: Avatar, *, networks: Networks, report: Report = ignore) -> Avatar:
    """With other weights. The boxes and the keypoints that the user placed stay."""
    stages, old = _Stages(networks, report), avatar.observations[0].keypoints
    first, *others = (stages.find(each.photo, each.box.tolist(), people=each.people) for each in avatar.observations)
    if placed := {KEYPOINTS[index]: old.points[index] for index in np.flatnonzero(old.corrected)}:
        first = stages.corrected(first, placed)
    return stages.rebuild(avatar, [first, *others])


@torch.inference_mode()
def observe_person(photo: Bytes, box: Sequence[float] | None, networks: Networks) -> tuple[Figure, Observation]:
    """The dressed figure in a photo, without its texture."""
    stages = _Stages(networks, ignore)
    fitted = stages.fit(stages.find(photo, box, people=np.zeros((0, 4)) if box else None))
    return fitted.figure, fitted.observation


def warm_up(*, networks: Networks, report: Report = ignore) -> None:
    """Pay the costs of the first photo, such as compiling the rasteriser, before the user has chosen it."""
    make_avatar(resources.SAMPLE_PICTURE, networks=networks, report=report)


@dataclass(frozen=True, eq=False)
class _Fitted:
    figure: Figure
    observation: Observation
    trace: TextureTrace
    colours: Floats
    materials: Bytes


class _Stages:
    """The stages, each reported as it starts and timed."""

    def __init__(self, networks: Networks | None, report: Report) -> None:
        self._given, self._report = networks, report
        self._seconds: dict[str, float] = {}

    @property
    def _networks(self) -> Networks:
        return self._given or _default_networks()

    def find(
        self, photo: Photo, box: Sequence[float] | None, person: int = 0, people: Floats | None = None
    ) -> Detection:
        with self._stage("read"):
            pixels = _checked(photo) if isinstance(photo, np.ndarray) else read_photo(Path(photo))
            given = None if box is None else _within(box, pixels)
        estimator = self._networks.pose
        if people is None:
            with self._stage("people"):
                people = estimator.find_people(pixels)
        with self._stage("pose", found=people):
            if given is None:
                people, keypoints, dense = confirm_person(estimator, pixels, people, person)
            else:
                keypoints, dense = estimate_in_box(estimator, pixels, given)
        with self._stage("face", found=dense):
            keypoints = estimator.refine_face(pixels, keypoints, pixels_per_metre(keypoints))
        return Detection(pixels, people[person] if given is None else given, people, keypoints, dense)

    def corrected(self, found: Detection, pixels: Mapping[str, Sequence[float]]) -> Detection:
        keypoints, estimator = found.keypoints, self._networks.pose
        for name, pixel in pixels.items():
            if name not in KEYPOINTS or np.shape(pixel) != (2,) or not np.isfinite(pixel).all():
                raise ManikinError(f"Give a pixel's x and y, and one of these keypoints: {', '.join(KEYPOINTS)}.")
            keypoints = keypoints.with_correction(KEYPOINTS.index(name), np.array(pixel, float))
        with self._stage("dense_pose"):
            dense = estimator.find_dense_pose(
                estimator.encode(found.photo, found.box, found.dense_pose.crop), keypoints
            )
        return Detection(found.photo, found.box, found.people, keypoints, dense)

    def fit(self, found: Detection) -> _Fitted:
        photo, dense = found.photo, found.dense_pose
        with self._stage("fit"):
            figure, camera = fit_body(found.keypoints, dense, (photo.shape[1], photo.shape[0]))
        with self._stage("texformer"):
            trace, materials = self._networks.texture.infer(photo, dense)
            colours, materials = apply_texture_priors(trace.fused, materials, found)
        observation = Observation(photo, found.box, found.people, found.keypoints, dense, camera)
        with self._stage("clothing"):
            figure = fit_clothing(figure, observation, colours, materials)
        return _Fitted(figure, observation, trace, colours, materials)

    def build(self, detections: Sequence[Detection], texture_size: int) -> Estimate:
        """The first photo gives the figure. Each of the others has one of its own, only to find its texels."""
        first, *others = map(self.fit, detections)
        with self._stage("detail", found=first.figure):
            skirt, observations = first.figure.skirt, tuple(each.observation for each in (first, *others))
            figures = [first.figure, *(replace(o.figure, skirt=skirt and (o.figure.skirt or skirt)) for o in others)]
            texture, observed = add_detail(
                first.colours, first.materials, list(zip(figures, observations, strict=True)), texture_size
            )
            doubts = diagnose(first.figure, observations)
        return Estimate(first.figure, texture, observed, first.trace, observations, self._seconds, doubts)

    def rebuild(self, avatar: Avatar, detections: Sequence[Detection]) -> Avatar:
        return with_estimate(avatar, self.build(detections, len(avatar.observed)))

    @contextmanager
    def _stage(self, name: str, found: object = None) -> Iterator[None]:
        self._report(Progress(_STAGES[name], list(_STAGES).index(name) / len(_STAGES), found))
        started = time.perf_counter()
        with _thread_pools().limit(limits=1, user_api="blas"):  # NumPy's idle threads spin, and starve the networks
            yield
        self._seconds[name] = round(self._seconds.get(name, 0) + time.perf_counter() - started, 4)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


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
