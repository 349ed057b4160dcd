"""The dialogs that choose files to read and write."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEventLoop, QObject, QSettings, Signal
from PySide6.QtGui import QImage, QPalette
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from manikin.core.base.arrays import Bytes
from manikin.core.base.processes import in_own_process
from manikin.core.editing.outfit import put_on
from manikin.core.formats import obj, photo, project
from manikin.core.formats.clips import CLIP_SUFFIXES
from manikin.core.formats.exports import EXPORTS, export
from manikin.core.formats.sculpts import import_sculpt
from manikin.core.formats.textures import load_texture
from manikin.core.formats.video import VIDEO_SUFFIXES
from manikin.core.pictures.drawing import save_turntable
from manikin.core.runtime.requests import AddPhoto, ExportSmpl
from manikin.widgets.controls import finish_typing
from manikin.widgets.export_dialog import SMPL, ExportDialog
from manikin.widgets.messages import ask

from .documents import Document
from .recent_files import RecentFiles
from .scene_view import SceneView
from .session import Session

_Button = QMessageBox.StandardButton


class FileDialogs(QObject):
    open_requested = Signal(object)  # a Path
    backbone_chosen = Signal(object)
    clip_chosen = Signal(object)
    writing = Signal(object)

    def __init__(self, window: QWidget, session: Session, view: SceneView, settings: QSettings) -> None:
        super().__init__(window)
        self._window, self._session, self._view = window, session, view
        self.recent = RecentFiles(window, settings)
        self.recent.chosen.connect(self.open_requested)

    @cached_property
    def export_dialog(self) -> ExportDialog:
        return ExportDialog(self._window)

    def ask_to_open(self) -> None:
        if path := self._ask_for(
            "Open a Photo, a Video or a Project", (*photo.SUFFIXES, *VIDEO_SUFFIXES, project.SUFFIX)
        ):
            self.open_requested.emit(path)

    def ask_for_backbone(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "The Folder with DINOv2's model.safetensors"):
            self.backbone_chosen.emit(Path(name))

    def add_photo(self) -> None:
        if path := self._ask_for("Another Photo of This Person", photo.SUFFIXES):
            self._session.refine(lambda avatar: AddPhoto(avatar, path))

    def load_clip(self) -> None:
        if path := self._ask_for("Motion Clip", CLIP_SUFFIXES):
            self.clip_chosen.emit(path)

    def load_texture(self) -> None:
        if path := self._ask_for("Edited Texture", photo.SUFFIXES):
            self._session.edit_in_background(partial(load_texture, path=path))

    def borrow_part(self, part: str) -> None:
        if path := self._ask_for("The Avatar That Wears It", (project.SUFFIX,)):
            self._session.edit_in_background(lambda avatar: put_on(avatar, part, project.load_project(path)))

    def import_sculpt(self) -> None:
        if path := self._ask_for("A Sculpt of File > Export Rest Body", (".obj",)):
            name, accepted = QInputDialog.getText(self._window, "Manikin", "The new slider's name:", text=path.stem)
            if accepted:
                self._session.edit_in_background(partial(import_sculpt, path=path, name=name))

    def save_project(self, elsewhere: bool = False) -> bool:
        """Whether the writing has begun."""
        if not (document := self._session.document):
            return False
        path = None if elsewhere else document.file
        if path and document.changed_on_disk:
            question = f"Another window or program has changed {path.name}. Replace it? No saves under another name."
            answer = ask(self._window, question, _Button.No, _Button.Yes, _Button.Cancel)
            if answer not in (_Button.Yes, _Button.No):
                return False
            path = path if answer == _Button.Yes else None
        if path := path or self._ask_where("Manikin project", (project.SUFFIX,), self._person_ending(document)):
            self.writing.emit(path)
            self._session.save(document, path)
        return path is not None

    def export(self) -> None:
        dialog = self.export_dialog
        if not (dialog.exec() and (avatar := self._session.avatar)):
            return
        if dialog.kind != SMPL:
            self.export_as(dialog.kind, **dialog.options)
        elif path := self._ask_where("SMPL parameters", (".npz",), "-smpl", lambda path: obj.companions(path)[1:2]):
            request = ExportSmpl(avatar, dialog.model.text(), dialog.template.text() or None, dialog.pose)
            self._write(path, partial(in_own_process, request.run))

    def export_as(self, kind: str, **options: Any) -> None:
        chosen, avatar = EXPORTS[kind], self._session.avatar
        if avatar and (
            path := self._ask_where(chosen.title, (chosen.suffix,), f"-{kind}" * (not options), chosen.companions)
        ):
            self._write(path, partial(export, avatar, kind=kind, overwrite=True, **options))

    def save_screenshot(self) -> None:
        pixels = pixels_of(self._view.grab().toImage())
        if path := self._ask_where("PNG picture", (".png",), "-avatar"):
            self._write(path, partial(photo.write_png, picture=pixels))

    def save_turntable(self) -> None:
        scene, colour = self._view.scene, self._window.palette().color(QPalette.ColorRole.AlternateBase)
        if scene and (path := self._ask_where("Animation", (".gif", ".webp"), "-turntable")):
            background = (colour.red(), colour.green(), colour.blue())
            self._write(
                path,
                partial(
                    save_turntable, scene.surface, scene.texture, scene.shading, background, normal_map=scene.normal_map
                ),
            )

    def may_discard(self) -> bool:
        """Show each person who has unsaved work, and ask about them."""
        finish_typing()
        session = self._session
        return all(map(self._may_discard, sorted(session.documents, key=lambda each: each is not session.document)))

    def _may_discard(self, document: Document) -> bool:
        """If they save, wait to see that it works."""
        if not document.unsaved:
            return True
        self._session.commit(document.avatar)
        answer = ask(self._window, "Save the changes to this avatar?", _Button.Save, _Button.Discard, _Button.Cancel)
        if answer == _Button.Save and self.save_project():
            waiting = QEventLoop()
            for signal in (self._session.committed, self._session.failed):
                signal.connect(waiting.quit)
            waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        return answer == _Button.Discard or not document.unsaved

    def _person_ending(self, document: Document) -> str:
        """So that the name suggested for one person in a photo is not another's."""
        number = self._session.documents.index(document)
        return f"-{number + 1}" if number else ""

    def _ask_for(self, title: str, suffixes: tuple[str, ...]) -> Path | None:
        kinds = f"Supported files ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in suffixes)});;All files (*)"
        name = QFileDialog.getOpenFileName(self._window, title, str(self.recent.folder), kinds)[0]
        return Path(name) if name else None

    def _ask_where(
        self,
        kind: str,
        suffixes: tuple[str, ...],
        ending: str = "",
        companions: Callable[[Path], list[Path]] = lambda _: [],
    ) -> Path | None:
        source = self._session.photo.file if self._session.photo else None
        suggestion = self.recent.folder / f"{source.stem if source else 'avatar'}{ending}{suffixes[0]}"
        kinds = f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"
        if not (name := QFileDialog.getSaveFileName(self._window, "Save", str(suggestion), kinds)[0]):
            return None
        path = Path(name if Path(name).suffix.lower() in suffixes else name + suffixes[0])
        # The dialog has asked only about the name that was typed.
        taken = [each.name for each in (path, *companions(path)) if each != Path(name) and each.exists()]
        if taken and ask(self._window, f"Replace {' and '.join(taken)}?", _Button.Cancel, _Button.Yes) != _Button.Yes:
            return None
        return path

    def _write(self, path: Path, writer: Callable[[Path], object]) -> None:
        self.writing.emit(path)
        self._session.write(path, writer)


def pixels_of(image: QImage) -> Bytes:
    """RGB, with any transparency laid on white."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
    rgba = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return rgba[..., :3] + (255 - rgba[..., 3:])
