"""Photo to avatar. This module only puts the stages in order; what a stage does belongs in the folder that it calls.

First come the calls of the API, then `_Stages`, from the photo to the texture:

locate     who is in the photo and which way is up    detection/
match      which of them an added photo is of         detection/
follow     which frames of a video show each side     detection/
describe   what else the networks see of that person  networks/
fit        one figure in all the photos               fitting/
build      one texture from all the photos            texturing/
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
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
from .avatar.known import NOTHING, Known
from .avatar.observation import DensePose, Detection, Keypoints, Observation
from .avatar.trace import TextureTrace
from .base.arrays import Bytes, Floats
from .base.errors import DifferentPersonError, ManikinError, NobodyFoundError
from .base.progress import Progress, Report, ignore
from .detection.following import follow
from .detection.matching import best_match
from .detection.subject import Subject, find_subject, find_subject_in_box, person_in_box
from .editing.sliders import with_estimate
from .fitting.agreement import with_agreed_labels
from .fitting.body import at_known_height, fit_bodies
from .fitting.clothing import fit_clothing
from .fitting.cuts import fit_cuts
from .fitting.diagnostics import diagnose
from .fitting.head import fit_heads
from .fitting.joint import View, fit_outfit, front_first
from .fitting.labels import settled_labels
from .fitting.lens import pixels_per_metre
from .formats.boxes import box_within
from .formats.exif import stated_focal
from .formats.photo import Photo, pixels_of
from .formats.video import Video, is_video
from .networks.devices import choose_device
from .networks.download import backbone_file
from .networks.garment_estimator import GarmentEstimator
from .networks.landmark_estimator import LandmarkEstimator
from .networks.people import People
from .networks.pose_estimator import EncodedCrop, PoseEstimator
from .networks.texture_estimator import TextureEstimator
from .outfit.parts import Part
from .pictures.sketch import Sketch
from .texturing.detail import add_detail
from .texturing.priors import apply_texture_priors

MOST_PHOTOS = 16
_VIDEO_STILLS = (0.5, 0.25, 0.75)  # shares of its length, at which the person is looked for
TEXTURE_SIZES = (512, 1024, 2048, 4096)
_STAGES = {
    "read": "Reading the photo",
    "people": "Finding people",
    "pose": "Estimating the pose",
    "sketch": "Sketching the figure",
    "follow": "Following the person",
    "match": "Comparing the photos",
    "dense_pose": "Estimating the dense pose",
    "face": "Looking at the face and hands",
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
        self.landmarks = LandmarkEstimator(self.pose.backbone, folder, chosen)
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
    height: float | None = None,
    mass: float | None = None,
    focal: float | None = None,
    networks: Networks | None = None,
    report: Report = ignore,
    sketch: bool = False,
) -> Avatar:
    """The avatar of one person in a photo, which is a file or an (H, W, 3) array of RGB bytes.

    The person is the one in `box` (x, y, w, h), or else number `person` of those found, the most prominent being 0.
    Passing the boxes of the photo's `people` saves finding them again. A sideways or upside-down photo is turned:
    these boxes are in the photo as given, and the avatar holds the upright one. With `sketch`, `report` gets a rough
    textured figure as soon as the person is found.

    The fit keeps to the true `height` in centimetres and `mass` in kilograms. `focal` is the lens's focal length in
    pixels, which is otherwise read from the file.

    The file may be a video in which the person turns round. They are chosen in its middle frame.
    """
    if box is not None and person:
        raise ManikinError("Both `box` and `person` choose the person. Leave one out.")
    if texture_size not in (None, *TEXTURE_SIZES):
        raise ManikinError(f"The texture's size must be one of {TEXTURE_SIZES}, not {texture_size}.")
    if focal is not None and not 1 <= focal < np.inf:
        raise ManikinError(f"The focal length is in pixels, so it cannot be {focal:g}.")
    stages, known = _Stages(networks, report), Known(height, mass)
    if not isinstance(photo, np.ndarray) and is_video(photo):
        return Avatar(stages.build(stages.follow(Video(photo), box, person), texture_size, known))
    subject = stages.locate(photo, box, person, people)
    if sketch:
        stages.sketch(subject)
    return Avatar(stages.build([stages.describe(subject, focal or stated_focal(photo))], texture_size, known))


@torch.inference_mode()
def add_photos(
    avatar: Avatar,
    photos: Sequence[Photo],
    *,
    boxes: Sequence[Sequence[float] | None] | None = None,
    force: bool = False,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar fitted again, to its own photos and these others of its person.

    From a group it takes whoever matches. If nobody does it raises `DifferentPersonError`, or with `force` takes the
    most prominent person, or the one in that photo's box.
    """
    if len(avatar.observations) + len(photos) > MOST_PHOTOS:
        raise ManikinError(f"An avatar can have {MOST_PHOTOS} photos, and this one has {len(avatar.observations)}.")
    stages, known = _Stages(networks, report), list[Detection](avatar.observations)
    waiting = []
    for photo, box in zip(photos, boxes or [None] * len(photos), strict=True):
        name = "" if isinstance(photo, np.ndarray) else f"{photo}: "
        try:
            waiting.append((name, stages.locate(photo, box), box is None))
        except ManikinError as error:
            raise type(error)(name + str(error).removeprefix(name)) from None
    added: dict[int, Detection] = {}
    while left := [number for number in range(len(waiting)) if number not in added]:
        # A back may match only a side that comes later.
        matches = ((n, stages.match(waiting[n][1], [*known, *added.values()], waiting[n][2])) for n in left)
        number, match = next((each for each in matches if each[1]), (left[0], None))
        if not (match or force):
            raise DifferentPersonError(
                f"{waiting[number][0]}This photo seems to show someone else, or other clothes, so it was not added."
            )
        added[number] = stages.describe(match or waiting[number][1], stated_focal(photos[number]))
    return stages.rebuild(avatar, [*known, *(added[number] for number in sorted(added))])


