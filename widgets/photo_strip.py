"""Every photo of the avatar, or every chosen frame of its video, in a row."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QListView, QListWidget, QListWidgetItem, QToolButton, QVBoxLayout, QWidget

from manikin.core.avatar.observation import Observation
from manikin.core.render.crop import Crop

from .controls import with_tooltip
from .theme import icon

_GRID, _CELLS = (8, 5), 6  # a thumbnail's tokens down and across, and the pixels of each
_SIDES = ("Front", "Right", "Back", "Left")


class PhotoStrip(QWidget):
    """Each signal gives a number in `Avatar.observations`."""

    chosen = Signal(int)
    main_requested = Signal(int)
    removal_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setAccessibleName("The avatar's photos")
        self.list.setWrapping(False)
        self.list.setIconSize(QSize(_GRID[1] * _CELLS, _GRID[0] * _CELLS))
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        room = self.fontMetrics().height() + self.list.horizontalScrollBar().sizeHint().height() + 10
        self.setFixedHeight(self.list.iconSize().height() + room)
        self.make_main = self._button("star-outline", "Make this the main photo, which gives the pose")
        self.remove = self._button("trash-can-outline", "Remove this photo")
        layout, buttons = QHBoxLayout(self), QVBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.list)
        layout.addLayout(buttons)
        buttons.addWidget(self.make_main)
        buttons.addWidget(self.remove)
        self._observations: Sequence[Observation] = ()

        self.list.currentRowChanged.connect(self._choose)
        self.make_main.clicked.connect(lambda: self.main_requested.emit(self.number))
        self.remove.clicked.connect(lambda: self.removal_requested.emit(self.number))

    @property
    def number(self) -> int:
        return max(self.list.currentRow(), 0)

    def show_photos(self, observations: Sequence[Observation]) -> None:
        """The chosen photo stays chosen, wherever it now is."""
        before = self._observations[self.number].photo if self._observations else None
        self._observations = observations
        self.list.blockSignals(True)
        self.list.clear()
        for number, observation in enumerate(observations):
            side = _SIDES[round(observation.keypoints.heading / 90) % 4]
            item = QListWidgetItem(_thumbnail(observation), side if number else "Main", self.list)
            source = f"Photo {number + 1}" if observation.seconds is None else f"Frame at {observation.seconds:.1f} s"
            item.setToolTip(f"{source}: {side.lower()}")
        self.list.setCurrentRow(next((n for n, each in enumerate(observations) if each.photo is before), 0))
        self.list.blockSignals(False)
        self.make_main.setEnabled(self.number > 0)
        self.setVisible(len(observations) > 1)

    def _button(self, picture: str, purpose: str) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIcon(icon(picture))
        return with_tooltip(button, purpose)

    def _choose(self) -> None:
        self.make_main.setEnabled(self.number > 0)
        self.chosen.emit(self.number)


def _thumbnail(observation: Observation) -> QIcon:
    """At twice the size, for dense screens."""
    pixels = np.ascontiguousarray(Crop.around(observation.box, (_GRID,), 1.04).cut(observation.photo, 2 * _CELLS))
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_RGB888)
    return QIcon(QPixmap.fromImage(image.copy()))
