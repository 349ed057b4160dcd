"""The chosen runs, followed as they grow."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QVBoxLayout, QWidget

from manikin.core.base.errors import ManikinError
from manikin.core.formats import run_files
from manikin.core.formats.job_config import JobConfig
from manikin.core.formats.photo import read_photo
from manikin.widgets.controls import caption, note
from manikin.widgets.picture_view import PictureView
from manikin.widgets.run_views import Events, ResultsTable, RunPlots

_PICTURES = {
    "generate": ("sheet.jpg", "Pictures with their parts, points, depth and true texture"),
    "train": (run_files.SAMPLE, "Predictions at the latest checkpoint"),
    "evaluate": (run_files.WORST, "The worst cases"),
}
_LOG_BYTES = 20_000
_EVENTS_AT_ONCE = 3000


class RunPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.command, self.cause, self.picture_title = note("", selectable=True), note("", selectable=True), caption()
        self.cause.setStyleSheet("color: #e6961e")
        self.plots, self.table, self.picture = RunPlots(), ResultsTable(), PictureView("The run's picture")
        self.log = QPlainTextEdit(readOnly=True)
        self.log.setAccessibleName("Log")
        self.picture.setMinimumHeight(100)
        parts = QSplitter(Qt.Orientation.Vertical)
        for widget in (self.plots, self.table, self.picture, self.log):
            parts.addWidget(widget)
        parts.setSizes([260, 260, 260, 80])
        layout = QVBoxLayout(self)
        for part in (self.command, self.cause, parts, self.picture_title):
            layout.addWidget(part, stretch=part is parts)
        self._events: dict[Path, tuple[Events, int, int]] = {}  # with the byte reached, and the file's identity
        self._shown: dict[str, object] = {}

    def show_runs(self, chosen: dict[Path, JobConfig], cause: str) -> None:
        """The first in detail, and all side by side. Only what has changed on disk is read again."""
        run, config = next(iter(chosen.items()))
        self.command.setText(config.command(run))
        self.cause.setText(cause)
        self.cause.setVisible(bool(cause))
        trained, scored = ([path for path, c in chosen.items() if c.job == job] for job in ("train", "evaluate"))
        self.plots.setVisible(bool(trained))
        self.table.setVisible(bool(scored))
        self._events = {path: self._more_events(path) for path in trained}
        if self._differs("plots", [(path, read[1:]) for path, read in self._events.items()]):
            self.plots.show_runs({path.name: read[0] for path, read in self._events.items()})
        if self._differs("table", [_stamp(path / run_files.RESULTS) for path in scored]):
            self.table.show_results({path.name: run_files.read_results(path) for path in scored})
        name, title = _PICTURES[config.job]
        if self._differs("picture", _stamp(run / name)):
            self.picture.picture.show_image(None)
            self.picture_title.clear()
            with suppress(ManikinError):
                picture = read_photo(run / name)
                self.picture.picture.show_image(picture, (0, 0, *picture.shape[1::-1]))
                self.picture.set_home(*picture.shape[1::-1])
                self.picture_title.setText(title)
        if self._differs("log", _stamp(run / run_files.LOG)):
            self.log.clear()
            with suppress(OSError), (run / run_files.LOG).open("rb") as file:
                file.seek(max(file.seek(0, 2) - _LOG_BYTES, 0))
                self.log.appendPlainText(file.read().decode(errors="replace").rstrip())

    def _more_events(self, run: Path) -> tuple[Events, int, int]:
        """Resuming puts a shorter file in the old one's place."""
        identity = _stamp(run / run_files.EVENTS)[1]
        events, reached, known = self._events.get(run, ([], 0, identity))
        events, reached = (events, reached) if known == identity else ([], 0)
        more, reached = run_files.read_events(run / run_files.EVENTS, reached, _EVENTS_AT_ONCE)
        return events + more, reached, identity

    def _differs(self, name: str, state: object) -> bool:
        old, self._shown[name] = self._shown.get(name), state
        return old != state


def _stamp(path: Path) -> tuple[Path, int, int]:
    try:
        return path, path.stat().st_ino, path.stat().st_mtime_ns
    except OSError:
        return path, 0, 0
