"""The main window: it joins the session to the views, and takes photos by drop and paste."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from PySide6.QtCore import QByteArray, QMimeData, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon, QImage
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from manikin import resources
from manikin.core.avatar.document import Avatar
from manikin.core.base.arrays import Bytes, Floats
from manikin.core.base.errors import DifferentPersonError, NobodyFoundError, UnreadableFileError, explain
from manikin.core.base.progress import Progress
from manikin.core.formats import project
from manikin.core.formats.video import is_video
from manikin.core.runtime.queue import JobQueue
from manikin.core.runtime.requests import Remake, RemovePhoto, SetMainPhoto
from manikin.core.runtime.worker import NetworkChoice
from manikin.widgets.controls import caption, plain_label
from manikin.widgets.help_window import HelpWindow
from manikin.widgets.messages import MessageBar, ProgressStrip, ask
from manikin.widgets.start_screen import StartScreen
from manikin.widgets.theme import THEMES, apply_theme

from .actions import install_actions, shortcuts
from .editor import Editor
from .file_dialogs import FileDialogs, pixels_of
from .jobs_window import JobsWindow
from .recovery import Recovery
from .session import Photo, Session
from .video_window import VideoWindow
from .workbench import Workbench

_ABOUT = """<h3>Manikin</h3><p>A textured, rigged 3D avatar from one photo, made on this computer.</p>
<p>It implements Texformer (Xu and Loy, 2021) and UltraPose (Yan et al., 2021), on Anny's body and DINOv2's
features. Apache-2.0; see CREDITS.md.</p>"""


class MainWindow(QMainWindow):
    def __init__(self, networks: NetworkChoice, settings: QSettings, recovery_folder: Path) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("Manikin")
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.settings = settings
        self.session, self.workbench = Session(networks), Workbench()
        self.files = FileDialogs(self, self.session, self.workbench.avatar.view, settings)
        self.editor = Editor(self.session, self.workbench)
        self.workbench.add_editor(self.editor)
        self.help, self.video = HelpWindow(self), VideoWindow(self)
        self.recovery, self.queue = Recovery(self.session, recovery_folder), JobQueue()
        self.jobs: JobsWindow | None = None
        self.start_screen, self.message = StartScreen(), MessageBar()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_screen)
        self.pages.addWidget(self.workbench)
        self.setCentralWidget(central := QWidget())
        layout = QVBoxLayout(central)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.message)
        layout.addWidget(self.pages, stretch=1)

        toolbar = self.addToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        self.commands = install_actions(self, self.menuBar(), toolbar)
        cancel = QToolButton(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        cancel.setDefaultAction(self.commands["cancel"])
        self.status, self.progress = caption(), ProgressStrip(cancel)
        self.statusBar().addWidget(self.status, stretch=1)
        self.weights_label = plain_label()
        self.statusBar().addPermanentWidget(self.weights_label)
        self.statusBar().addPermanentWidget(self.progress)
        self.statusBar().setMinimumHeight(cancel.sizeHint().height() + 6)
        self._connect()
        self._restore()
        self.commands["video"].setVisible(False)
        self._update_actions()

    def open(self, source: Path | Bytes) -> None:
        if self.files.may_discard():
            self.message.hide()
            self.session.open(source)

    def offer_recovery(self) -> bool:
        """Whether work that a crash left is being opened."""
        buttons = QMessageBox.StandardButton.Open, QMessageBox.StandardButton.Discard
        if not (path := self.recovery.adopt_orphan()):
            return False
        if ask(self, "Manikin stopped with changes that were not saved. Open them?", *buttons) == buttons[1]:
            self.recovery.discard()
            return False
        self.session.open(path, recovered=True)
        return True

    def show_jobs(self) -> JobsWindow:
        if not self.jobs:
            self.jobs = JobsWindow(self, self.queue, self.settings)
            self.jobs.weights_chosen.connect(self.use_weights)
        self.jobs.show()
        self.jobs.raise_()
        return self.jobs

    def show_video(self) -> None:
        if self._video_file:
            self.video.play(self._video_file, self.session.networks)

    def use_weights(self, run: Path | None) -> None:
        """A run's latest checkpoint, or the shipped weights; the open avatar is made again with them."""
        networks = self.session.networks
        self.session.networks = replace(networks, weights=run, revision=networks.revision + 1)
        self.message.hide()
        self.session.refine(Remake)
        self._update_actions()

    def use_backbone(self, folder: Path) -> None:
        self.settings.setValue("backbone", str(folder))
        self.session.networks = replace(self.session.networks, backbone=folder)
        self.retry()

    def paste(self) -> None:
        if not self._open_mime_data(QGuiApplication.clipboard().mimeData()):
            self.message.show_message(
                "The clipboard holds no picture. Copy a picture, or a photo's file, and paste again."
            )

    def choose_box(self, box: Floats, photo: int = 0) -> None:
        self.commands["draw_box"].setChecked(False)
        self.update_drawing()
        self.message.hide()
        self.session.choose_box(box, photo)

    def next_person(self) -> None:
        if self.session.avatar and len(people := self.session.avatar.observations[0].people):
            current = np.flatnonzero(~self.session.avatar.observations[0].others)
            self.choose_box(people[(current[0] + 1) % len(people) if len(current) else 0])

    def retry(self) -> None:
        self.message.hide()
        self.session.retry()

    def cancel(self) -> None:
        self.session.cancel()
        self._drop_unfinished()
        if self.session.photo and not self.session.avatar:
            self.message.show_message("Cancelled.", can_retry=True)

    def update_drawing(self) -> None:
        if self.commands["draw_box"].isChecked():
            self._show_all_panes()
        self.workbench.photo.set_drawing(self.commands["draw_box"].isChecked())

    def update_panes(self) -> None:
        self.workbench.fill_with_avatar(self.commands["fill"].isChecked())

    def update_theme(self) -> None:
        apply_theme(THEMES["dark" if self.commands["dark"].isChecked() else "light"])

    def show_keys(self) -> None:
        self.help.show_keys(shortcuts(self.commands))

    def show_about(self) -> None:
        QMessageBox.about(self, "About Manikin", _ABOUT)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if not self._open_mime_data(event.mimeData()):
            self.message.show_message(
                "That is a link, and Manikin fetches nothing. Save the photo, then drop its file."
            )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self._may_stop_jobs() and self.files.may_discard()):
            event.ignore()
            return
        self.settings.setValue("geometry", self.saveGeometry())
        self.workbench.fill_with_avatar(False)
        for name, splitter in self.workbench.splitters.items():
            self.settings.setValue(name, splitter.saveState())
        self.settings.setValue("dark", self.commands["dark"].isChecked())
        self.settings.setValue("units", self.editor.body.units.currentText())
        self.queue.close()
        self.session.close()
        self.recovery.close()
        self.help.close()
        self.video.close()
        if self.jobs:
            self.jobs.close()

    @property
    def _video_file(self) -> Path | None:
        file = self.session.photo.file if self.session.photo else None
        return file if file and is_video(file) else None

    def _may_stop_jobs(self) -> bool:
        self.queue.poll()
        question, buttons = "A job is running. Stop it and quit? You can resume it later.", QMessageBox.StandardButton
        return not self.queue.running or ask(self, question, buttons.Cancel, buttons.Yes) == buttons.Yes

    def _show_all_panes(self) -> None:
        self.commands["fill"].setChecked(False)
        self.update_panes()

    def _drop_unfinished(self) -> None:
        """Put back a dragged keypoint, and take away what the stages had shown so far."""
        self.workbench.photo.show_avatar(self.session.avatar)
        self.workbench.avatar.show_figure(None)

    def _connect(self) -> None:
        self.start_screen.open_requested.connect(self.commands["open"].trigger)
        self.start_screen.sample_requested.connect(self.commands["sample"].trigger)
        self.message.retry_requested.connect(self.retry)
        self.recovery.failed.connect(self.message.show_message)
        self.editor.refused.connect(self.message.show_hint)
        self.session.committed.connect(self.message.hide_hint)
        self.files.open_requested.connect(self.open)
        self.files.clip_chosen.connect(self.editor.takes.load)
        self.files.backbone_chosen.connect(self.use_backbone)
        self.files.writing.connect(lambda path: self.status.setText(f" Saving {path.name}…"))
        self.workbench.person_chosen.connect(self.choose_box)
        strip = self.workbench.photo.strip
        self.workbench.photo.box_drawn.connect(lambda box: self.choose_box(box, strip.number))
        strip.main_requested.connect(lambda photo: self.session.refine(partial(SetMainPhoto, photo=photo)))
        strip.removal_requested.connect(lambda photo: self.session.refine(partial(RemovePhoto, photo=photo)))
        self.workbench.photo.keypoint_moved.connect(self.session.move_keypoint)
        self.session.photo_changed.connect(self._show_photo)
        self.session.avatar_changed.connect(self._show_avatar)
        self.session.edited.connect(self.workbench.show_edits)
        self.session.committed.connect(self._update_actions)
        self.editor.body.import_button.clicked.connect(self.files.import_sculpt)
        self.editor.outfit.borrow.clicked.connect(lambda: self.files.borrow_part(self.editor.outfit.chosen))
        self.editor.pose.load.clicked.connect(self.files.load_clip)
        self.editor.paint.load.clicked.connect(self.files.load_texture)
        self.session.progressed.connect(self._show_progress)
        self.session.sketched.connect(self.workbench.avatar.show_sketch)
        self.session.failed.connect(self._show_failure)
        self.session.saved.connect(self._show_saved)

    def _restore(self) -> None:
        self.resize(1360, 720)
        self.editor.body.units.setCurrentText(str(self.settings.value("units", "")))
        self.restoreGeometry(cast(QByteArray, self.settings.value("geometry", QByteArray())))
        for name, splitter in self.workbench.splitters.items():
            splitter.restoreState(cast(QByteArray, self.settings.value(name, QByteArray())))
        usual = QGuiApplication.styleHints().colorScheme() != Qt.ColorScheme.Light
        self.commands["dark"].setChecked(bool(self.settings.value("dark", usual, bool)))
        self.update_theme()

    def _open_mime_data(self, mime: QMimeData) -> bool:
        if files := [url.toLocalFile() for url in mime.urls() if url.isLocalFile()]:
            self.open(Path(files[0]))
        elif mime.hasImage() and not (image := QImage(mime.imageData())).isNull():
            self.open(pixels_of(image))
        else:
            return False
        return True

    def _update_actions(self) -> None:
        session, history, weights = self.session, self.session.history, self.session.networks.weights
        has: dict[str, object] = {
            "": True,
            "photo": session.photo,
            "avatar": history,
            "work": session.busy,
            "weights": weights,
            "video": self._video_file,
        }
        if history:
            has |= {"past": history.past, "future": history.future, "edits": history.present.edits}
        for action in self.commands.values():
            action.setEnabled(bool(has.get(action.data())))
        self.weights_label.setText(f"Weights: {weights.name} " if weights else "")
        if session.photo:
            self.setWindowModified(session.unsaved)

    def _show_photo(self, photo: Photo) -> None:
        self.pages.setCurrentWidget(self.workbench)
        self.commands["video"].setVisible(bool(self._video_file))
        if photo.file != self.video.file:
            self.video.close()
        self._show_all_panes()
        self.workbench.photo.show_photo(photo.pixels, photo.preview)
        # Qt reads "[*]" in a title as the place for its mark of unsaved changes, unless it is doubled.
        name = photo.file.name if photo.file else "Recovered avatar" if photo.avatar else "Pasted picture"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] - Manikin")
        if photo.file and photo.file != resources.SAMPLE_PICTURE:
            self.files.recent.add(photo.file)

    def _show_avatar(self, avatar: Avatar | None) -> None:
        self.workbench.show_avatar(avatar)
        if self.message.retry.isVisible():  # it would repeat work on another avatar
            self.message.hide()
        self.status.clear()
        if avatar:
            if avatar.doubts:
                self.message.show_message(" ".join(avatar.doubts))
            count = len(avatar.observations[0].people)
            others = f" {count} people found: click another to choose them." if count > 1 else ""
            self.status.setText(f" Made in {sum(avatar.seconds.values()):.1f} s.{others}")

    def _show_progress(self, progress: Progress | None) -> None:
        self.progress.show_progress(progress)
        if progress and not self.session.avatar:
            self.workbench.show_found(progress.found)
        self._update_actions()

    def _show_failure(self, error: Exception) -> None:
        nobody = isinstance(error, NobodyFoundError)
        advice = (
            " If someone was missed, draw a box round them with Edit > Draw Box."
            if nobody and not self.session.avatar
            else ""
        )
        self.status.clear()
        self._drop_unfinished()
        lasting = nobody or isinstance(error, UnreadableFileError | OSError)
        button = "Add Anyway" if isinstance(error, DifferentPersonError) else "Try Again"
        self.message.show_message(explain(error) + advice, error is self.session.last_failure and not lasting, button)

    def _show_saved(self, path: Path) -> None:
        self.status.setText(f" Saved {path}")
        if path.suffix.lower() == project.SUFFIX:
            self.files.recent.add(path)
