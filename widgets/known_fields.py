"""The fields for the person's true height and mass."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from manikin.core.avatar.known import NOTHING, Known
from manikin.core.base.errors import ManikinError
from manikin.core.editing.quantities import CENTIMETRES_IN, KILOGRAMS_IN, parse_mass, parse_quantity

from .controls import row, with_tooltip

_MASS_UNITS = {"cm": "kg", "in": "lb"}


class KnownFields(QWidget):
    given = Signal(object)  # a Known
    refused = Signal(str)  # why what was typed was not taken

    def __init__(self) -> None:
        super().__init__()
        self.unit = "cm"
        self._shown: tuple[Known, str] | None = None
        self.true_height = with_tooltip(QLineEdit(), "The true height, without shoes; empty if it is not known")
        self.true_mass = with_tooltip(QLineEdit(), "The true mass; empty if it is not known")
        self.fit = with_tooltip(QPushButton("Fit"), "Fit the body again to this height and mass")
        self.setLayout(layout := row(self.true_height, self.true_mass, self.fit))
        layout.setContentsMargins(0, 0, 0, 0)
        for signal in (self.true_height.returnPressed, self.true_mass.returnPressed, self.fit.clicked):
            signal.connect(self._give)
        self.show_known(NOTHING)

    def show_known(self, known: Known) -> None:
        """What is being typed stays, unless the avatar's values have changed."""
        if self._shown == (known, self.unit):
            return
        self._shown, mass_unit = (known, self.unit), _MASS_UNITS[self.unit]
        for field, title, value, factor, unit in (
            (self.true_height, "Height", known.height, CENTIMETRES_IN[self.unit], self.unit),
            (self.true_mass, "Mass", known.mass, KILOGRAMS_IN[mass_unit], mass_unit),
        ):
            field.setPlaceholderText(f"{title} in {unit}")
            field.setText(f"{round(value / factor, 1):g} {unit}" if value else "")

    def forget_typing(self) -> None:
        """It was for another avatar."""
        self._shown = None

    def _give(self) -> None:
        height, mass = self.true_height.text().strip(), self.true_mass.text().strip()
        try:
            centimetres = parse_quantity("height", height, self.unit) if height else None
            self.given.emit(Known(centimetres, parse_mass(mass, _MASS_UNITS[self.unit]) if mass else None))
        except ManikinError as error:
            self.refused.emit(str(error))
