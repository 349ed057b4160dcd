"""Copies of unsaved work, which are still there after a crash."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from PySide6.QtCore import QObject, QTimer, Signal

from manikin.core.avatar.document import Avatar
from manikin.core.base.errors import explain
from manikin.core.base.files import remove_abandoned_files
from manikin.core.formats.project import SUFFIX, save_project

from .session import Session

_DELAY = 1500  # milliseconds from a change to its copy


class _Copy:
    """Its window holds a lock beside it, so a copy whose lock is free was left by a crash."""

    def __init__(self, file: Path) -> None:
        self.file, self.lock = file, FileLock(file.with_suffix(".lock"), timeout=0, thread_local=False)
        self._written: Avatar | None = None

    def write(self, avatar: Avatar) -> None:
        if avatar is not self._written:
            self.file.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds the photo
            if not self.lock.is_locked:
                self.lock.acquire()
            save_project(avatar, self.file)
            self._written = avatar

    def remove(self) -> None:
        with suppress(OSError):
            self.file.unlink()
        self.lock.release()
        with suppress(OSError):
            Path(self.lock.lock_file).unlink()


class Recovery(QObject):
    """Keeps one copy for each person with unsaved work."""

    failed = Signal(str)

    def __init__(self, session: Session, folder: Path) -> None:
        super().__init__(session)
        self._session, self._folder, self._writer = session, folder, ThreadPoolExecutor(1)
        self._copies: list[_Copy] = []
        self._failing = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY)
        self._timer.timeout.connect(self._update)
        session.committed.connect(self._schedule)
        remove_abandoned_files(folder)

    def adopt_orphan(self) -> Path | None:
        """The latest copy that a crash left. It becomes this window's, so that a second crash loses nothing."""
        for path in sorted(self._folder.glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime):
            with suppress(OSError):
                (copy := _Copy(path)).lock.acquire()
                self._copies.append(copy)
                return path
        return None

    def discard(self) -> None:
        self._timer.stop()
        self._writer.submit(self._keep, [])

    def close(self) -> None:
        self.discard()
        self._writer.shutdown()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update(self) -> None:
        self._writer.submit(self._keep, [each.avatar for each in self._session.documents if each.unsaved])

    def _keep(self, avatars: list[Avatar]) -> None:
        """On the writer's thread."""
        while len(self._copies) < len(avatars):
            self._copies.append(_Copy(self._folder / f"{uuid.uuid4().hex}{SUFFIX}"))
        try:
            for copy, avatar in zip(self._copies, avatars, strict=False):
                copy.write(avatar)
        except Exception as error:
            if not self._failing:  # once, and not after every edit
                self.failed.emit(f"No recovery copy can be kept, so save your work. {explain(error)}")
            self._failing = True
            return
        self._failing = False
        while len(self._copies) > len(avatars):
            self._copies.pop().remove()
