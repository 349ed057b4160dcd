"""The dense pose of the open video, in a window of its own. It has its own worker, so editing goes on meanwhile."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from manikin.core.base.errors import explain
from manikin.core.base.progress import Progress
from manikin.core.formats.overlaid_frames import OverlaidFrame
from manikin.core.runtime.requests import FollowPeople
from manikin.core.runtime.worker import NetworkChoice, Worker
from manikin.widgets.controls import row
from manikin.widgets.messages import MessageBar, ProgressStrip
from manikin.widgets.video_player import VideoPlayer


class VideoWindow(QWidget):
    _arrived = Signal(int, object)  # from the worker's thread

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.resize(900, 640)
        self.player, self.message, self.stop = VideoPlayer(), MessageBar(), QPushButton("Stop")
        self.progress = ProgressStrip(self.stop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.message)
        layout.addWidget(self.player, stretch=1)
        layout.addLayout(row(None, self.progress))
        self._worker: Worker | None = None
        self._request_id = 0
        self.file: Path | None = None
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self.stop.clicked.connect(self._finish)

    def play(self, video: Path, networks: NetworkChoice) -> None:
        """Unless it is playing: closing the window forgets its frames."""
        if not self.isVisible():
            self.setWindowTitle(f"Dense pose of {video.name.replace('[*]', '[*][*]')} - Manikin")
            self.message.hide()
            self.file, self._request_id = video, self._request_id + 1
            self._worker = Worker(self._arrived.emit)
            self._worker.submit(self._request_id, networks, FollowPeople(video))
            self.progress.show_progress(Progress("Starting the networks", 0))
        self.show()
        self.raise_()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._finish()
        self.player.clear()

    def _receive(self, request_id: int, message: object) -> None:
        if request_id != self._request_id or not self._worker:
            return
        if isinstance(message, Progress):
            self.progress.show_progress(message)
            if isinstance(message.found, OverlaidFrame):
                self.player.add(message.found)
            return
        self._finish()
        if isinstance(message, Exception):
            self.message.show_message(explain(message))
        elif not any(frame.people for frame in self.player.frames):
            self.message.show_message("Nobody was found in this video.")

    def _finish(self) -> None:
        """Ending the worker gives its memory back."""
        if self._worker:
            self._worker.close()
        self._worker, self.player.complete = None, True
        self.progress.show_progress(None)
