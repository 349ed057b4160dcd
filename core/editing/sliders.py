"""Everything that has a slider: height, build, DeepDaz's measures, the face, sculpted shapes, expressions and light."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from ..avatar.document import Avatar, Estimate
from ..avatar.known import HEIGHTS
from ..base.arrays import Floats
from ..base.errors import ManikinError
from ..body import deepdaz
from ..body.head import FACE_AMOUNTS, FACE_SLIDERS
from ..body.measurements import SLIDERS, measures
from ..body.model import BUILD, load_body
from ..body.physique import BULK_LIMITS
from .carrying import carried_over
from .quantities import check_range, parse_quantity

EXPRESSIONS = ("smile", "open_mouth", "blink", "raised_brows", "frown")
IN_CENTIMETRES = ("height", *SLIDERS)
_BODY = (*BUILD, *BULK_LIMITS)
BUILT_IN = (*IN_CENTIMETRES, *_BODY, *FACE_SLIDERS, *EXPRESSIONS, "photo_expression", "even_light")
_SCULPT_AMOUNTS = (-1.0, 2.0)
_SET = 0.002  # an amount beyond what holding the other measures still ever needs


@dataclass(frozen=True)
class Slider:
    value: float
    least: float
    most: float


def measure(avatar: Avatar) -> dict[str, float]:
    """The sixteen measures in centimetres, with the avatar's edits."""
    metres = measures(*avatar.figure.rest)
    return dict(zip(SLIDERS, (100 * metres).round(1).tolist(), strict=True))


def unit_of(name: str) -> str:
    return "cm" if name in IN_CENTIMETRES else ""


def sliders(avatar: Avatar) -> dict[str, Slider]:
    """By name. Height and the measures are in centimetres; the others have no unit."""
    figure = avatar.figure
    found = {"height": Slider(100 * figure.height, *HEIGHTS)}
    for name, value, amount in zip(
        SLIDERS, (100 * measures(*figure.rest)).tolist(), figure.amounts.tolist(), strict=True
    ):
        plain, (least, most) = value / (1 + amount), deepdaz.limits_of(name)
        found[name] = Slider(value, min(plain * (1 + least), value), max(plain * (1 + most), value))
    return found | unitless_sliders(avatar)


def unitless_sliders(avatar: Avatar) -> dict[str, Slider]:
    """Those that need no measuring."""
    figure = avatar.figure
    found = {
        name: Slider(float(figure.shape[load_body().modifier(_shape_name(name))]), *BULK_LIMITS.get(name, (0, 1)))
        for name in (*_BODY, *EXPRESSIONS)
    }
    found |= {
        name: Slider(value, *FACE_AMOUNTS) for name, value in zip(FACE_SLIDERS, figure.face.tolist(), strict=True)
    }
    found["photo_expression"] = Slider(avatar.edits.photo_expression, 0, 1)
    found |= {sculpt.name: Slider(sculpt.amount, *_SCULPT_AMOUNTS) for sculpt in figure.sculpts}
    return found | {"even_light": Slider(avatar.even_light, 0, 1)}


def set_sliders(avatar: Avatar, values: Mapping[str, float]) -> Avatar:
    """The avatar with all these values at once.

    Build changes the measures, and height scales them, unless they are given too. A measure changes no other, but a
    length changes the height unless that is given too. A height that was set stays when the build changes.
    """
    _check_names(avatar, values)
    sculpted = {sculpt.name for sculpt in avatar.edits.sculpts}  # one that is named as a newer slider takes its place
    limits = dict.fromkeys(FACE_SLIDERS, FACE_AMOUNTS) | BULK_LIMITS | {"height": HEIGHTS}
    limits |= dict.fromkeys(sculpted, _SCULPT_AMOUNTS)
    shaped = [name for name in (*_BODY, *EXPRESSIONS) if name in values and name not in sculpted]
    for name, value in values.items():
        if name not in SLIDERS:
            check_range(name, value, *limits.get(name, (0, 1)), unit_of(name))
    before, edits = avatar, avatar.edits
    avatar = avatar.edited(
        shape={**edits.shape, **{_shape_name(n): float(values[n]) for n in shaped}},
        sculpts=tuple(replace(s, amount=float(values[s.name])) if s.name in values else s for s in edits.sculpts),
        even_light=float(values["even_light"]) if "even_light" in values else edits.even_light,
        face={**edits.face, **{n: float(values[n]) for n in FACE_SLIDERS if n in values and n not in sculpted}},
        photo_expression=float(values.get("photo_expression", edits.photo_expression)),
    )
    if (_height_is_set(before) or before.known.height) and values.keys() & _BODY:
        avatar = avatar.edited(scale=edits.scale * before.figure.height / avatar.figure.height)
    wanted = {name: values[name] / 100 for name in IN_CENTIMETRES if name in values}
    return _tailored(avatar, wanted) if wanted else avatar