def add_photo(
    avatar: Avatar,
    photo: Photo,
    *,
    box: Sequence[float] | None = None,
    force: bool = False,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """As `add_photos`, for one."""
    return add_photos(avatar, [photo], boxes=[box], force=force, networks=networks, report=report)


@torch.inference_mode()
def remove_photo(avatar: Avatar, photo: int, *, networks: Networks | None = None, report: Report = ignore) -> Avatar:
    """The avatar fitted again without `observations[photo]`. If that was the main one, the next takes its place."""
    others = _all_but(avatar, photo)
    if not others:
        raise ManikinError("This is the avatar's only photo, so it cannot be removed.")
    return _Stages(networks, report).rebuild(avatar, others)


@torch.inference_mode()
def set_main_photo(avatar: Avatar, photo: int, *, networks: Networks | None = None, report: Report = ignore) -> Avatar:
    """The avatar in the pose, and before the camera, of `observations[photo]`, which moves to the front."""
    others = _all_but(avatar, photo)
    return _Stages(networks, report).rebuild(avatar, [avatar.observations[photo], *others]) if photo else avatar


@torch.inference_mode()
def move_keypoints(
    avatar: Avatar,
    pixels: Mapping[str, Sequence[float]],
    *,
    photo: int = 0,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar again with keypoints of `observations[photo]` held at `pixels`, by name."""
    stages, detections = _Stages(networks, report), _all_but(avatar, photo)
    detections.insert(photo, stages.corrected(avatar.observations[photo], pixels))
    return stages.rebuild(avatar, detections)


@torch.inference_mode()
def choose_box(
    avatar: Avatar, box: Sequence[float], *, photo: int = 0, networks: Networks, report: Report = ignore
) -> Avatar:
    """Whoever is in another box of a photo. Someone else in the main photo gets an avatar of that photo alone."""
    stages, others = _Stages(networks, report), _all_but(avatar, photo)
    found = stages.find_again(avatar.observations[photo], box)
    if photo or avatar.observations[0].same_person(found):
        return stages.rebuild(avatar, [*others[:photo], found, *others[photo:]])
    return Avatar(stages.build([found], None))


@torch.inference_mode()
def set_known(
    avatar: Avatar,
    *,
    height: float | None = None,
    mass: float | None = None,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """The avatar fitted again to this true height in centimetres and mass in kilograms. None is not known."""
    return _Stages(networks, report).rebuild(avatar, avatar.observations, Known(height, mass))


@torch.inference_mode()
def remake(
    avatar: Avatar,
    *,
    height: float | None = None,
    mass: float | None = None,
    networks: Networks | None = None,
    report: Report = ignore,
) -> Avatar:
    """From its stored photos, with these weights. The edits, the boxes and the keypoints that the user placed stay.

    So do the true height and mass, unless others are given.
    """
    stages = _Stages(networks, report)
    known = Known(avatar.known.height if height is None else height, avatar.known.mass if mass is None else mass)
    detections = []
    for earlier in avatar.observations:
        found, placed = stages.find_again(earlier, earlier.box.tolist()), earlier.keypoints.corrections
        detections.append(stages.corrected(found, placed) if placed else found)
    return stages.rebuild(avatar, detections, known)


@torch.inference_mode()
def detect_person(photo: Bytes, box: Sequence[float], networks: Networks) -> Detection:
    """All that the networks see of the person in a box of an upright photo."""
    stages = _Stages(networks, ignore)
    return stages.describe(stages.locate_as_is(photo, box, people=np.zeros((0, 4))))


@torch.inference_mode()
def observe_person(photo: Bytes, box: Sequence[float] | None, networks: Networks) -> tuple[Figure, Observation]:
    """The dressed figure in a photo, without its texture."""
    stages = _Stages(networks, ignore)
    views, _ = stages.fit([detect_person(photo, box, networks) if box else stages.describe(stages.locate(photo, None))])
    return views[0]


def warm_up(*, networks: Networks, report: Report = ignore) -> None:
    """Pay the costs of the first photo, such as compiling the rasteriser, before the user has chosen it."""
    make_avatar(resources.SAMPLE_PICTURE, networks=networks, report=report)


def _all_but(avatar: Avatar, photo: int) -> list[Detection]:
    if photo not in range(len(avatar.observations)):
        raise ManikinError(
            f"There is no photo number {photo}: the avatar has {len(avatar.observations)}, counted from 0."
        )
    return [each for number, each in enumerate(avatar.observations) if number != photo]


@dataclass(frozen=True, eq=False)
class _Inferred:
    trace: TextureTrace
    colours: Floats
    materials: Bytes


class _Stages:
    """The stages, each reported as it starts and timed."""

    def __init__(self, networks: Networks | None, report: Report, seconds: dict[str, float] | None = None) -> None:
        self._given, self._report, self._seconds = networks, report, seconds or {}

    @property
    def _networks(self) -> Networks:
        return self._given or default_networks()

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

    def follow(self, video: Video, box: Sequence[float] | None, person: int) -> list[Detection]:
        """The chosen frames. The person is picked in the middle, by when they have walked to their place."""
        subject = self._locate_in(video, box, person)
        with self._stage("follow"):
            chosen = follow(self._networks.pose, video, subject, self._report)
        quiet = _Stages(self._given, ignore, self._seconds)  # a window shows none of these frames yet
        return [replace(quiet.describe(each, hands=not n), seconds=at) for n, (at, each) in enumerate(chosen)]

    def _locate_in(self, video: Video, box: Sequence[float] | None, person: int) -> Subject:
        for share in _VIDEO_STILLS:
            try:
                return self.locate(video.still(share * video.seconds), box, person)
            except NobodyFoundError:
                if box is not None or person:
                    raise
        raise NobodyFoundError("Nobody was found in this video. Film one person from head to foot, in good light.")

    def match(self, subject: Subject, known: Sequence[Detection], among_all: bool) -> Subject | None:
        with self._stage("match"):
            return best_match(self._networks.pose, subject, known, among_all)

    def sketch(self, subject: Subject) -> None:
        person = subject.person
        found = Detection(person.photo, person.box, subject.people, person.keypoints, person.dense_pose)
        with self._stage("sketch"):
            [(figure, camera)] = fit_bodies([found])
        self._announce("sketch", Sketch.of(figure, camera, found))

    def describe(self, subject: Subject, focal: float | None = None, hands: bool = True) -> Detection:
        """All else that networks read from the photo of a person, once it is settled who that is."""
        estimator, person = self._networks.landmarks, subject.person
        photo, keypoints, dense = person.photo, person.keypoints, person.dense_pose
        with self._stage("face", found=None if subject.turns else dense):  # a window still shows the unturned photo
            keypoints = estimator.refine(photo, keypoints, dense, pixels_per_metre(keypoints), hands)
        dense = self.with_garments(dense, person.encoded, keypoints)
        return Detection(photo, person.box, subject.people, replace(keypoints, turns=subject.turns, focal=focal), dense)

    def find_again(self, earlier: Detection, box: Sequence[float]) -> Detection:
        subject = self.locate_as_is(earlier.photo, box, earlier.people, earlier.keypoints.turns)
        return replace(self.describe(subject, earlier.keypoints.focal), seconds=earlier.seconds)

    def corrected(self, found: Detection, pixels: Mapping[str, Sequence[float]]) -> Detection:
        keypoints, estimator = found.keypoints.with_corrections(pixels), self._networks.pose
        with self._stage("dense_pose"):
            encoded = estimator.encode(found.photo, found.box, found.dense_pose.crop)
            dense = estimator.find_dense_pose(encoded, keypoints)
        dense = self.with_garments(dense, encoded, keypoints)  # again, since the mask may have changed
        return replace(found, keypoints=keypoints, dense_pose=dense)

    def with_garments(self, dense: DensePose, encoded: EncodedCrop, keypoints: Keypoints) -> DensePose:
        with self._stage("garments"):
            dense = replace(dense, garments=self._networks.garments.find(encoded, dense))
            return settled_labels(dense, encoded.photo, pixels_per_metre(keypoints))

    def infer(self, found: Detection, parts: tuple[Part, ...]) -> _Inferred:
        with self._stage("texformer"):
            trace, materials = self._networks.texture.infer(found.photo, found.dense_pose, parts)
            return _Inferred(
                trace, apply_texture_priors(trace.fused, materials, found.dense_pose, found.photo), materials
            )

    def fit(self, detections: Sequence[Detection], known: Known = NOTHING) -> tuple[list[View], _Inferred]:
        """The dressed figure in each photo, and Texformer's answer for the first."""
        with self._stage("fit"):
            figures, cameras = zip(*fit_bodies(detections, known), strict=True)
            observations = with_agreed_labels(list(map(Observation.of, detections, cameras)))
            parts = fit_cuts(list(zip(figures, observations, strict=True)))
        views = [(replace(figure, parts=parts), each) for figure, each in zip(figures, observations, strict=True)]
        inferred = self.infer(observations[0], parts)
        with self._stage("clothing"):
            if len(views) > 1:
                return fit_outfit(views, inferred.colours, inferred.materials), inferred
            [(figure, only)] = views
            [figure] = fit_heads([(figure, only.camera, only.keypoints)])
            return [(fit_clothing(figure, only, inferred.colours, inferred.materials), only)], inferred

    def build(self, detections: Sequence[Detection], texture_size: int | None, known: Known = NOTHING) -> Estimate:
        """The first photo gives the pose and the attention. All else is made from the front round, in any order."""
        order = front_first(detections)
        views, inferred = self.fit([detections[number] for number in order], known)
        trace = (self.infer(detections[0], views[0][0].parts) if order[0] else inferred).trace
        figures, fitted = zip(*(views[place] for place in np.argsort(order)), strict=True)
        # Each keeps the networks' own labels, so that a photo which is removed leaves no mark on the others.
        observations = tuple(replace(a, dense_pose=b.dense_pose) for a, b in zip(fitted, detections, strict=True))
        with self._stage("detail", found=Sketch.of(figures[0], observations[0].camera, observations[0])):
            maps = add_detail(inferred.colours, inferred.materials, views, texture_size)
            doubts = diagnose(figures[0], observations)
        figure, observations = at_known_height(figures[0], observations, known)
        return Estimate(
            figure,
            maps.texture,
            maps.observed,
            replace(trace, atlas=figures[0].atlas),
            observations,
            self._seconds,
            doubts,
            maps.normal_map,
            maps.light,
            known,
        )

    def rebuild(self, avatar: Avatar, detections: Sequence[Detection], known: Known | None = None) -> Avatar:
        texture_size = len(avatar.observed) if avatar.figure.parts else None
        return with_estimate(avatar, self.build(detections, texture_size, known or avatar.known))

    def _announce(self, name: str, found: object) -> None:
        self._report(Progress(_STAGES[name], list(_STAGES).index(name) / len(_STAGES), found))

    @contextmanager
    def _stage(self, name: str, found: object = None) -> Iterator[None]:
        self._announce(name, found)
        started = time.perf_counter()
        with one_blas_thread():
            yield
        self._seconds[name] = round(self._seconds.get(name, 0) + time.perf_counter() - started, 4)


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy's idle threads spin, and starve the networks."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def default_networks() -> Networks:
    return Networks()
