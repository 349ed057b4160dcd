"""Which attention to show, and what it means."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from manikin.core.avatar.trace import SOFTMAX_LEVEL, AttentionLevel, TextureTrace
from manikin.core.base.arrays import Floats

from .colour_bar import ColourBar
from .controls import caption, combo_box, row, with_tooltip

_LEVEL_NOTES = (
    "The finest level: how much each place in the photo adds to a texel (red) or subtracts from it (blue).",
    "The middle level: how much each place in the photo adds to a patch of texels (red) or subtracts (blue).",
    "The coarsest level: how a patch of texels shares its attention over the photo. The weights sum to 1.",
)


class AttentionBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown = with_tooltip(QCheckBox("Attention"), "Show the attention for the point under the cursor")
        self.shown.setChecked(True)
        self.level_choice, self.head_choice = combo_box((), "Attention level"), combo_box((), "Attention head")
        self.colour_bar, self.level_note, self.explanation = ColourBar(), caption(), caption()
        self._levels: tuple[AttentionLevel, ...] = ()
        layout, top = QVBoxLayout(self), row(self.shown, self.level_choice, self.head_choice)
        top.addWidget(self.level_note, stretch=1)
        bottom = row(self.colour_bar)
        bottom.addWidget(self.explanation, stretch=1)
        layout.addLayout(top)
        layout.addLayout(bottom)
        layout.setContentsMargins(6, 0, 6, 0)
        layout.setSpacing(2)
        top.setSpacing(6)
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

    def show_reading(self, explanation: str, weights: Floats | None) -> None:
        """For the map under the cursor, if there is one."""
        active = self.shown.isChecked() and bool(self._levels)
        self.explanation.setText(explanation)
        self.level_note.setText(_LEVEL_NOTES[self.level] if active else "")
        self.colour_bar.setVisible(active)
        if active:
            self.colour_bar.show_scale(weights, signed=not self._levels[self.level].softmax)

    def list_choices(self, trace: TextureTrace) -> None:
        """List the trace's levels and heads, keeping the user's choice where it still exists."""
        self._levels = trace.levels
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
