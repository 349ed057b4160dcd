"""Starting the window."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QApplication

from manikin.core.base.errors import ManikinError
from manikin.core.runtime.worker import NetworkChoice

from .window import MainWindow


def run(file: Path | None, device: str, backbone: Path | None, weights: Path | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise ManikinError("There is no display to open a window on. Without one, use `manikin avatar PHOTO -o DIR`.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would otherwise swallow Ctrl+C
    application = QApplication(["manikin"])
    application.setStyle("Fusion")
    application.setDesktopFileName("manikin")
    settings = QSettings("Manikin", "Manikin")
    remembered = Path(str(settings.value("backbone"))) if settings.contains("backbone") else None
    private = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
    window = MainWindow(NetworkChoice(device, backbone or remembered, weights), settings, private / "recovery")
    window.show()
    if file:
        window.open(file)
    elif not window.offer_recovery():
        window.session.warm_up()
    return application.exec()
