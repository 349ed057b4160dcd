"""The manual and the list of keys, read inside the application."""

import html
from collections.abc import Mapping

from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QTextBrowser, QWidget

from manikin import resources

_MOUSE = {
    "Avatar": {
        "Drag, or arrows": "Orbit",
        "Middle-drag, Alt+drag": "Orbit, also with a brush in hand",
        "Right-drag": "Pan; with a brush in hand, orbit",
        "Shift+drag, Shift+arrows": "Pan",
        "Scroll, + and -": "Zoom",
        "Click, Enter": "Pin a point",
        "Ctrl+click": "Set the clone brush's source",
    },
    "Photo and texture": {
        "Drag, Shift+arrows": "Pan",
        "Scroll, + and -": "Zoom",
        "Arrows": "Move the pointer",
        "Click, Enter": "Pin a point, or choose another person",
    },
}


class HelpWindow(QTextBrowser):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, openExternalLinks=True)
        self.setWindowFlag(Qt.WindowType.Window)
        self.setWindowTitle("Help - Manikin")
        self.document().setDocumentMargin(18)
        self.resize(820, 660)

    def show_guide(self) -> None:
        self.setSource(QUrl.fromLocalFile(resources.GUIDE))
        self.reload()  # the list of keys may have taken the place of this same source
        self._raise()

    def show_keys(self, shortcuts: Mapping[str, Mapping[str, str]]) -> None:
        """`shortcuts` says, for each menu, what each key does."""
        rows = []
        for title, keys in {**shortcuts, **_MOUSE}.items():
            rows.append(f"<tr><td colspan=2><h3><br>{html.escape(title)}</h3></td></tr>")
            rows += [f"<tr><td><b>{html.escape(key)}</b></td><td>{html.escape(keys[key])}</td></tr>" for key in keys]
        self.setHtml(f"<h1>Keys and mouse</h1><table cellpadding=3>{''.join(rows)}</table>")
        self._raise()

    def _raise(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
