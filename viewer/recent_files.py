"""The Open Recent menu."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QMenu, QWidget

_MOST = 10


class RecentFiles(QMenu):
    chosen = Signal(object)  # a Path

    def __init__(self, parent: QWidget, settings: QSettings) -> None:
        super().__init__("Open &Recent", parent)
        self._settings = settings
        self._fill()

    @property
    def folder(self) -> Path:
        """Where a file dialog starts."""
        return Path(self._names[0]).parent if self._names else Path.home()

    def add(self, path: Path) -> None:
        name = str(path.absolute())
        self._settings.setValue("recent", [name, *(other for other in self._names if other != name)][:_MOST])
        self._fill()

    @property
    def _names(self) -> list[str]:
        return cast(list[str], self._settings.value("recent", [], list))

    def _fill(self) -> None:
        self.clear()
        self.setEnabled(bool(self._names))
        for path in map(Path, self._names):
            self.addAction(path.name.replace("&", "&&"), partial(self.chosen.emit, path))
        self.addSeparator()
        self.addAction("Clear This List", self._forget)

    def _forget(self) -> None:
        self._settings.remove("recent")
        self._fill()
