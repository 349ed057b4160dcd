"""Which attention to show, and what it means."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from manikin.core.avatar.trace import SOFTMAX_LEVEL, TextureTrace

from .controls import caption, combo_box, row, with_tooltip


class AttentionBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown = with_tooltip(QCheckBox("Attention"), "Show the attention for the point under the cursor")
        self.shown.setChecked(True)
        self.level_choice, self.head_choice = combo_box((), "Attention level"), combo_box((), "Attention head")
        self.explanation = caption()
        layout = row(self.shown, self.level_choice, self.head_choice)
        layout.addWidget(self.explanation, stretch=1)
        layout.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout)
        for choice in (self.level_choice, self.head_choice):
            choice.setSizeAdjustPolicy(choice.SizeAdjustPolicy.AdjustToContents)
            choice.currentIndexChanged.connect(self.changed)
        self.shown.toggled.connect(self.changed)

    @property
    def level(self) -> int:
        return self.level_choice.currentIndex()

    @property
    def head(self) -> int | None:
        return self.head_choice.currentIndex() - 1 if self.head_choice.currentIndex() > 0 else None

    def list_choices(self, trace: TextureTrace) -> None:
        """List the trace's levels and heads, keeping the user's choice where it still exists."""
        kinds = {True: "softmax", False: "low-rank, signed"}
        levels = [
            f"Level {n}: {x.size} \N{MULTIPLICATION SIGN} {x.size}, {kinds[x.softmax]}"
            for n, x in enumerate(trace.levels)
        ]
        heads = ["Mean of heads", *(f"Head {n}" for n in range(len(trace.levels[0].queries)))]
        for choice, options, usual in ((self.level_choice, levels, SOFTMAX_LEVEL), (self.head_choice, heads, 0)):
            if [choice.itemText(n) for n in range(choice.count())] != options:
                choice.blockSignals(True)
                choice.clear()
                choice.addItems(options)
                choice.setCurrentIndex(usual)
                choice.blockSignals(False)
