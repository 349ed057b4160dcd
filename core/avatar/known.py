"""What the user knows of the person, which no photo shows."""

from dataclasses import dataclass

from ..base.errors import ManikinError

HEIGHTS, MASSES = (120.0, 230.0), (25.0, 300.0)
_BMI = (12.0, 70.0)


@dataclass(frozen=True)
class Known:
    height: float | None = None  # centimetres, without shoes
    mass: float | None = None  # kilograms

    def __post_init__(self) -> None:
        for name, value, (least, most), unit in (
            ("height", self.height, HEIGHTS, "cm"),
            ("mass", self.mass, MASSES, "kg"),
        ):
            if value is not None and not least <= value <= most:
                raise ManikinError(f"The {name} must be from {least:g} to {most:g} {unit}, not {value:g}.")
        if self.height and self.mass and not _BMI[0] <= (bmi := self.mass / (self.height / 100) ** 2) <= _BMI[1]:
            raise ManikinError(
                f"{self.mass:g} kg at {self.height:g} cm is a body mass index of {bmi:.0f}, and Manikin's bodies "
                f"reach from {_BMI[0]:g} to {_BMI[1]:g}. Check both numbers and their units."
            )


NOTHING = Known()
