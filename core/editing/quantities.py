"""Numbers and lengths as people type them, in the window's fields and after `--set`."""

import re
import unicodedata

from ..base.errors import ManikinError

CENTIMETRES_IN = {"mm": 0.1, "cm": 1.0, "m": 100.0, "in": 2.54, "ft": 30.48}
KILOGRAMS_IN = {"kg": 1.0, "lb": 0.45359237}
_SPELLINGS = {
    "mm": "mm|millimet(?:re|er)s?",
    "cm": "cms?|centimet(?:re|er)s?",
    "m": "m|met(?:re|er)s?",
    "in": "in|ins|inch|inches|\"|''",
    "ft": "ft|foot|feet|'",
    "°": "°|deg|degrees?",
    "%": "%",
}
_SUBUNITS = {"ft": ("in", 12), "m": ("cm", 100)}  # what the second number of 5'11 and 1m80 counts, and its limit
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u2032\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u2033", '"')
    | {"\u2212": "-", "\u00ba": "°"}
    | {fraction: f" {fraction}" for fraction in "¼½¾⅛⅜⅝⅞"}
)
_NUMBER = r"(?:[0-9]+[ -])?[0-9]/[1-9][0-9]?|[0-9]+[.,]?[0-9]*|[.,][0-9]+"
_UNIT = "|".join(_SPELLINGS.values())
_QUANTITY = re.compile(rf"([-+]?) ?({_NUMBER}) ?(?:({_UNIT})\.?(?:[ -]?({_NUMBER}) ?({_UNIT})?\.?)?)?")
_POUNDS = "lbs?|pounds?"
_MASS = re.compile(
    rf"({_NUMBER}) ?(?:st|stones?)\.?(?: ?({_NUMBER}) ?(?:{_POUNDS})?\.?)?"
    rf"|({_NUMBER}) ?(?:(kgs?|kilos?|kilogram(?:me)?s?)|({_POUNDS}))?\.?"
)
_LONGEST = 40  # characters
_HEIGHTS_IN_METRES = (1.0, 2.5)  # nobody is this tall in any other unit
_EXAMPLES = {"": "a number such as 0.5", "°": "an angle such as 45"}
_LENGTH_EXAMPLE = "a length such as 180 cm, 1.68 m, 34 in or 5'9\""


def parse_quantity(name: str, text: str, unit: str) -> float:
    """The value for the slider `name`. `unit` is what a bare number means: cm, in, ° or "" for none.

    A length comes back in centimetres, whatever it was typed in.
    """
    plain = _plain(text)
    if len(plain) <= _LONGEST and (found := _QUANTITY.fullmatch(plain)):
        sign, number, given = -1 if found[1] == "-" else 1, _number(found[2]), _unit(found[3])
        if unit not in CENTIMETRES_IN:
            if not found[4] and given in ("", unit or "%"):
                return sign * number / (100 if given == "%" else 1)
        elif not found[4]:
            metres = name.lower() == "height" and _HEIGHTS_IN_METRES[0] <= number <= _HEIGHTS_IN_METRES[1]
            if factor := CENTIMETRES_IN.get(given or ("m" if metres else unit)):
                return sign * number * factor
        elif given in _SUBUNITS and number.is_integer():
            (subunit, limit), rest = _SUBUNITS[given], _number(found[4])
            ambiguous = given == "m" and len(found[4]) == 1 and not found[5]  # 1m8 may be 108 or 180
            if _unit(found[5]) in ("", subunit) and rest < limit and not ambiguous:
                return sign * (number * CENTIMETRES_IN[given] + rest * CENTIMETRES_IN[subunit])
    raise ManikinError(f"{name} needs {_EXAMPLES.get(unit, _LENGTH_EXAMPLE)}, not “{text[:_LONGEST]}”.")


def parse_mass(text: str, unit: str = "kg") -> float:
    """Kilograms. `unit` is what a bare number means: kg or lb."""
    plain = _plain(text)
    if len(plain) <= _LONGEST and (found := _MASS.fullmatch(plain)):
        stone, pounds, number, in_kilograms, in_pounds = found.groups()
        if stone:
            return KILOGRAMS_IN["lb"] * (14 * _number(stone) + _number(pounds or "0"))
        return _number(number) * KILOGRAMS_IN["lb" if in_pounds else "kg" if in_kilograms else unit]
    raise ManikinError(f"mass needs a weight such as 72, 72.5 kg, 160 lb or 11 st 6, not “{text[:_LONGEST]}”.")


def check_range(name: str, value: float, least: float, most: float, unit: str) -> None:
    """Lengths are in centimetres, and the message gives them in `unit`."""
    factor = CENTIMETRES_IN.get(unit, 1)
    slack = 0.15 if unit in CENTIMETRES_IN else 0  # a limit that is shown rounded can be typed back
    if not least - slack <= value <= most + slack:
        low, high, given = (f"{round(each / factor, 1 if slack else 3):g}" for each in (least, most, value))
        raise ManikinError(f"{name} must be from {low} to {high}{unit_suffix(unit)}, not {given}.")


def unit_suffix(unit: str) -> str:
    return f" {unit}" if unit in CENTIMETRES_IN else unit


def _plain(text: str) -> str:
    # Before NFKC, which would turn 34½ into 341/2.
    plain = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).replace("\N{FRACTION SLASH}", "/")
    return " ".join(plain.lower().split())


def _number(text: str) -> float:
    if "/" not in text:
        return float(text.replace(",", "."))
    *whole, numerator, denominator = map(float, re.split("[ /-]", text))
    return sum(whole) + numerator / denominator


def _unit(text: str | None) -> str:
    return next((unit for unit, spellings in _SPELLINGS.items() if re.fullmatch(spellings, text or "")), "")
