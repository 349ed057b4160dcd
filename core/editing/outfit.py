"""Changing what the avatar wears. Nothing here undresses it: the hips keep a garment, and so does a dressed chest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.restyling import OTHER_KIND, Fabrics, is_removable
from ..base.arrays import Bytes
from ..base.errors import ManikinError
from ..outfit.head.fabrics import plain_fabric
from ..outfit.head.kinds import BALD, HAIR_STYLES
from ..outfit.kind import Parameter
from ..outfit.panels import panels_of
from ..outfit.parts import KINDS, ON_HEAD, Part
from ..outfit.patterns import PART_NAMES
from .painting import check_colour
from .quantities import check_range, parse_quantity
from .sliders import Slider

_Value = TypeVar("_Value")
_NEW_COLOURS = {"top": (205, 205, 200), "hair": (60, 44, 34), "shoes": (36, 34, 34), "glasses": (30, 28, 28)}
_NEW_COLOUR = (62, 68, 84)
_BANDS = 3  # of each panel, among which to look for plain fabric


def parts_of(avatar: Avatar) -> dict[str, dict[str, Slider]]:
    """Each part that is worn, with its parameters: centimetres on a body of average height, or 0 and 1 for a switch."""
    worn = {part.name: part for part in avatar.figure.parts}
    return {
        name: {key: Slider(worn[name].cut[key], each.least, each.most) for key, each in KINDS[name].parameters.items()}
        for name in PART_NAMES
        if name in worn
    }


def set_cut(avatar: Avatar, part: str, values: Mapping[str, float]) -> Avatar:
    _worn(avatar, part)
    cut = dict(avatar.edits.cuts.get(part) or {})
    for name, value in values.items():
        parameter = _parameter(part, name)
        check_range(f"{part}.{name}", value, parameter.least, parameter.most, _unit(parameter))
        cut[name] = float(round(value)) if parameter.switch else _within(parameter, value)
    return avatar.edited(cuts={**avatar.edits.cuts, part: cut})


def set_typed_cut(avatar: Avatar, setting: str, text: str) -> Avatar:
    """`setting` is PART.PARAMETER, and `text` what the user typed for it."""
    part, _, name = setting.partition(".")
    _worn(avatar, part)
    return set_cut(avatar, part, {name: parse_quantity(setting, text, _unit(_parameter(part, name)))})


def colour_of(avatar: Avatar, part: str) -> tuple[int, int, int]:
    """The part's dye, or else its usual colour."""
    if avatar.edits.fabrics and part in avatar.edits.fabrics.dyes:
        return avatar.edits.fabrics.dyes[part]
    texture = avatar.texture
    texels = [texture[panel.window(len(texture))][::8, ::8].reshape(-1, 3) for panel in panels_of(part)]
    return check_colour(np.median(np.concatenate(texels), axis=0).tolist())


def recolour(avatar: Avatar, part: str, colour: Sequence[int]) -> Avatar:
    """Dye a part an RGB colour, from 0 to 255. Its pattern stays."""
    _worn(avatar, part)
    fabrics = avatar.edits.fabrics or Fabrics()
    return avatar.edited(fabrics=replace(fabrics, dyes={**fabrics.dyes, part: check_colour(colour)}))


def change_kind(avatar: Avatar, part: str) -> Avatar:
    """A skirt into trousers, or trousers into a skirt, of the same length and fabric."""
    old = _worn(avatar, part)
    if part not in OTHER_KIND:
        raise ManikinError(f"Only a skirt and trousers can be changed into each other, not the {part}.")
    name = OTHER_KIND[part]
    cut = {key: _within(KINDS[name].parameters[key], old.cut[key]) for key in ("length", "waist")}
    swatch = _plain_fabric(avatar, part)
    sizes = (panel.shape for panel in _panels(avatar, name))
    tiled = tuple(cv2.copyMakeBorder(swatch, 0, h, 0, w, cv2.BORDER_REFLECT)[:h, :w].copy() for h, w, _ in sizes)
    return _wearing(avatar.edited(cuts={**avatar.edits.cuts, part: None}), Part.usual(name, **cut), tiled)


