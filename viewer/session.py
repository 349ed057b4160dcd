"""What is open, its history, and the work under way on it. Nothing here blocks the window's thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.surface import surface_of
from manikin.core.base.arrays import Bytes, Floats
from manikin.core.base.errors import DifferentPersonError, ManikinError
from manikin.core.base.progress import Progress
from manikin.core.editing.brushing import brush
from manikin.core.editing.history import History
from manikin.core.editing.outfit import parts_of, put_on
from manikin.core.editing.painting import paint
from manikin.core.editing.retouching import mirror
from manikin.core.editing.sliders import measure, set_sliders, with_estimate
from manikin.core.formats import project
from manikin.core.formats.exif import stated_focal
from manikin.core.formats.photo import read_photo
from manikin.core.formats.video import Video, is_video
from manikin.core.outfit.patterns import PART_NAMES
from manikin.core.pictures.layers import LAYERS
from manikin.core.pictures.sketch import Sketch
from manikin.core.render.sampling import at_most
from manikin.core.runtime.requests import AddPhoto, ChooseBox, MakeAvatar, MoveKeypoints, Request, WarmUp
from manikin.core.runtime.worker import NetworkChoice, Worker
from manikin.widgets.photo_panel import PREVIEW_SIDE

from .canvases import Scene, warm_up_rasteriser
from .documents import Document, FileVersion, sharing_photos, version_of


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Bytes
    preview: Bytes
    file: Path | None  # the photo, video or project that it came from
    avatar: Avatar | None  # if from a project
    version: FileVersion | None  # of the file, before it was read
    focal: float | None = None  # pixels, if the file states it

    @classmethod
    def of(cls, source: Path | Bytes, recovered: bool = False) -> "Photo":
        file, avatar = source if isinstance(source, Path) and not recovered else None, None
        version = version_of(file) if file else None
        if isinstance(source, Path) and source.suffix.lower() == project.SUFFIX:
            avatar = _prepare(project.load_project(source)).avatar
            source = avatar.observations[0].photo
        elif isinstance(source, Path) and is_video(source):
            video = Video(source)
            source = video.still(video.seconds / 2)  # in which the person is chosen
        pixels = read_photo(source) if isinstance(source, Path) else source
        return cls(pixels, at_most(pixels, PREVIEW_SIDE), file, avatar, version, stated_focal(source))

    @property
    def source(self) -> Path | Bytes:
        """What its avatar is made from."""
        return self.file if self.file and is_video(self.file) else self.pixels


@dataclass(frozen=True, eq=False)
class _Prepared:
    avatar: Avatar


def _prepare(avatar: Avatar) -> _Prepared:
    """With all worked out that showing it needs."""
    avatar.estimate.surface.depth_at(avatar.observations[0].camera, np.zeros(2))
    _ = avatar.estimate.surface.split_at_seams, avatar.texture, measure(avatar)
    return _Prepared(avatar)


def _warm_up_edits(avatar: Avatar, superseded: Callable[[], bool]) -> None:
    """The first use of an edit or a layer fills tables, which would otherwise stall the window then."""
    edits: list[Callable[[], object]] = [
        lambda: set_sliders(avatar, {"waist_girth": 0.99 * measure(avatar)["waist_girth"]}),
        lambda: paint(avatar, [(0.5, 0.5)], (0, 0, 0)),
        lambda: mirror(avatar, [(0.5, 0.5)]),
        lambda: brush(avatar, "smooth", [(0.5, 0.5)]),
        lambda: set_sliders(avatar, {"even_light": 0.5}).texture,
        lambda: avatar.trace.attention((0.5, 0.5)),
        *(partial(layer, avatar) for layer in LAYERS.values()),
        *(partial(_try_on, avatar, part) for part in PART_NAMES if avatar.figure.parts),
    ]
    for edit in edits:
        if not superseded():  # the next photo needs the cores more
            edit()


def _try_on(avatar: Avatar, part: str) -> None:
    dressed = put_on(avatar, part, avatar if part in parts_of(avatar) else None)
    _ = surface_of(dressed.figure), dressed.normal_map


def _submit(pool: ThreadPoolExecutor, work: Callable[[], object], deliver: Callable[[object], None]) -> None:
    """Deliver the result, or what was raised."""
    pool.submit(work).add_done_callback(
        lambda done: None if done.cancelled() else deliver(done.exception() or done.result())
    )


class Session(QObject):
    photo_changed = Signal(object)  # a Photo
    avatar_changed = Signal(object)  # an Avatar with another estimate, or None
    edited = Signal(object)  # the Avatar to show, which may be a preview
    committed = Signal()  # the history or `unsaved` has changed
    progressed = Signal(object)  # a Progress, or None when idle
    sketched = Signal(object)  # a Scene to show until there is an avatar
    failed = Signal(object)  # an Exception
    saved = Signal(object)  # a Path
    _arrived = Signal(int, object)  # from other threads
    _finished = Signal(object, object)

    def __init__(self, networks: NetworkChoice) -> None:
        super().__init__()
        self.networks = networks
        self.photo: Photo | None = None
        self.history: History | None = None
        self.busy = False
        self.documents: list[Document] = []  # of everyone who has been chosen in this photo
        self.document: Document | None = None  # of the person shown
        self.last_failure: Exception | None = None  # of the work that `retry` repeats
        self._request_id = 0  # of the only work whose answer is still wanted
        self._warm_up_id = 0
        self._last_request: Request | None = None
        self._readers, self._writer = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self.worker = Worker(self._arrived.emit)
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def avatar(self) -> Avatar | None:
        return self.history.present if self.history else None

    @property
    def unsaved(self) -> bool:
        """Whether there is work of the user's that no project holds."""
        return any(document.unsaved for document in self.documents)

    def warm_up(self) -> None:
        self._warm_up_id = self._begin("Starting the networks")
        self.worker.submit(self._request_id, self.networks, WarmUp())
        self._readers.submit(warm_up_rasteriser)

    def open(self, source: Path | Bytes, recovered: bool = False) -> None:
        """A photo's file, a project's, or RGB pixels. What is open stays if it cannot be read."""
        self._begin("Reading the file")
        self._in_background(partial(Photo.of, source, recovered))
        self._readers.submit(warm_up_rasteriser)

    def edit(self, change: Callable[[Avatar], Avatar], final: bool = True) -> None:
        if self.avatar:
            try:
                (self.commit if final else self.preview)(change(self.avatar))
            except ManikinError as error:
                self.preview(self.avatar)
                self.failed.emit(error)

    def edit_in_background(self, change: Callable[[Avatar], Avatar]) -> None:
        """For an edit that reads a file."""
        before, photo = self.avatar, self.photo

        def finish(after: Avatar) -> None:
            if self.avatar is before:
                self.commit(after)
            elif self.photo is photo:  # edited meanwhile
                self.edit_in_background(change)

        if before:
            self._then(self._readers, partial(change, before), finish)

    def preview(self, avatar: Avatar) -> None:
        self.edited.emit(avatar)

    def commit(self, avatar: Avatar) -> None:
        self._go_to(self.history.then(avatar) if self.history else History(avatar))

    def undo(self) -> None:
        self._go_to(self.history and self.history.undo())

    def redo(self) -> None:
        self._go_to(self.history and self.history.redo())

    def choose_box(self, box: Floats, photo: int = 0) -> None:
        if self.avatar:
            self.refine(lambda avatar: ChooseBox(avatar, list(box), photo))
        elif self.photo:
            self._request(MakeAvatar(self.photo.source, list(box), self.photo.focal))

    def move_keypoint(self, name: str, pixel: tuple[float, float], photo: int = 0) -> None:
        # A second drag before the first has its answer must not undo the first.
        last = self._last_request
        pending = last.pixels if self.busy and isinstance(last, MoveKeypoints) and last.photo == photo else {}
        self.refine(lambda avatar: MoveKeypoints(avatar, {**pending, name: pixel}, photo))

    def refine(self, request_for: Callable[[Avatar], Request]) -> None:
        """Ask the pipeline for a better estimate than the avatar's. The edits stay here, and are laid over it."""
        if self.avatar:
            self._request(request_for(Avatar(self.avatar.estimate)))

    def retry(self) -> None:
        if self._last_request:
            self._request(self._last_request)
        else:
            self.warm_up()

    def cancel(self) -> None:
        self._request_id += 1
        self.worker.cancel()
        self._end()

    def write(self, path: Path, writer: Callable[[Path], object]) -> None:
        """Write a file in the background, and announce `saved` or `failed`."""
        self._then(self._writer, partial(writer, path), lambda _: self.saved.emit(path))

    def save(self, document: Document, path: Path) -> None:
        """As `write`, for a person's project."""
        avatar = document.avatar

        def write() -> None:
            project.save_project(avatar, path)
            # At once, or a second save straight after this one would take it for another window's.
            document.file, document.saved, document.version = path, avatar, version_of(path)

        def finish(_: None) -> None:
            self.committed.emit()
            self.saved.emit(path)

        self._then(self._writer, write, finish)

    def close(self) -> None:
        self._request_id += 1
        self.worker.close()
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()

    def _go_to(self, history: History | None) -> None:
        before, self.history = self.avatar, history
        self.document = self._document_of(self.avatar) if self.avatar else None
        if self.avatar and self.document:
            self.document.avatar = self.avatar
        elif self.avatar:
            self.document = Document(self.avatar)
            self.documents.append(self.document)
        if not (before and self.avatar and self.avatar.estimate is before.estimate):
            self.avatar_changed.emit(self.avatar)
        if self.avatar:
            self.edited.emit(self.avatar)
        self.committed.emit()

    def _document_of(self, avatar: Avatar) -> Document | None:
        current_first = sorted(self.documents, key=lambda document: document is not self.document)
        return next((document for document in current_first if document.is_of(avatar)), None)

    def _begin(self, stage: str) -> int:
        self._request_id += 1
        self.busy = True
        self.progressed.emit(Progress(stage, 0))
        return self._request_id

    def _end(self) -> None:
        self.busy = False
        self.progressed.emit(None)

    def _request(self, request: Request) -> None:
        self._last_request = request
        self.worker.submit(self._begin("Waiting for the networks"), self.networks, request)

    def _then(self, pool: ThreadPoolExecutor, work: Callable[[], Any], finish: Callable[[Any], object]) -> None:
        _submit(pool, work, lambda outcome: self._finished.emit(outcome, finish))

    def _finish(self, outcome: object, finish: Callable[[Any], object]) -> None:
        self.failed.emit(outcome) if isinstance(outcome, Exception) else finish(outcome)

    def _in_background(self, work: Callable[[], object]) -> None:
        _submit(self._readers, work, partial(self._arrived.emit, self._request_id))

    def _receive(self, request_id: int, message: object) -> None:
        if isinstance(message, Progress):
            # A download that began with the warm-up is what a later photo is waiting for.
            if self.busy and request_id in (self._request_id, self._warm_up_id):
                self.progressed.emit(
                    Progress(message.stage, message.fraction) if request_id == self._warm_up_id else message
                )
            if isinstance(message.found, Sketch) and request_id == self._request_id and not self.avatar:
                self._in_background(partial(Scene.of_sketch, message.found))
        elif request_id != self._request_id:
            return
        elif isinstance(message, Photo):
            self._show_photo(message)
        elif isinstance(message, Scene):
            if self.busy and not self.avatar:
                self.sketched.emit(message)
        elif isinstance(message, Avatar):
            known = [each.photo for document in self.documents for each in document.avatar.observations]
            known += [self.photo.pixels] if self.photo else []
            self._in_background(lambda: _prepare(sharing_photos(message, known)))
        else:
            self._end()
            if isinstance(message, _Prepared):
                self._take(message.avatar)
            elif isinstance(message, Exception):
                self.last_failure = message
                if isinstance(message, DifferentPersonError) and isinstance(self._last_request, AddPhoto):
                    self._last_request = replace(self._last_request, force=True)  # to retry is to insist
                self.failed.emit(message)

    def _show_photo(self, photo: Photo) -> None:
        self.photo, self._last_request = photo, None
        opened = photo.avatar and photo.file and Document(photo.avatar, photo.file, photo.avatar, photo.version)
        self.documents = [opened] if opened else []
        self._go_to(None)
        self.photo_changed.emit(photo)
        if photo.avatar:
            self._end()
            self._take(photo.avatar)
        else:
            self._request(MakeAvatar(photo.source, focal=photo.focal))

    def _take(self, new: Avatar) -> None:
        """Edits stay with their person, and are there again when that person is chosen again."""
        document, found = self._document_of(new), new.observations[0]
        if found.keypoints.turns and self.photo and not (self.avatar or self.photo.avatar):
            self.photo = replace(self.photo, pixels=found.photo, preview=at_most(found.photo, PREVIEW_SIDE))
            self.photo_changed.emit(self.photo)
        if not document:
            self.commit(new)
        elif document is self.document:
            self.commit(with_estimate(document.avatar, new.estimate))
        else:
            self.commit(document.avatar)
            # A drawn box also corrects the person's own. A project that is opened stays as it was saved.
            if new is not document.avatar and found.others.all():
                self.choose_box(found.box)
        self._readers.submit(_warm_up_edits, new, lambda: self.busy)
