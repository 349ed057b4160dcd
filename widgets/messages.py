"""What the window tells the user: a message that stays until it is dealt with, and progress."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMessageBox, QProgressBar, QPushButton, QToolButton, QWidget

from manikin.core.base.progress import Progress

from .controls import plain_label, row, with_tooltip
from .theme import WARNING, icon


def ask(parent: QWidget, question: str, *answers: QMessageBox.StandardButton) -> int:
    """The button pressed. The first is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "Manikin", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer in answers:
        box.addButton(answer)
    box.setDefaultButton(answers[0])
    return box.exec()


class MessageBar(QFrame):
    retry_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._hint = False
        self.label = plain_label()
        self.label.setWordWrap(True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.retry = QPushButton()
        close = with_tooltip(QToolButton(autoRaise=True), "Dismiss")
        close.setIcon(icon("close"))
        layout = row(self.label, self.retry, close)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.retry.clicked.connect(self.retry_requested)
        close.clicked.connect(self.hide)
        self.hide()

    def show_message(self, text: str, can_retry: bool = False, button: str = "Try Again") -> None:
        self.label.setText(text)
        self.retry.setText(button)
        self.retry.setVisible(can_retry)
        self._hint = False
        self.show()

    def show_hint(self, text: str) -> None:
        """A message that `hide_hint` takes away, once the user has acted on it."""
        self.show_message(text)
        self._hint = True

    def hide_hint(self) -> None:
        if self._hint:
            self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Not by a style sheet, under which the label would keep its colour when the theme changes."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*WARNING, 55))
            painter.fillRect(0, 0, 4, self.height(), QColor(*WARNING))


class ProgressStrip(QWidget):
    def __init__(self, cancel: QWidget) -> None:
        super().__init__()
        self.stage, self.cancel = plain_label(), cancel
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(180, 10)
        layout = row(self.stage, self.bar, cancel)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_progress(self, progress: Progress | None) -> None:
        self.setVisible(progress is not None)
        if progress:
            self.stage.setText(f"{progress.stage}…")
            self.bar.setMaximum(100 if progress.fraction else 0)  # no maximum makes the bar sweep
            self.bar.setValue(round(100 * progress.fraction))
