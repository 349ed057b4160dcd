"""Everything that has a slider: height, build, DeepDaz's sixteen measures, sculpted shapes, expressions and light."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from ..avatar.document import Avatar, Estimate
from ..base.arrays import Floats
from ..base.errors import ManikinError
from ..body import deepdaz
from ..body.measurements import SLIDERS, measures
from ..body.model import BUILD, load_body

EXPRESSIONS = ("smile", "open_mouth", "blink", "raised_brows", "frown")
IN_CENTIMETRES = ("height", *SLIDERS)
BUILT_IN = (*IN_CENTIMETRES, *BUILD, *EXPRESSIONS, "even_light")
_HEIGHTS = (120.0, 230.0)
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


def sliders(avatar: Avatar) -> dict[str, Slider]:
    """By name. Height and the measures are in centimetres; the others have no unit."""
    figure = avatar.figure
    found = {"height": Slider(100 * figure.height, *_HEIGHTS)}
    found |= {
        name: Slider(float(figure.shape[load_body().modifier(_shape_name(name))]), 0, 1)
        for name in (*BUILD, *EXPRESSIONS)
    }
    for name, value, amount in zip(
        SLIDERS, (100 * measures(*figure.rest)).tolist(), figure.amounts.tolist(), strict=True
    ):
        plain, limit = value / (1 + amount), deepdaz.limit_of(name)
        found[name] = Slider(value, min(plain * (1 - limit), value), max(plain * (1 + limit), value))
    found |= {sculpt.name: Slider(sculpt.amount, *_SCULPT_AMOUNTS) for sculpt in figure.sculpts}
    return found | {"even_light": Slider(avatar.edits.even_light, 0, 1)}


def set_sliders(avatar: Avatar, values: Mapping[str, float]) -> Avatar:
    """The avatar with all these values at once.

    Build changes the measures, and height scales them, unless they are given too. A measure changes no other, but a
    length changes the height unless that is given too.
    """
    known = [*BUILT_IN, *(sculpt.name for sculpt in avatar.edits.sculpts)]
    for name, value in values.items():
        if name not in known:
            advice = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            raise ManikinError(f"There is no slider {name!r}.{advice} The sliders are {', '.join(known)}.")
        if name not in SLIDERS:
            _check(
                name,
                Slider(value, *(_HEIGHTS if name == "height" else (0, 1) if name in BUILT_IN else _SCULPT_AMOUNTS)),
            )
    edits = avatar.edits
    avatar = avatar.edited(
        shape={**edits.shape, **{_shape_name(n): float(values[n]) for n in (*BUILD, *EXPRESSIONS) if n in values}},
        sculpts=tuple(replace(s, amount=float(values[s.name])) if s.name in values else s for s in edits.sculpts),
        even_light=float(values.get("even_light", edits.even_light)),
    )
    wanted = {name: values[name] / 100 for name in IN_CENTIMETRES if name in values}
    return _tailored(avatar, wanted) if wanted else avatar


def with_estimate(avatar: Avatar, estimate: Estimate) -> Avatar:
    """The avatar's edits over a new estimate. The height and measures that were set keep their centimetres."""
    edits, old = avatar.edits, sliders(avatar)
    names = [name for name, amount in zip(SLIDERS, edits.amounts, strict=True) if abs(amount) > _SET]
    kept = {name: old[name].value / 100 for name in names + ["height"] * (edits.scale != 1)}
    return _tailored(Avatar(estimate, edits), kept, strict=False) if kept else Avatar(estimate, edits)


def _tailored(avatar: Avatar, metres: dict[str, float], strict: bool = True) -> Avatar:
    figure = replace(avatar.figure, scale=1.0)

    def measured(amounts: Floats) -> Floats:
        return measures(*replace(figure, amounts=amounts).rest)

    amounts, scale, before = figure.amounts, avatar.edits.scale, measured(figure.amounts)
    plain, limits = before / (1 + amounts), np.array([deepdaz.limit_of(name) for name in SLIDERS])
    given = np.array([metres.get(name, 0) for name in SLIDERS])
    chosen = np.array([name in metres for name in SLIDERS])
    for _ in range(12 if "height" in metres else 1):
        if "height" in metres:
            scale, earlier = metres["height"] / replace(figure, amounts=amounts).height, scale
            if abs(scale - earlier) < 1e-5 and amounts is not figure.amounts:
                break
        reachable = np.nan_to_num(given / scale).clip(plain * (1 - limits), plain * (1 + limits))
        targets = np.where(chosen, reachable, before)
        amounts = deepdaz.solve(measured, amounts + (targets - measured(amounts)) / plain * chosen, targets, plain)
    for place in np.flatnonzero(chosen & strict):
        least, most = 100 * scale * plain[place] * (1 + limits[place] * np.array([-1, 1]))
        _check(SLIDERS[place], Slider(100 * given[place], least, most))
    return avatar.edited(amounts=amounts, scale=float(scale))


def _check(name: str, slider: Slider) -> None:
    unit, slack = (" cm", 0.15) if name in IN_CENTIMETRES else ("", 0)
    if not slider.least - slack <= slider.value <= slider.most + slack:
        raise ManikinError(
            f"{name} must be from {slider.least:.4g} to {slider.most:.4g}{unit}, not {slider.value:.4g}."
        )


def _shape_name(name: str) -> str:
    return f"expression_{name}" if name in EXPRESSIONS else name
