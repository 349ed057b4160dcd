import multiprocessing

import pytest
from PySide6.QtCore import QEvent, QPointF, QSettings, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from manikin.core.runtime.worker import NetworkChoice
from manikin.viewer.window import MainWindow
from manikin.widgets.picture_view import PictureView


class User:
    """Drives the real window with real events."""

    def __init__(self, qtbot, monkeypatch, settings):
        self.qtbot, self._monkeypatch, self._settings, self.window = qtbot, monkeypatch, settings, None

    def launch(self):
        self.quit()
        self.window = MainWindow(
            NetworkChoice(),
            QSettings(str(self._settings), QSettings.Format.IniFormat),
            self._settings.with_name("recovery"),
        )
        self.bench = self.window.workbench
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()
        return self.window

    def quit(self):
        if self.window:
            self.window.files.may_discard = lambda: True
            self.window.queue.close()
            self.window.close()
            self.window.deleteLater()
            self.window = None

    def open(self, source):
        self.window.open(source)
        return self.wait()

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.window.session.busy, timeout=180_000)
        self.qtbot.wait(30)
        return self.window.session.avatar

    def press(self, key, modifiers=Qt.KeyboardModifier.NoModifier, widget=None):
        self.qtbot.keyClick(widget or self.window, key, modifiers)

    def answer_dialogs_with(self, path):
        for name in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    def answer_questions_with(self, button):
        self._monkeypatch.setattr(QMessageBox, "exec", lambda _: button)

    def save(self, command, path):
        self.answer_dialogs_with(path)
        self.window.files.export_dialog.exec = lambda: QDialog.DialogCode.Accepted
        with self.qtbot.waitSignal(self.window.session.saved, timeout=120_000) as saved:
            self.window.commands[command].trigger()
        return saved.args[0]

    def turn_to(self, page):
        editor = self.window.editor
        editor.setCurrentIndex([editor.widget(n).widget() for n in range(editor.count())].index(page))

    def type_into(self, slider, text, enter=True):
        slider.box.setFocus()
        slider.box.selectAll()
        self.qtbot.keyClicks(slider.box, text)
        if enter:
            self.press(Qt.Key.Key_Return, widget=slider.box)

    @property
    def message(self):
        return self.window.message.label.text() if self.window.message.isVisible() else ""

    def position_of(self, view, place):
        """Where a place in a picture is in its view."""
        return view.viewportTransform().map(view.box.mapViewToScene(QPointF(*place)))

    def hover(self, view, place):
        self._mouse(QEvent.Type.MouseMove, view, place, Qt.MouseButton.NoButton, Qt.MouseButton.NoButton)

    def click(self, view, place):
        self.drag(view, place, None)

    def drag(self, view, start, end, button=Qt.MouseButton.LeftButton):
        self.hover(view, start)
        self._mouse(QEvent.Type.MouseButtonPress, view, start, button, button)
        for share in () if end is None else (0.5, 1):
            place = [a + share * (b - a) for a, b in zip(start, end, strict=True)]
            self._mouse(QEvent.Type.MouseMove, view, place, Qt.MouseButton.NoButton, button)
        self._mouse(
            QEvent.Type.MouseButtonRelease, view, start if end is None else end, button, Qt.MouseButton.NoButton
        )

    def _mouse(self, kind, view, place, button, held):
        """`place` is in the picture's units for a picture view, and in pixels for the 3D view."""
        target, position = view, QPointF(*map(float, place))
        if isinstance(view, PictureView):
            target, position = view.viewport(), self.position_of(view, place)
        self.qtbot.wait(15)  # pyqtgraph drops mouse moves that come too fast
        event = QMouseEvent(kind, position, target.mapToGlobal(position), button, held, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(target, event)


@pytest.fixture
def user(qtbot, monkeypatch, tmp_path):
    """Owns the window, and checks that closing it leaves no process behind."""
    user = User(qtbot, monkeypatch, tmp_path / "settings.ini")
    user.launch()
    yield user
    user.quit()
    assert not multiprocessing.active_children()


@pytest.fixture
def bench(user, project):
    """The workbench, with the sample's project reopened."""
    user.open(project)
    return user.bench
