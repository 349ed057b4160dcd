"""A player of frames with their dense pose, which plays those that it has while more arrive."""

from bisect import bisect_right

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtWidgets import QSlider, QToolButton, QVBoxLayout, QWidget

from manikin.core.formats.overlaid_frames import OVERLAYS, OverlaidFrame

from .controls import combo_box, plain_label, row, with_tooltip
from .picture_view import PictureView
from .theme import icon

_TICK = 15  # milliseconds


class VideoPlayer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.frames: list[OverlaidFrame] = []
        self.complete = False  # until then it waits at the last frame, and does not start again
        self.view, self.time = PictureView("The video and its dense pose"), plain_label(faint=True)
        self.play = with_tooltip(QToolButton(autoRaise=True), "Play or pause (Space)")
        self.play.setShortcut(Qt.Key.Key_Space)
        self.position = with_tooltip(QSlider(Qt.Orientation.Horizontal), "The frame")
        self.overlay = combo_box(OVERLAYS, "What is drawn over the video")
        self.opacity = with_tooltip(QSlider(Qt.Orientation.Horizontal), "The overlay's opacity")
        self.opacity.setFixedWidth(90)
        self.opacity.setRange(0, 100)
        self.opacity.setValue(65)
        self.position.setMaximum(0)
        self.play.setCheckable(True)
        self.time.setMinimumWidth(self.fontMetrics().horizontalAdvance("000.00 s, 00 people"))
        layout = QVBoxLayout(self)
        layout.addWidget(self.view, stretch=1)
        layout.addLayout(row(self.play, self.position, self.time, self.overlay, self.opacity))
        self._timer, self._clock, self._seconds = QTimer(self, interval=_TICK), QElapsedTimer(), 0.0
        self._timer.timeout.connect(self._advance)
        self.play.toggled.connect(self._set_playing)
        self.position.actionTriggered.connect(lambda: self.play.setChecked(False))
        for changed in (self.position.valueChanged, self.overlay.currentIndexChanged, self.opacity.valueChanged):
            changed.connect(self._draw)
        self._set_playing(False)

    def clear(self) -> None:
        self.frames, self.complete = [], False
        self.play.setChecked(False)
        self.position.setMaximum(0)
        self.view.picture.show_image(None)
        self.time.clear()

    def add(self, frame: OverlaidFrame) -> None:
        self.frames.append(frame)
        self.position.setMaximum(len(self.frames) - 1)
        if len(self.frames) == 1:
            self._draw()
            self.view.set_home(*self.view.picture.image.shape[1::-1])
            self.play.setChecked(True)

    def _set_playing(self, playing: bool) -> None:
        self.play.setIcon(icon("pause" if playing else "play"))
        self._seconds = self.frames[self.position.value()].seconds if self.frames else 0
        self._clock.start()
        self._timer.start() if playing else self._timer.stop()

    def _advance(self) -> None:
        self._seconds += self._clock.restart() / 1000
        if self.frames:
            if self._seconds > self.frames[-1].seconds:
                shown_to_the_end = self.complete and self.position.value() == self.position.maximum()
                self._seconds = 0 if shown_to_the_end else self.frames[-1].seconds
            self.position.setValue(bisect_right(self.frames, self._seconds, key=lambda frame: frame.seconds) - 1)

    def _draw(self) -> None:
        if self.frames:
            frame = self.frames[self.position.value()]
            picture = frame.picture(self.overlay.currentText(), self.opacity.value() / 100)
            self.view.picture.show_image(picture, (0, 0, *picture.shape[1::-1]))
            self.time.setText(f"{frame.seconds:.2f} s, {frame.people} {'person' if frame.people == 1 else 'people'}")
