"""Photo to avatar. This module only puts the stages in order; what a stage does belongs in the folder that it calls.

First come the calls of the API, then `_Stages`, from the photo to the texture:

locate     who is in the photo and which way is up    detection/
match      which of them an added photo is of         detection/
describe   what else the networks see of that person  networks/
fit        the figure in one photo                    fitting/
build      one texture from all the photos            texturing/
"""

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
from .avatar.observation import DensePose, Detection, Keypoints, Observation
from .avatar.trace import TextureTrace
from .base.arrays import Bytes, Floats
from .base.errors import DifferentPersonError, ManikinError
from .base.progress import Progress, Report, ignore
from .detection.matching import best_match
from .detection.subject import Subject, find_subject, find_subject_in_box, person_in_box
from .editing.sliders import with_estimate
from .fitting.body import fit_bodies, pixels_per_metre
from .fitting.clothing import fit_clothing
from .fitting.cuts import fit_cuts
from .fitting.diagnostics import diagnose
from .fitting.labels import settled_labels
from .formats.boxes import box_within
from .formats.photo import Photo, pixels_of
from .networks.devices import choose_device
from .networks.download import backbone_file
from .networks.garment_estimator import GarmentEstimator
from .networks.people import People
from .networks.pose_estimator import EncodedCrop, PoseEstimator
from .networks.texture_estimator import TextureEstimator
from .outfit.parts import Part
from .pictures.sketch import Sketch
from .texturing.detail import add_detail
from .texturing.priors import apply_texture_priors

