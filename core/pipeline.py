"""The calls of the API that need the networks. Each only chooses which of the stages run."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from manikin import resources

from .avatar.document import Avatar
from .avatar.figure import Figure
from .avatar.known import Known
from .avatar.observation import Detection, Observation
from .base.arrays import Bytes, Floats
from .base.errors import DifferentPersonError, ManikinError
from .base.progress import Report, ignore
from .formats.exif import stated_focal
from .formats.photo import Photo
from .formats.video import Video, is_video
from .networks.loaded import Networks
from .stages import Stages

MOST_PHOTOS = 16
TEXTURE_SIZES = (512, 1024, 2048, 4096)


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
    stages, known = Stages(networks, report), Known(height, mass)
    if not isinstance(photo, np.ndarray) and is_video(photo):
        return Avatar(stages.build(stages.follow(Video(photo), box, person), texture_size, known))
    subject = stages.locate(photo, box, person, people)
    if sketch:
        stages.sketch(subject)
    return Avatar(stages.build_alone(subject, focal or stated_focal(photo), texture_size, known))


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
    stages, known = Stages(networks, report), list[Detection](avatar.observations)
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
    return Stages(networks, report).rebuild(avatar, others)


@torch.inference_mode()
def set_main_photo(avatar: Avatar, photo: int, *, networks: Networks | None = None, report: Report = ignore) -> Avatar:
    """The avatar in the pose, and before the camera, of `observations[photo]`, which moves to the front."""
    others = _all_but(avatar, photo)
    return Stages(networks, report).rebuild(avatar, [avatar.observations[photo], *others]) if photo else avatar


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
    stages, detections = Stages(networks, report), _all_but(avatar, photo)
    detections.insert(photo, stages.corrected(avatar.observations[photo], pixels))
    return stages.rebuild(avatar, detections)


@torch.inference_mode()
def choose_box(
    avatar: Avatar, box: Sequence[float], *, photo: int = 0, networks: Networks, report: Report = ignore
) -> Avatar:
    """Whoever is in another box of a photo. Someone else in the main photo gets an avatar of that photo alone."""
    stages, others = Stages(networks, report), _all_but(avatar, photo)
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
    return Stages(networks, report).rebuild(avatar, avatar.observations, Known(height, mass))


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
    stages = Stages(networks, report)
    known = Known(avatar.known.height if height is None else height, avatar.known.mass if mass is None else mass)
    detections = []
    for earlier in avatar.observations:
        found, placed = stages.find_again(earlier, earlier.box.tolist()), earlier.keypoints.corrections
        detections.append(stages.corrected(found, placed) if placed else found)
    return stages.rebuild(avatar, detections, known)


@torch.inference_mode()
def detect_person(photo: Bytes, box: Sequence[float], networks: Networks) -> Detection:
    """All that the networks see of the person in a box of an upright photo."""
    stages = Stages(networks, ignore)
    return stages.describe(stages.locate_as_is(photo, box, people=np.zeros((0, 4))))


@torch.inference_mode()
def observe_person(photo: Bytes, box: Sequence[float] | None, networks: Networks) -> tuple[Figure, Observation]:
    """The dressed figure in a photo, without its texture."""
    stages = Stages(networks, ignore)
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
