"""What the window tells the user: a message that stays until it is dealt with, and progress."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMessageBox, QProgressBar, QPushButton, QToolButton, QWidget

from manikin.core.base.progress import Progress

from .controls import plain_label, row, with_tooltip
from .theme import icon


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
        self.setObjectName("message")
        self.setStyleSheet("#message { background: rgba(230, 150, 30, 55); border-left: 4px solid #e6961e; }")
        self.label = plain_label()
        self.label.setWordWrap(True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.retry = QPushButton("Try Again")
        close = with_tooltip(QToolButton(autoRaise=True), "Dismiss")
        close.setIcon(icon("close"))
        layout = row(self.label, self.retry, close)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.retry.clicked.connect(self.retry_requested)
        close.clicked.connect(self.hide)
        self.hide()

    def show_message(self, text: str, can_retry: bool = False) -> None:
        self.label.setText(text)
        self.retry.setVisible(can_retry)
        self.show()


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