MOST_PHOTOS = 8
TEXTURE_SIZES = (512, 1024, 2048, 4096)
_STAGES = {
    "read": "Reading the photo",
    "people": "Finding people",
    "pose": "Estimating the pose",
    "sketch": "Sketching the figure",
    "match": "Comparing the photos",
    "dense_pose": "Estimating the dense pose",
    "face": "Looking at the face",
    "garments": "Telling the garments apart",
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
        self.garments = GarmentEstimator(folder, chosen)
        self.texture = TextureEstimator(folder, chosen)


@torch.inference_mode()
def make_avatar(
    photo: Photo,
    *,
    box: Sequence[float] | None = None,
    person: int = 0,
    people: Floats | None = None,
    texture_size: int | None = None,
    networks: Networks | None = None,
    report: Report = ignore,
    sketch: bool = False,
) -> Avatar:
    """The avatar of one person in a photo, which is a file or an (H, W, 3) array of RGB bytes.

    The person is the one in `box` (x, y, w, h), or else number `person` of those found, the most prominent being 0.
    Passing the boxes of the photo's `people` saves finding them again. A sideways or upside-down photo is turned:
    these boxes are in the photo as given, and the avatar holds the upright one. With `sketch`, `report` gets a rough
    textured figure as soon as the person is found.
    """
    if box is not None and person:
        raise ManikinError("Both `box` and `person` choose the person. Leave one out.")
    if texture_size not in (None, *TEXTURE_SIZES):
        raise ManikinError(f"The texture's size must be one of {TEXTURE_SIZES}, not {texture_size}.")
    stages = _Stages(networks, report)
    subject = stages.locate(photo, box, person, people)
    if sketch:
        stages.sketch(subject)
    return Avatar(stages.build([stages.describe(subject)], texture_size))


@torch.inference_mode()
def add_photo(
    avatar: Avatar,
    photo: Photo,
    *,
    box: Sequence[float] | None = None,
    force: bool = False,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar with another photo of its person, which replaces what was inferred, or seen less sharply.

    From a group it takes whoever matches. If nobody does it raises `DifferentPersonError`, or with `force` takes the
    most prominent person, or the one in `box`.
    """
    if len(avatar.observations) >= MOST_PHOTOS:
        raise ManikinError(f"An avatar can have {MOST_PHOTOS} photos, and this one has them.")
    stages = _Stages(networks, report)
    subject = stages.locate(photo, box)
    match = stages.match(subject, avatar.observations, among_all=box is None)
    if not (match or force):
        name = "" if isinstance(photo, np.ndarray) else f"{photo}: "
        raise DifferentPersonError(
            f"{name}This photo seems to show someone else, or other clothes, so it was not added."
        )
    return stages.rebuild(avatar, [*avatar.observations, stages.describe(match or subject)])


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
    found = stages.find_again(first, box)
    if first.same_person(found):
        return stages.rebuild(avatar, [found, *avatar.observations[1:]])
    return Avatar(stages.build([found], None))


@torch.inference_mode()
def remake(avatar: Avatar, *, networks: Networks | None = None, report: Report = ignore) -> Avatar:
    """From its stored photos, with these weights. The edits, the boxes and the keypoints that the user placed stay."""
    stages = _Stages(networks, report)
    first, *others = (stages.find_again(each, each.box.tolist()) for each in avatar.observations)
    if placed := avatar.observations[0].keypoints.corrections:
        first = stages.corrected(first, placed)
    return stages.rebuild(avatar, [first, *others])


@torch.inference_mode()
def observe_person(photo: Bytes, box: Sequence[float] | None, networks: Networks) -> tuple[Figure, Observation]:
    """The dressed figure in a photo, without its texture."""
    stages = _Stages(networks, ignore)
    subject = stages.locate_as_is(photo, box, people=np.zeros((0, 4))) if box else stages.locate(photo, None)
    fitted = stages.fit(stages.describe(subject))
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

    def locate(
        self, photo: Photo, box: Sequence[float] | None, person: int = 0, people: Floats | None = None
    ) -> Subject:
        """Who the avatar is of, with their keypoints and dense pose, in the photo turned upright."""
        with self._stage("read"):
            pixels = pixels_of(photo)
            given = None if box is None else box_within(box, pixels)
        estimator = self._networks.pose
        with self._stage("people"):
            found = estimator.find_people(pixels) if people is None else People.known(people)
        with self._stage("pose", found=found.boxes):
            if given is None:
                return find_subject(estimator, pixels, found, person)
            return find_subject_in_box(estimator, pixels, found, given)

    def locate_as_is(self, photo: Bytes, box: Sequence[float], people: Floats, turns: int = 0) -> Subject:
        """In a photo whose people are known, and which is to be turned no further."""
        with self._stage("pose", found=people):
            return Subject(person_in_box(self._networks.pose, photo, box_within(box, photo)), people, turns)

    def match(self, subject: Subject, known: Sequence[Detection], among_all: bool) -> Subject | None:
        with self._stage("match"):
            return best_match(self._networks.pose, subject, known, among_all)

    def sketch(self, subject: Subject) -> None:
        person = subject.person
        found = Detection(person.photo, person.box, subject.people, person.keypoints, person.dense_pose)
        with self._stage("sketch"):
            [(figure, camera)] = fit_bodies([found])
        self._announce("sketch", Sketch.of(figure, camera, found))

    def describe(self, subject: Subject) -> Detection:
        """All else that networks read from the photo of a person, once it is settled who that is."""
        estimator, person = self._networks.pose, subject.person
        photo, keypoints, dense = person.photo, person.keypoints, person.dense_pose
        with self._stage("face", found=None if subject.turns else dense):  # a window still shows the unturned photo
            keypoints = estimator.refine_face(photo, keypoints, pixels_per_metre(keypoints))
        dense = self.with_garments(dense, person.encoded, keypoints)
        return Detection(photo, person.box, subject.people, replace(keypoints, turns=subject.turns), dense)

    def find_again(self, earlier: Detection, box: Sequence[float]) -> Detection:
        return self.describe(self.locate_as_is(earlier.photo, box, earlier.people, earlier.keypoints.turns))

    def corrected(self, found: Detection, pixels: Mapping[str, Sequence[float]]) -> Detection:
        keypoints, estimator = found.keypoints.with_corrections(pixels), self._networks.pose
        with self._stage("dense_pose"):
            encoded = estimator.encode(found.photo, found.box, found.dense_pose.crop)
            dense = estimator.find_dense_pose(encoded, keypoints)
        dense = self.with_garments(dense, encoded, keypoints)  # again, since the mask may have changed
        return Detection(found.photo, found.box, found.people, keypoints, dense)

    def with_garments(self, dense: DensePose, encoded: EncodedCrop, keypoints: Keypoints) -> DensePose:
        with self._stage("garments"):
            dense = replace(dense, garments=self._networks.garments.find(encoded, dense))
            return settled_labels(dense, encoded.photo, pixels_per_metre(keypoints))

    def fit(self, found: Detection, worn: tuple[Part, ...] = ()) -> _Fitted:
        photo, dense = found.photo, found.dense_pose
        with self._stage("fit"):
            [(figure, camera)] = fit_bodies([found])
            observation = Observation(photo, found.box, found.people, found.keypoints, dense, camera)
            figure = replace(figure, parts=worn or fit_cuts([(figure, observation)]))
        with self._stage("texformer"):
            trace, materials = self._networks.texture.infer(photo, dense, figure.parts)
            colours = apply_texture_priors(trace.fused, materials, dense, photo)
        with self._stage("clothing"):
            figure = fit_clothing(figure, observation, colours, materials, worn)
        return _Fitted(figure, observation, trace, colours, materials)

    def build(self, detections: Sequence[Detection], texture_size: int | None) -> Estimate:
        """The first photo gives the figure. Each of the others has one of its own, only to find its texels."""
        first = self.fit(detections[0])
        fits = [first, *(self.fit(each, first.figure.parts) for each in detections[1:])]
        with self._stage("detail", found=Sketch.of(first.figure, first.observation.camera, first.observation)):
            observations = tuple(each.observation for each in fits)
            maps = add_detail(
                first.colours, first.materials, [(each.figure, each.observation) for each in fits], texture_size
            )
            trace, doubts = replace(first.trace, atlas=first.figure.atlas), diagnose(first.figure, observations)
        return Estimate(
            first.figure,
            maps.texture,
            maps.observed,
            trace,
            observations,
            self._seconds,
            doubts,
            maps.normal_map,
            maps.light,
        )

    def rebuild(self, avatar: Avatar, detections: Sequence[Detection]) -> Avatar:
        return with_estimate(avatar, self.build(detections, len(avatar.observed) if avatar.figure.parts else None))

    def _announce(self, name: str, found: object) -> None:
        self._report(Progress(_STAGES[name], list(_STAGES).index(name) / len(_STAGES), found))

    @contextmanager
    def _stage(self, name: str, found: object = None) -> Iterator[None]:
        self._announce(name, found)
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
