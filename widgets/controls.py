"""Small controls that the panels share."""

from collections.abc import Iterable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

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


def described(control: _Control, purpose: str) -> _Control:
    """The control with a tooltip, which screen readers get as its name."""
    control.setToolTip(purpose)
    control.setAccessibleName(purpose)
    return control


def chooser(options: Iterable[str], purpose: str) -> QComboBox:
    box = described(QComboBox(maxVisibleItems=20), purpose)
    box.addItems(list(options))
    return box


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
    heading = plain_label(title)
    font = heading.font()
    font.setBold(True)
    heading.setFont(font)
    layout = QVBoxLayout(panel)
    layout.setContentsMargins(6, 6, 6, 0)
    layout.addLayout(row(heading, None, *controls))
    for number, widget in enumerate(contents):
        layout.addWidget(widget, stretch=number == 0)
