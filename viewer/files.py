"""The dialogs that choose files, and the list of recent ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPalette
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from manikin.core.arrays import Bytes
from manikin.core.avatar.pictures import save_turntable
from manikin.core.formats import photo, project
from manikin.core.formats.gltf import export_glb

if TYPE_CHECKING:
    from .window import MainWindow

_RECENT = 10


class Files:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._session, self._settings = window, window.session, window.settings
        self.recent_menu = QMenu("Open &Recent", window)
        self._list_recent()

    @property
    def recent(self) -> list[str]:
        return cast(list[str], self._settings.value("recent", [], list))

    def remember(self, path: Path) -> None:
        name = str(path.absolute())
        self._settings.setValue("recent", [name, *(other for other in self.recent if other != name)][:_RECENT])
        self._list_recent()

    def ask_to_open(self) -> None:
        patterns = " ".join(f"*{s} *{s.upper()}" for s in (*photo.SUFFIXES, project.SUFFIX))
        kinds = f"Photos and projects ({patterns});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open", str(self._folder()), kinds)[0]:
            self._window.open(Path(name))

    def ask_for_backbone(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "The Folder with DINOv2's model.safetensors"):
            self._settings.setValue("backbone", name)
            self._session.networks = replace(self._session.networks, backbone=Path(name))
            self._window.retry()

    def save_project(self) -> None:
        if avatar := self._session.avatar:
            self._save("Manikin project", (project.SUFFIX,), partial(project.save_project, avatar))

    def export_glb(self) -> None:
        if avatar := self._session.avatar:
            self._save("Binary glTF", (".glb",), partial(export_glb, avatar))

    def save_texture(self) -> None:
        if avatar := self._session.avatar:
            self._save("PNG picture", (".png",), lambda path: photo.write_png(path, avatar.texture), "-texture")

    def save_screenshot(self) -> None:
        pixels = pixels_of(self._window.workbench.avatar.view.grab().toImage())
        self._save("PNG picture", (".png",), lambda path: photo.write_png(path, pixels), "-avatar")

    def save_turntable(self) -> None:
        if scene := self._window.workbench.avatar.view.scene:
            colour = self._window.palette().color(QPalette.ColorRole.AlternateBase)
            background = (colour.red(), colour.green(), colour.blue())
            write = partial(save_turntable, scene.surface, scene.texture, scene.shading, background)
            self._save("Animation", (".gif", ".webp"), write, "-turntable")

    def may_discard(self) -> bool:
        """Ask, if there is anything of the user's to lose."""
        return not self._session.has_unsaved_corrections or self._confirm(
            "Discard the keypoints that you corrected? They are not saved in a project."
        )

    def _confirm(self, question: str) -> bool:
        box = QMessageBox(QMessageBox.Icon.Question, "Manikin", question, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        return box.exec() == QMessageBox.StandardButton.Yes

    def _save(self, kind: str, suffixes: tuple[str, ...], writer: Callable[[Path], None], ending: str = "") -> None:
        source = self._session.photo.file if self._session.photo else None
        suggestion = self._folder() / f"{source.stem if source else 'pasted'}{ending}{suffixes[0]}"
        kinds = f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"
        if not (name := QFileDialog.getSaveFileName(self._window, "Save", str(suggestion), kinds)[0]):
            return
        path = Path(name)
        if path.suffix.lower() not in suffixes:
            path = path.with_name(path.name + suffixes[0])  # the dialog has not asked about this name
            if path.exists() and not self._confirm(f"Replace {path.name}?"):
                return
        self._window.status.setText(f"Saving {path.name}…")
        self._session.write(path, writer)

    def _folder(self) -> Path:
        return Path(self.recent[0]).parent if self.recent else Path.home()

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        self.recent_menu.setEnabled(bool(self.recent))
        for path in map(Path, self.recent):
            self.recent_menu.addAction(path.name.replace("&", "&&"), partial(self._window.open, path))
        self.recent_menu.addSeparator()
        self.recent_menu.addAction("Clear This List", self._forget)

    def _forget(self) -> None:
        self._settings.remove("recent")
        self._list_recent()


def pixels_of(image: QImage) -> Bytes:
    """RGB, with any transparency laid on white."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
    rgba = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return rgba[..., :3] + (255 - rgba[..., 3:])
