"""The stages from photos to an estimate, in order. What a stage does belongs in the folder that it calls.

locate     who is in the photo and which way is up    detection/
match      which of them an added photo is of         detection/
follow     which frames of a video show each side     detection/
describe   what else the networks see of that person  networks/
fit        one figure in all the photos               fitting/
build      one texture from all the photos            texturing/
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from .avatar.document import Avatar, Estimate
from .avatar.known import NOTHING, Known
from .avatar.observation import DensePose, Detection, Keypoints, Observation
from .avatar.trace import TextureTrace
from .base.arrays import Bytes, Floats
from .base.errors import NobodyFoundError
from .base.processes import in_parallel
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
from .fitting.heels import View, on_heels
from .fitting.joint import fit_outfit, front_first
from .fitting.labels import settled_labels
from .fitting.lens import pixels_per_metre
from .formats.boxes import box_within
from .formats.photo import Photo, pixels_of
from .formats.video import Video
from .networks.loaded import Networks, default_networks, one_blas_thread
from .networks.people import People
from .networks.pose_estimator import EncodedCrop
from .outfit.parts import Part
from .pictures.sketch import Sketch
from .texturing.detail import add_detail
from .texturing.priors import apply_texture_priors

_VIDEO_STILLS = (0.5, 0.25, 0.75)  # shares of its length, at which the person is looked for
_SKETCH_STEPS = 2  # of the fit, which needs only those to lie over its photo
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


@dataclass(frozen=True, eq=False)
class _Inferred:
    trace: TextureTrace
    colours: Floats
    materials: Bytes


class Stages:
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
        quiet = Stages(self._given, ignore, self._seconds)  # a window shows none of these frames yet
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
        found = Detection(person.photo, person.box, subject.alone.people, person.keypoints, person.dense_pose)
        with self._stage("sketch"):
            [(figure, camera)] = fit_bodies([found], steps=_SKETCH_STEPS)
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
            views = on_heels([(replace(f, parts=parts), each) for f, each in zip(figures, observations, strict=True)])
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
        # Each view lays the head on its photo with a neck of its own length. The avatar has the front view's.
        figure, observations = at_known_height(replace(figures[0], placing=views[0][0].placing), observations, known)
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

    def build_alone(self, subject: Subject, focal: float | None, texture_size: int | None, known: Known) -> Estimate:
        """From one photo. Its other people are listed meanwhile, on the core that the fit leaves idle."""
        found = self.describe(subject.alone, focal)
        people, estimate = in_parallel(lambda: subject.people, lambda: self.build([found], texture_size, known))
        return replace(estimate, observations=(replace(estimate.observations[0], people=people),))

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
