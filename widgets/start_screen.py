"""What the window shows before a photo is open."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton, QToolButton, QVBoxLayout, QWidget

from manikin import resources

from .controls import plain_label
from .theme import ACCENT

_FILMING = """For every side of you, film one turn. Stand the phone upright at waist height, in even light,
and step back until it sees you from head to foot. Hold your arms a little away from your body,
and turn round once on the spot, in about ten seconds."""


class StartScreen(QWidget):
    open_requested = Signal()
    sample_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        title = plain_label("One photo, one 3D avatar")
        font = title.font()
        font.setPointSizeF(2.2 * font.pointSizeF())
        font.setBold(True)
        title.setFont(font)
        advice = plain_label("Open, drop or paste a photo of a person. It never leaves this computer.", faint=True)
        filming = plain_label(_FILMING, faint=True)
        filming.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.open_button = QPushButton("Open a Photo or a Video…", autoDefault=True)
        self.open_button.setStyleSheet(f"background: {ACCENT}; color: white; border-radius: 6px; padding: 10px 28px;")
        self.sample_button = QToolButton(autoRaise=True)
        self.sample_button.setText("Or try this generated sample")
        self.sample_button.setIcon(QIcon(str(resources.SAMPLE_PICTURE)))
        self.sample_button.setIconSize(QSize(200, 300))
        self.sample_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        layout = QVBoxLayout(self)
        layout.setSpacing(16)
        layout.addStretch()
        for widget in (title, advice, self.open_button, filming, self.sample_button):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()
        self.open_button.clicked.connect(self.open_requested)
        self.sample_button.clicked.connect(self.sample_requested)
