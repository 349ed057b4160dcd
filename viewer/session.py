"""What is open, and the work under way on it. Nothing here blocks the window's thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from manikin.core.arrays import Bytes, Floats
from manikin.core.avatar.document import Avatar
from manikin.core.avatar.locator import Locator
from manikin.core.formats import project
from manikin.core.formats.photo import read_photo
from manikin.core.jobs.worker import NetworkChoice, Request, Worker
from manikin.core.progress import Progress
from manikin.core.render.sampling import shrink

_PREVIEW_SIDE = 1800  # pixels; larger photos would make panning and hovering slow


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Bytes
    preview: Bytes
    file: Path | None  # the photo or project that it came from
    avatar: Avatar | None  # if from a project

    @classmethod
    def of(cls, source: Path | Bytes) -> "Photo":
        file, avatar = source if isinstance(source, Path) else None, None
        if isinstance(source, Path) and source.suffix.lower() == project.SUFFIX:
            avatar = project.load_project(source)
            source = avatar.sightings[0].photo
        pixels = read_photo(source) if isinstance(source, Path) else source
        scale = min(_PREVIEW_SIDE / max(pixels.shape), 1)
        size = np.ceil(np.multiply(pixels.shape[1::-1], scale)).astype(int)
        return cls(pixels, shrink(pixels, size), file, avatar)


class Session(QObject):
    photo_changed = Signal(object)  # a Photo
    avatar_changed = Signal(object)  # a Locator, or None
    progressed = Signal(object)  # a Progress, or None when idle
    failed = Signal(object)  # an Exception
    saved = Signal(object)  # a Path
    _arrived = Signal(int, object)  # from other threads
    _written = Signal(object, object)

    def __init__(self, networks: NetworkChoice) -> None:
        super().__init__()
        self.networks = networks
        self.photo: Photo | None = None
        self.avatar: Avatar | None = None
        self.busy = False
        self._saved_avatar: Avatar | None = None
        self._ticket = 0  # of the only work whose answer is still wanted
        self._warm_up_ticket = 0
        self._last_request: tuple[str, dict[str, Any]] | None = None
        self._readers, self._writer = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self.worker = Worker(self._arrived.emit)
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._written.connect(self._finish_writing, Qt.ConnectionType.QueuedConnection)

    @property
    def has_unsaved_corrections(self) -> bool:
        avatar = self.avatar
        return (
            avatar is not None
            and avatar is not self._saved_avatar
            and bool(avatar.sightings[0].keypoints.corrected.any())
        )

    def warm_up(self) -> None:
        self._warm_up_ticket = self._begin("Starting the networks")
        self.worker.submit(self._ticket, Request("warm_up", self.networks))

    def open(self, source: Path | Bytes) -> None:
        """A photo's file, a project's, or RGB pixels. What is open stays if it cannot be read."""
        self._begin("Reading the file")
        self._in_background(partial(Photo.of, source))

    def choose_box(self, box: Floats) -> None:
        if self.photo:
            people = self.avatar.sightings[0].people if self.avatar else None
            self._request("make_avatar", photo=self.photo.pixels, box=list(box), people=people)

    def move_keypoint(self, name: str, pixel: tuple[float, float]) -> None:
        if not self.avatar:
            return
        # A second drag before the first has its answer must not undo the first.
        pending = self._last_request[1] if self.busy and self._last_request else {}
        self._request("move_keypoints", avatar=self.avatar, pixels=pending.get("pixels", {}) | {name: pixel})

    def retry(self) -> None:
        if self._last_request:
            self._request(self._last_request[0], **self._last_request[1])
        else:
            self.warm_up()

    def cancel(self) -> None:
        self._ticket += 1
        self.worker.cancel()
        self._end()

    def write(self, path: Path, writer: Callable[[Path], None]) -> None:
        """Write a file in the background, and announce `saved` or `failed`."""
        kept = self.avatar if path.suffix.lower() == project.SUFFIX else None
        self._writer.submit(writer, path).add_done_callback(
            lambda done: self._written.emit(done.exception() or path, kept)
        )

    def close(self) -> None:
        self._ticket += 1
        self.worker.close()
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()

    def _begin(self, stage: str) -> int:
        self._ticket += 1
        self.busy = True
        self.progressed.emit(Progress(stage, 0))
        return self._ticket

    def _end(self) -> None:
        self.busy = False
        self.progressed.emit(None)

    def _request(self, function: str, **arguments: Any) -> None:
        self._last_request = function, arguments
        self.worker.submit(self._begin("Waiting for the networks"), Request(function, self.networks, arguments))

    def _in_background(self, work: Callable[[], object]) -> None:
        ticket = self._ticket

        def run() -> None:
            try:
                self._arrived.emit(ticket, work())
            except Exception as error:
                self._arrived.emit(ticket, error)

        self._readers.submit(run)

    def _receive(self, ticket: int, message: object) -> None:
        if isinstance(message, Progress):
            # A download that began with the warm-up is what a later photo is waiting for.
            if self.busy and ticket in (self._ticket, self._warm_up_ticket):
                self.progressed.emit(message)
        elif ticket != self._ticket:
            return
        elif isinstance(message, Photo):
            self._show_photo(message)
        elif isinstance(message, Avatar):
            self._in_background(partial(Locator, message))
        else:
            self._end()
            if isinstance(message, Locator):
                self.avatar = message.avatar
                self.avatar_changed.emit(message)
            elif isinstance(message, Exception):
                self.failed.emit(message)

    def _show_photo(self, photo: Photo) -> None:
        self.photo, self.avatar, self._saved_avatar, self._last_request = photo, None, photo.avatar, None
        self.avatar_changed.emit(None)
        self.photo_changed.emit(photo)
        if photo.avatar:
            self._in_background(partial(Locator, photo.avatar))
        else:
            self._request("make_avatar", photo=photo.pixels)

    def _finish_writing(self, outcome: Path | Exception, kept: Avatar | None) -> None:
        if isinstance(outcome, Exception):
            self.failed.emit(outcome)
            return
        self._saved_avatar = kept or self._saved_avatar
        self.saved.emit(outcome)
