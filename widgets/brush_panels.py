"""The editor's pages for the mesh and for paint."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QGridLayout, QPushButton, QRadioButton

from manikin.core.editing.painting import HARDNESS
from manikin.core.editing.strokes import RADII, Tip

from .controls import heading, note
from .edit_panels import EditPanel, title_of
from .value_slider import ValueSlider

_COLUMNS = 4


class _Tool(NamedTuple):
    advice: str
    settings: tuple[str, ...] = ("radius", "strength", "hardness", "symmetric")


_ONE_SIDED = ("radius", "strength", "hardness")
_MESH_TOOLS = {
    "pull": _Tool("Drag on the avatar to raise its surface."),
    "push": _Tool("Drag on the avatar to press its surface in."),
    "smooth": _Tool("Drag on the avatar to level its bumps."),
    "grab": _Tool("Press on the avatar, and drag that place along.", ("radius", "hardness", "symmetric")),
}
_PAINT_TOOLS = {
    "paint": _Tool("Drag on the avatar or on the texture."),
    "erase": _Tool("Drag to rub paint off, down to the photo's texture."),
    "fill": _Tool("Click a garment or the hair to paint all of it.", ("strength",)),
    "pick": _Tool("Click to take a colour.", ()),
    "heal": _Tool("Drag over a blemish. It is mended when you let go.", _ONE_SIDED),
    "clone": _Tool("Click the source, then drag. Ctrl+click sets another.", _ONE_SIDED),
    "mirror": _Tool("Drag where the other side of the body should be copied.", _ONE_SIDED),
}


class BrushPanel(EditPanel):
    def __init__(self, part: str, tools: Mapping[str, _Tool], usual: Tip) -> None:
        super().__init__(part)
        self._tools, self._advice = tools, note("")
        self._advice.setMinimumHeight(2 * self._advice.fontMetrics().lineSpacing())  # so that the controls stay put
        self.kinds = {kind: QRadioButton(title_of(kind)) for kind in tools}
        self.radius = ValueSlider("Radius", *RADII, usual.radius, "cm")
        self.strength = ValueSlider("Strength", 0, 1, usual.strength)
        self.hardness = ValueSlider("Hardness", 0, 1, usual.hardness)
        self.symmetric = QCheckBox("Both sides alike")
        self.symmetric.setChecked(usual.symmetric)
        self.column.addLayout(grid := QGridLayout())
        for number, button in enumerate(self.kinds.values()):
            grid.addWidget(button, *divmod(number, _COLUMNS))
            button.toggled.connect(self._show_tool)
        self.add(self._advice, self.radius, self.strength, self.hardness, self.symmetric)
        next(iter(self.kinds.values())).setChecked(True)

    @property
    def kind(self) -> str:
        return next(kind for kind, button in self.kinds.items() if button.isChecked())

    @property
    def tip(self) -> Tip:
        return Tip(self.radius.value, self.strength.value, self.hardness.value, self.symmetric.isChecked())

    @property
    def reach(self) -> float:
        """In metres, of the ring that follows the cursor; the least for a tool that acts on a point."""
        return self.tip.metres if "radius" in self._tools[self.kind].settings else RADII[0] / 100

    def scale_radius(self, factor: float) -> None:
        self.radius.show_value(min(max(factor * self.radius.value, RADII[0]), RADII[1]), *RADII)

    def _show_tool(self, chosen: bool) -> None:
        if chosen:
            self._advice.setText(self._tools[self.kind].advice)
            for name in _Tool("").settings:
                getattr(self, name).setEnabled(name in self._tools[self.kind].settings)


class MeshPanel(BrushPanel):
    def __init__(self) -> None:
        super().__init__("mesh", _MESH_TOOLS, Tip(6, 0.5, 0, symmetric=True))
        self.finish()


class PaintPanel(BrushPanel):
    def __init__(self) -> None:
        super().__init__("texture", _PAINT_TOOLS, Tip(2, 1, HARDNESS))
        self.colour_button, self.load = QPushButton("Colour…"), QPushButton("Load an Edited Texture…")
        self.colour = (0, 0, 0)
        self.set_colour((200, 50, 50))
        self.add(self.colour_button, heading("Whole texture"))
        self.add_sliders(["even_light"])
        self.add(self.load)
        self.finish()
        self.colour_button.clicked.connect(self._ask_for_colour)

    def set_colour(self, colour: tuple[int, int, int]) -> None:
        self.colour, swatch = colour, QPixmap(32, 32)
        swatch.fill(QColor(*colour))
        self.colour_button.setIcon(QIcon(swatch))

    def _ask_for_colour(self) -> None:
        if (colour := QColorDialog.getColor(QColor(*self.colour), self)).isValid():
            self.set_colour((colour.red(), colour.green(), colour.blue()))
