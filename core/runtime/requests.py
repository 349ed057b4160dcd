"""What a window can ask of another process. Only `run` imports torch, and only that process calls it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..avatar.document import Avatar
from ..avatar.known import Known
from ..avatar.surface import PoseName
from ..base.arrays import Bytes
from ..base.progress import Progress, Report
from ..formats.overlaid_frames import OverlaidFrame
from ..formats.video import Video

if TYPE_CHECKING:
    from ..networks.loaded import Networks


class Request(Protocol):
    """A call to the pipeline, as a value that can be sent to the worker, and sent again."""

    def run(self, networks: "Networks", report: Report) -> Avatar | None: ...


class WarmUp:
    def run(self, networks: "Networks", report: Report) -> None:
        from ..pipeline import warm_up

        warm_up(networks=networks, report=report)


@dataclass(frozen=True, eq=False)
class MakeAvatar:
    photo: Bytes | Path  # pixels, or a video
    box: Sequence[float] | None = None
    focal: float | None = None

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import make_avatar

        return make_avatar(self.photo, box=self.box, focal=self.focal, networks=networks, report=report, sketch=True)


@dataclass(frozen=True)
class AddPhoto:
    avatar: Avatar
    photo: Path
    force: bool = False

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import add_photo

        return add_photo(self.avatar, self.photo, force=self.force, networks=networks, report=report)


@dataclass(frozen=True)
class RemovePhoto:
    avatar: Avatar
    photo: int

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import remove_photo

        return remove_photo(self.avatar, self.photo, networks=networks, report=report)


@dataclass(frozen=True)
class SetMainPhoto:
    avatar: Avatar
    photo: int

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import set_main_photo

        return set_main_photo(self.avatar, self.photo, networks=networks, report=report)


@dataclass(frozen=True)
class ChooseBox:
    avatar: Avatar
    box: Sequence[float]
    photo: int = 0

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import choose_box

        return choose_box(self.avatar, self.box, photo=self.photo, networks=networks, report=report)


@dataclass(frozen=True)
class MoveKeypoints:
    avatar: Avatar
    pixels: Mapping[str, Sequence[float]]
    photo: int = 0

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import move_keypoints

        return move_keypoints(self.avatar, self.pixels, photo=self.photo, networks=networks, report=report)


@dataclass(frozen=True)
class SetKnown:
    avatar: Avatar
    known: Known

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import set_known

        return set_known(self.avatar, height=self.known.height, mass=self.known.mass, networks=networks, report=report)


@dataclass(frozen=True)
class Remake:
    avatar: Avatar

    def run(self, networks: "Networks", report: Report) -> Avatar:
        from ..pipeline import remake

        return remake(self.avatar, networks=networks, report=report)


@dataclass(frozen=True)
class FollowPeople:
    """Each frame is reported as it is done, as an `OverlaidFrame`."""

    video: Path

    def run(self, networks: "Networks", report: Report) -> None:
        from ..tracking.videos import dense_pose_frames

        video = Video(self.video)
        for frame, found in zip(video.frames(), dense_pose_frames(self.video, networks=networks), strict=True):
            done = min((frame.number + 1) / max(video.frame_count, 1), 1)
            report(Progress("Following people", done, OverlaidFrame.of(frame, found)))


@dataclass(frozen=True)
class ExportSmpl:
    """This needs torch but none of our networks, so it runs `in_own_process` and not in the worker."""

    avatar: Avatar
    model: str
    uv_template: str | None
    pose: PoseName

    def run(self, path: Path) -> float:
        from ..smpl.registration import export_smpl

        return export_smpl(self.avatar, path, self.model, self.uv_template, self.pose, overwrite=True)
