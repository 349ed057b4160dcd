"""Small controls that the panels share."""

from collections.abc import Iterable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QStyle,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

_Control = TypeVar("_Control", bound=QWidget)


def plain_label(text: str = "", faint: bool = False) -> QLabel:
    """A label that never reads its text as markup, since it may hold a file's name."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    if faint:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def caption(text: str = "") -> QLabel:
    """A line of text whose changes never move the layout."""
    label = plain_label(text, faint=True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    label.setFixedHeight(label.fontMetrics().height() + 4)
    return label


def heading(text: str) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def note(text: str, selectable: bool = False) -> QLabel:
    """Text that wraps to whatever width there is."""
    label = plain_label(text, faint=not selectable)
    label.setWordWrap(True)
    label.setMinimumWidth(60)
    if selectable:
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def with_tooltip(control: _Control, purpose: str) -> _Control:
    """The control with a tooltip, which screen readers get as its name."""
    control.setToolTip(purpose)
    control.setAccessibleName(purpose)
    return control


def combo_box(options: Iterable[str], purpose: str) -> QComboBox:
    box = with_tooltip(QComboBox(maxVisibleItems=20), purpose)
    box.addItems(list(options))
    return box


def finish_typing() -> None:
    """Apply what is being typed in a field. Menus and shortcuts take no focus, so they would act without it."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit) and field.isModified():
        field.clearFocus()


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """Widgets side by side; None is the space that stretches."""
    layout = QHBoxLayout()
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout


def lay_out_panel(panel: QWidget, title: str, controls: list[QWidget], *contents: QWidget) -> None:
    """A titled row of controls above `contents`, the first of which takes the spare room."""
    layout = QVBoxLayout(panel)
    layout.setContentsMargins(6, 6, 6, 0)
    layout.addLayout(row(heading(title), None, *controls))
    for number, widget in enumerate(contents):
        layout.addWidget(widget, stretch=number == 0)


class NarrowTabs(QTabBar):
    """No wider than their titles need, so that all fit in a narrow pane."""

    def tabSizeHint(self, index: int) -> QSize:
        padding = self.style().pixelMetric(QStyle.PixelMetric.PM_TabBarTabHSpace)
        width = self.fontMetrics().horizontalAdvance(self.tabText(index)) + padding
        return QSize(width, super().tabSizeHint(index).height())

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)


class PathEdit(QWidget):
    """A path to type, or to browse for."""

    changed = Signal()

    def __init__(self, purpose: str, folder: bool = False) -> None:
        super().__init__()
        self._line, browse = (
            with_tooltip(QLineEdit(placeholderText=purpose), purpose),
            with_tooltip(QToolButton(), "Browse"),
        )
        self._folder = folder
        browse.setText("…")
        layout = row(self._line, browse)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._line.textChanged.connect(self.changed)
        browse.clicked.connect(self._browse)

    def text(self) -> str:
        """Without the quotes that a file manager copies round a path."""
        return self._line.text().strip().strip('"')

    def set_text(self, text: str) -> None:
        self._line.setText(text)

    def _browse(self) -> None:
        name = QFileDialog.getExistingDirectory(self) if self._folder else QFileDialog.getOpenFileName(self)[0]
        self.set_text(name or self.text())