def put_on(avatar: Avatar, part: str, source: Avatar | None = None) -> Avatar:
    """Wear another avatar's part in place of this one's. With no `source`, its own again, or else a plain one."""
    _check(avatar, part)
    if source:
        if part not in parts_of(source):
            raise ManikinError(
                f"The other avatar has no {part} of its own. It has: {', '.join(parts_of(source)) or 'no parts'}."
            )
        return _wearing(avatar, _worn(source, part), _panels(source, part))
    if part in parts_of(avatar):
        return avatar
    if part in parts_of(Avatar(avatar.estimate)):
        cuts, fabrics = _without(avatar.edits.cuts, part), avatar.edits.fabrics
        if fabrics and part in fabrics.borrowed:
            fabrics = Fabrics(_without(fabrics.borrowed, part), _without(fabrics.dyes, part))
        return avatar.edited(cuts=cuts, fabrics=fabrics)
    if part in ON_HEAD:
        return _wearing(avatar, Part.usual(part), plain_fabric(Part.usual(part), _NEW_COLOURS.get(part, _NEW_COLOUR)))
    plain = _wearing(avatar, Part.usual(part), (np.zeros((1, 1, 3), np.uint8),) * len(panels_of(part)))
    return recolour(plain, part, _NEW_COLOURS.get(part, _NEW_COLOUR))


def set_hair_style(avatar: Avatar, style: str) -> Avatar:
    """One of `HAIR_STYLES` in place of the photo's hair, in its colour; or "bald"."""
    _check(avatar, "hair")
    if style == BALD:
        return take_off(avatar, "hair") if "hair" in parts_of(avatar) else avatar
    if style not in HAIR_STYLES:
        raise ManikinError(f"There is no hair style {style!r}. The styles are {', '.join([*HAIR_STYLES, BALD])}.")
    avatar = put_on(avatar, "hair")
    hair = Part.usual("hair", **HAIR_STYLES[style])
    return _wearing(avatar, hair, plain_fabric(hair, colour_of(avatar, "hair")))


def can_take_off(avatar: Avatar, part: str) -> bool:
    worn = set(parts_of(avatar))
    return part in worn and is_removable(part, worn | {"top"})  # which `take_off` puts on


def take_off(avatar: Avatar, part: str) -> Avatar:
    _worn(avatar, part)
    if not can_take_off(avatar, part):
        raise ManikinError(f"The {part} stays on, since nothing is worn under it. Change it, or put on another.")
    avatar = put_on(avatar, "top") if part == "outer" else avatar
    return avatar.edited(cuts={**avatar.edits.cuts, part: None})


def _wearing(avatar: Avatar, part: Part, panels: tuple[Bytes, ...]) -> Avatar:
    """The dye, paint and brushwork of what it replaces go with that."""
    name, old, paint, work = part.name, avatar.edits.fabrics or Fabrics(), avatar.edits.paint, avatar.edits.brushwork
    return avatar.edited(
        cuts={**avatar.edits.cuts, name: dict(part.cut)},
        fabrics=Fabrics({**old.borrowed, name: panels}, _without(old.dyes, name)),
        paint=paint and paint.without(panel.window(paint.size) for panel in panels_of(name)),
        brushwork=work and replace(work, relief=_without(work.relief, name), steps=_without(work.steps, name)),
    )


def _without(by_part: Mapping[str, _Value], part: str) -> dict[str, _Value]:
    return {name: value for name, value in by_part.items() if name != part}


def _parameter(part: str, name: str) -> Parameter:
    if name not in (parameters := KINDS[part].parameters):
        raise ManikinError(f"The {part} has no {name!r}. It has {', '.join(parameters)}.")
    return parameters[name]


def _unit(parameter: Parameter) -> str:
    return "" if parameter.switch else "cm"


def _within(parameter: Parameter, value: float) -> float:
    return float(min(max(value, parameter.least), parameter.most))


def _plain_fabric(avatar: Avatar, part: str) -> Bytes:
    """The piece of which the photos show least: it has no pocket, fold or shadow to be repeated."""
    observed = (avatar.observed[panel.window(len(avatar.observed))] for panel in panels_of(part))
    seen = [band.mean() for panel in observed for band in np.array_split(panel, _BANDS)]
    bands = [band for panel in _panels(avatar.edited(paint=None), part) for band in np.array_split(panel, _BANDS)]
    return bands[int(np.argmin(seen))]


def _panels(avatar: Avatar, part: str) -> tuple[Bytes, ...]:
    texture = avatar.edited(even_light=None).texture
    return tuple(texture[panel.window(len(texture))].copy() for panel in panels_of(part))


def _check(avatar: Avatar, part: str) -> None:
    if part not in PART_NAMES:
        raise ManikinError(f"There is no part {part!r}. The parts are {', '.join(PART_NAMES)}.")
    if not avatar.figure.parts:
        raise ManikinError("This avatar was made as one surface. Remake it from its photos to give it an outfit.")


def _worn(avatar: Avatar, name: str) -> Part:
    _check(avatar, name)
    for part in avatar.figure.parts:
        if part.name == name:
            return part
    raise ManikinError(f"This avatar has no {name}. It has {', '.join(parts_of(avatar))}.")
