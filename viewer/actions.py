"""Everything that the menus and the toolbar offer, as a table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QComboBox, QMenuBar, QToolBar

from manikin import resources
from manikin.core.editing.history import reset
from manikin.widgets.controls import finish_typing
from manikin.widgets.help_window import HelpWindow
from manikin.widgets.theme import icon

from .editor import Editor
from .file_dialogs import FileDialogs
from .session import Session
from .workbench import Workbench


class Window(Protocol):
    """What the actions act on."""

    session: Session
    files: FileDialogs
    workbench: Workbench
    editor: Editor
    help: HelpWindow

    def open(self, source: Path) -> None: ...
    def paste(self) -> None: ...
    def close(self) -> bool: ...
    def cancel(self) -> None: ...
    def next_person(self) -> None: ...
    def update_drawing(self) -> None: ...
    def update_panes(self) -> None: ...
    def update_theme(self) -> None: ...
    def use_weights(self, run: Path | None) -> None: ...
    def show_jobs(self) -> object: ...
    def show_video(self) -> None: ...
    def show_keys(self) -> None: ...
    def show_about(self) -> None: ...


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[[Window], object]
    shortcut: str = ""
    icon: str = ""
    needs: str = ""  # one of the things that the window may have
    checkable: bool = False


def _next(choice: QComboBox) -> None:
    choice.setCurrentIndex((choice.currentIndex() + 1) % choice.count())


def _camera(name: str, text: str, key: str, icon: str) -> Action:
    return Action(name, text, lambda w: w.workbench.avatar.set_camera(name), key, icon, "avatar")


MENUS: dict[str, list[Action | None]] = {
    "&File": [
        Action("open", "&Open…", lambda w: w.files.ask_to_open(), "Ctrl+O", "folder-open-outline"),
        Action("sample", "Open Sa&mple", lambda w: w.open(resources.SAMPLE_PICTURE), icon="image-outline"),
        Action("add_photo", "A&dd Photo…", lambda w: w.files.add_photo(), "Ctrl+Shift+O", "image-plus", "avatar"),
        None,
        Action("save", "&Save", lambda w: w.files.save_project(), "Ctrl+S", "content-save-outline", "avatar"),
        Action("save_as", "Save &As…", lambda w: w.files.save_project(elsewhere=True), needs="avatar"),
        Action("export", "&Export…", lambda w: w.files.export(), "Ctrl+E", "export-variant", "avatar"),
        Action("rest_body", "Export Rest Bod&y…", lambda w: w.files.export_as("rest-body"), needs="avatar"),
        Action("texture", "Save &Texture…", lambda w: w.files.export_as("texture"), "", "texture-box", "avatar"),
        Action(
            "screenshot",
            "Save S&creenshot…",
            lambda w: w.files.save_screenshot(),
            "Ctrl+Shift+S",
            "monitor-screenshot",
            "avatar",
        ),
        Action("turntable", "Save T&urntable…", lambda w: w.files.save_turntable(), "Ctrl+T", "rotate-360", "avatar"),
        None,
        Action("backbone", "&Backbone Folder…", lambda w: w.files.ask_for_backbone()),
        Action("quit", "&Quit", lambda w: w.close(), "Ctrl+Q"),
    ],
    "&Edit": [
        Action("undo", "&Undo", lambda w: w.session.undo(), "Ctrl+Z", "undo", "past"),
        Action("redo", "&Redo", lambda w: w.session.redo(), "Ctrl+Shift+Z", "redo", "future"),
        Action("reset_all", "Reset to the &Estimate", lambda w: w.session.edit(reset), needs="edits"),
        None,
        Action("smaller", "&Smaller Brush", lambda w: w.editor.resize_brush(0.8), "[", needs="avatar"),
        Action("larger", "&Larger Brush", lambda w: w.editor.resize_brush(1.25), "]", needs="avatar"),
        None,
        Action("paste", "&Paste Photo", lambda w: w.paste(), "Ctrl+V", "content-paste"),
        None,
        Action("next_person", "&Next Person", lambda w: w.next_person(), "N", "account-switch-outline", "avatar"),
        Action("draw_box", "Draw &Box", lambda w: w.update_drawing(), "B", "selection-drag", "photo", checkable=True),
        Action("clear_pins", "&Clear Pins", lambda w: w.workbench.clear_pins(), "Del", "pin-off-outline", "avatar"),
        Action("cancel", "Cancel", lambda w: w.cancel(), "Esc", "close-circle-outline", "work"),
    ],
    "&View": [
        _camera("front", "&Front", "1", "human"),
        _camera("left", "&Side", "2", "walk"),
        _camera("back", "&Back", "3", "human-male"),
        _camera("photo", "&Photo Camera", "4", "camera-outline"),
        Action("fill", "Fill the &Window", lambda w: w.update_panes(), "F", "fullscreen", "photo", checkable=True),
        Action("reset", "&Reset Views", lambda w: w.workbench.reset_views(), "0", "fit-to-screen-outline", "photo"),
        None,
        Action("overlay", "Next &Overlay", lambda w: _next(w.workbench.photo.overlay_choice), "O", needs="avatar"),
        Action("look", "Next &Look", lambda w: _next(w.workbench.avatar.look_choice), "L", needs="avatar"),
        Action("pose", "Other Pos&e", lambda w: _next(w.workbench.avatar.pose_choice), "P", needs="avatar"),
        Action("layer", "Next &Texture Layer", lambda w: _next(w.workbench.texture.layer_choice), "T", needs="avatar"),
        Action(
            "attention", "Show or Hide &Attention", lambda w: w.workbench.attention.shown.toggle(), "A", needs="avatar"
        ),
        Action("video", "Pla&y Dense Pose", lambda w: w.show_video(), "V", "motion-play-outline", "video"),
        None,
        Action("dark", "&Dark Theme", lambda w: w.update_theme(), "Ctrl+D", "theme-light-dark", checkable=True),
    ],
    "&Jobs": [
        Action("jobs", "&Jobs", lambda w: w.show_jobs(), "Ctrl+J", "cogs"),
        Action("shipped", "Use &Shipped Weights", lambda w: w.use_weights(None), needs="weights"),
    ],
    "&Help": [
        Action("guide", "User &Guide", lambda w: w.help.show_guide(), "F1", "book-open-outline"),
        Action("keys", "&Keys and Mouse", lambda w: w.show_keys(), "Ctrl+/", "keyboard-outline"),
        Action("about", "&About Manikin", lambda w: w.show_about(), icon="information-outline"),
    ],
}
TOOLBAR = (
    "open",
    "add_photo",
    "save",
    "export",
    None,
    "undo",
    "redo",
    None,
    "next_person",
    "draw_box",
    None,
    "front",
    "left",
    "back",
    "photo",
    "video",
    None,
    "jobs",
)


def shortcuts(actions: dict[str, QAction]) -> dict[str, dict[str, str]]:
    """For each menu, what each key does. Keys are written as this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    return {
        title.replace("&", ""): {
            actions[entry.name].shortcut().toString(native): actions[entry.name].iconText()
            for entry in entries
            if entry and entry.shortcut
        }
        for title, entries in MENUS.items()
    }


def install_actions(window: Window, menu_bar: QMenuBar, toolbar: QToolBar) -> dict[str, QAction]:
    """Fill `menu_bar` and `toolbar`. Each action's data is what it needs to be enabled."""
    made = {}
    for title, entries in MENUS.items():
        menu = menu_bar.addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
                continue
            action = made[entry.name] = QAction(entry.text, menu_bar, checkable=entry.checkable)
            action.setShortcut(QKeySequence(entry.shortcut))
            action.setToolTip(f"{action.iconText()} ({entry.shortcut})" if entry.shortcut else "")
            action.setData(entry.needs)
            if entry.icon:
                action.setIcon(icon(entry.icon))
            action.triggered.connect(finish_typing)
            action.triggered.connect(lambda _=False, run=entry.run: run(window))
            menu.addAction(action)
            if entry.name == "open":
                menu.addMenu(window.files.recent)
    for name in TOOLBAR:
        toolbar.addAction(made[name]) if name else toolbar.addSeparator()
    return made