def parse_sliders(avatar: Avatar, texts: Mapping[str, str]) -> dict[str, float]:
    """Values for `set_sliders`, from what the user typed for each name."""
    _check_names(avatar, texts)
    return {name: parse_quantity(name, text, unit_of(name)) for name, text in texts.items()}


def with_estimate(avatar: Avatar, estimate: Estimate) -> Avatar:
    """The avatar's edits over a new estimate. The height and measures that were set keep their centimetres."""
    old = sliders(avatar)
    if estimate.known.height not in (None, avatar.known.height):  # the height that was given last holds
        avatar = avatar.edited(scale=1.0)
    edits = carried_over(avatar, estimate)
    names = [name for name, amount in zip(SLIDERS, edits.amounts, strict=True) if abs(amount) > _SET]
    kept = {name: old[name].value / 100 for name in names + ["height"] * _height_is_set(avatar)}
    return _tailored(Avatar(estimate, edits), kept, strict=False) if kept else Avatar(estimate, edits)


def _tailored(avatar: Avatar, metres: dict[str, float], strict: bool = True) -> Avatar:
    figure = replace(avatar.figure, scale=1.0)

    def measured(amounts: Floats) -> Floats:
        return measures(*replace(figure, amounts=amounts).rest)

    amounts, scale, before = figure.amounts, avatar.edits.scale, measured(figure.amounts)
    plain, limits = before / (1 + amounts), np.array([deepdaz.limits_of(name) for name in SLIDERS])
    given = np.array([metres.get(name, 0) for name in SLIDERS])
    chosen = np.array([name in metres for name in SLIDERS])
    for _ in range(12 if "height" in metres else 1):
        if "height" in metres:
            scale, earlier = metres["height"] / replace(figure, amounts=amounts).height, scale
            if abs(scale - earlier) < 1e-5 and amounts is not figure.amounts:
                break
        reachable = np.nan_to_num(given / scale).clip(*plain * (1 + limits.T))
        targets = np.where(chosen, reachable, before)
        missed = targets - (before if amounts is figure.amounts else measured(amounts))
        amounts = deepdaz.solve(measured, amounts + missed / plain * chosen, targets, plain)
    for place in np.flatnonzero(chosen & strict):
        least, most = 100 * scale * plain[place] * (1 + limits[place])
        check_range(SLIDERS[place], 100 * given[place], least, most, "cm")
    if "height" in metres and scale == 1:  # a height that confirms the estimate is set all the same
        scale = math.nextafter(1, 2)
    return avatar.edited(amounts=amounts, scale=float(scale))


def _check_names(avatar: Avatar, names: Iterable[str]) -> None:
    known = [*BUILT_IN, *(sculpt.name for sculpt in avatar.edits.sculpts)]
    for name in names:
        if name not in known:
            advice = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise ManikinError(f"There is no slider {name!r}.{advice} The sliders are {', '.join(known)}.")


def _height_is_set(avatar: Avatar) -> bool:
    return avatar.edits.scale != 1


def _shape_name(name: str) -> str:
    return f"expression_{name}" if name in EXPRESSIONS else name
