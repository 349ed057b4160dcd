"""A copy of unsaved work, which is still there after a crash."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from PySide6.QtCore import QObject, QTimer

from manikin.core.formats.project import SUFFIX, save_project

from .session import Session

_DELAY = 1500  # milliseconds from a change to its copy


class Recovery(QObject):
    """Each window holds a lock beside its copy, so a copy whose lock is free was left by a crash."""

    def __init__(self, session: Session, folder: Path) -> None:
        super().__init__(session)
        self._session, self._folder, self._writer = session, folder, ThreadPoolExecutor(1)
        self.file = folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = FileLock(self.file.with_suffix(".lock"), thread_local=False)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY)
        self._timer.timeout.connect(self._update)
        session.committed.connect(self._schedule)

    def orphan(self) -> Path | None:
        """The latest copy that a crash left. It becomes this window's, so that a second crash loses nothing."""
        for path in sorted(self._folder.glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime):
            lock = FileLock(path.with_suffix(".lock"), thread_local=False)
            with suppress(Timeout):
                lock.acquire(timeout=0)
                self.file, self._lock = path, lock
                return path
        return None

    def discard(self) -> None:
        self._timer.stop()
        self._writer.submit(self.file.unlink, missing_ok=True)

    def close(self) -> None:
        self.discard()
        self._writer.shutdown()
        self._lock.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update(self) -> None:
        if (avatar := self._session.avatar) and self._session.unsaved:
            try:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds the photo
                if not self._lock.is_locked:
                    self._lock.acquire(timeout=0)
            except OSError as error:
                self._session.failed.emit(error)
                return
            self._writer.submit(save_project, avatar, self.file)
        else:
            self.discard()
