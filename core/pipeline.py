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

from .arrays import Bytes, Floats
from .avatar.document import Avatar, Estimate
from .avatar.figure import Figure
from .avatar.sighting import Finding, Sighting
from .avatar.sliders import with_estimate
from .avatar.trace import TextureTrace
from .body.anatomy import KEYPOINTS
from .devices import choose_device
from .doubts import doubts_about
from .download import backbone_file
from .errors import ManikinError
from .fit.body import fit_body, pixels_per_metre
from .fit.clothing import fit_clothing
from .formats.photo import read_photo
from .pose.estimator import PoseEstimator
from .pose.subject import confirm_person, estimate_in_box
from .progress import Progress, Report, ignore
from .texture.detail import add_detail
from .texture.estimator import TextureEstimator
from .texture.limits import within_reason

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
    work = _Work(networks, report)
    return Avatar(work.build([work.find(photo, box, person, people)], texture_size))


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
    if len(avatar.sightings) >= MOST_PHOTOS:
        raise ManikinError(f"An avatar can have {MOST_PHOTOS} photos, and this one has them.")
    work = _Work(networks, report)
    return work.rebuild(avatar, [*avatar.sightings, work.find(photo, box)])


@torch.inference_mode()
def move_keypoints(
    avatar: Avatar, pixels: Mapping[str, Sequence[float]], *, networks: Networks | None = None, report: Report = ignore
) -> Avatar:
    """The avatar again with keypoints held at `pixels`, by name. Only the stages after the keypoints run."""
    work = _Work(networks, report)
    return work.rebuild(avatar, [work.corrected(avatar.sightings[0], pixels), *avatar.sightings[1:]])


@torch.inference_mode()
def choose_box(avatar: Avatar, box: Sequence[float], *, networks: Networks, report: Report = ignore) -> Avatar:
    """Whoever is in another box of the first photo. If it is the same person, their other photos and edits stay."""
    work, first = _Work(networks, report), avatar.sightings[0]
    found = work.find(first.photo, box, people=first.people)
    if first.same_person(found):
        return work.rebuild(avatar, [found, *avatar.sightings[1:]])
    return Avatar(work.build([found], len(avatar.observed)))


@torch.inference_mode()
def estimate_again(avatar: Avatar, *, networks: Networks, report: Report = ignore) -> Avatar:
    """With other weights. The boxes and the keypoints that the user placed stay."""
    work, old = _Work(networks, report), avatar.sightings[0].keypoints
    first, *others = (work.find(each.photo, each.box.tolist(), people=each.people) for each in avatar.sightings)
    if placed := {KEYPOINTS[index]: old.points[index] for index in np.flatnonzero(old.corrected)}:
        first = work.corrected(first, placed)
    return work.rebuild(avatar, [first, *others])


@torch.inference_mode()
def sight_person(photo: Bytes, box: Sequence[float] | None, networks: Networks) -> tuple[Figure, Sighting]:
    """The dressed figure in a photo, without its texture."""
    work = _Work(networks, ignore)
    fitted = work.fit(work.find(photo, box, people=np.zeros((0, 4)) if box else None))
    return fitted.figure, fitted.sighting


def warm_up(*, networks: Networks, report: Report = ignore) -> None:
    """Pay the costs of the first photo, such as compiling the rasteriser, before the user has chosen it."""
    make_avatar(resources.SAMPLE_PICTURE, networks=networks, report=report)


@dataclass(frozen=True, eq=False)
class _Fitted:
    figure: Figure
    sighting: Sighting
    trace: TextureTrace
    colours: Floats
    materials: Bytes


class _Work:
    """The stages, each reported as it starts and timed."""

    def __init__(self, networks: Networks | None, report: Report) -> None:
        self._given, self._report = networks, report
        self._seconds: dict[str, float] = {}

    @property
    def _networks(self) -> Networks:
        return self._given or _default_networks()

    def find(self, photo: Photo, box: Sequence[float] | None, person: int = 0, people: Floats | None = None) -> Finding:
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
        return Finding(pixels, people[person] if given is None else given, people, keypoints, dense)

    def corrected(self, found: Finding, pixels: Mapping[str, Sequence[float]]) -> Finding:
        keypoints, estimator = found.keypoints, self._networks.pose
        for name, pixel in pixels.items():
            if name not in KEYPOINTS or np.shape(pixel) != (2,) or not np.isfinite(pixel).all():
                raise ManikinError(f"Give a pixel's x and y, and one of these keypoints: {', '.join(KEYPOINTS)}.")
            keypoints = keypoints.with_correction(KEYPOINTS.index(name), np.array(pixel, float))
        with self._stage("dense_pose"):
            dense = estimator.find_dense_pose(estimator.look(found.photo, found.box, found.dense_pose.crop), keypoints)
        return Finding(found.photo, found.box, found.people, keypoints, dense)

    def fit(self, found: Finding) -> _Fitted:
        photo, dense = found.photo, found.dense_pose
        with self._stage("fit"):
            figure, camera = fit_body(found.keypoints, dense, (photo.shape[1], photo.shape[0]))
        with self._stage("texformer"):
            trace, materials = self._networks.texture.infer(photo, dense)
            colours, materials = within_reason(trace.fused, materials, found)
        sighting = Sighting(photo, found.box, found.people, found.keypoints, dense, camera)
        with self._stage("clothing"):
            figure = fit_clothing(figure, sighting, colours, materials)
        return _Fitted(figure, sighting, trace, colours, materials)

    def build(self, findings: Sequence[Finding], texture_size: int) -> Estimate:
        """The first photo gives the figure. Each of the others has one of its own, only to find its texels."""
        first, *others = map(self.fit, findings)
        with self._stage("detail", found=first.figure):
            skirt, sightings = first.figure.skirt, tuple(each.sighting for each in (first, *others))
            figures = [first.figure, *(replace(o.figure, skirt=skirt and (o.figure.skirt or skirt)) for o in others)]
            texture, observed = add_detail(
                first.colours, first.materials, list(zip(figures, sightings, strict=True)), texture_size
            )
            doubts = doubts_about(first.figure, sightings)
        return Estimate(first.figure, texture, observed, first.trace, sightings, self._seconds, doubts)

    def rebuild(self, avatar: Avatar, findings: Sequence[Finding]) -> Avatar:
        return with_estimate(avatar, self.build(findings, len(avatar.observed)))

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
