"""Changing what the avatar wears. Nothing here undresses it: the hips keep a garment, and so does a dressed chest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2

from ..avatar.document import Avatar
from ..avatar.restyling import Fabrics
from ..base.arrays import Bytes
from ..base.errors import ManikinError
from ..outfit.panels import panels_of
from ..outfit.parts import KINDS, Part
from ..outfit.patterns import PART_NAMES
from .painting import check_colour
from .quantities import check_range
from .sliders import Slider

OTHER_KIND = {"skirt": "trousers", "trousers": "skirt"}
_NEW_COLOURS = {"top": (205, 205, 200), "hair": (60, 44, 34), "shoes": (36, 34, 34)}
_NEW_COLOUR = (62, 68, 84)
_PLAINEST_PANEL = {"top": 1, "outer": 1, "trousers": 1, "skirt": 1}  # the back


def parts_of(avatar: Avatar) -> dict[str, dict[str, Slider]]:
    """Each part that is worn, with its parameters: centimetres on a body of average height, or 0 and 1 for a switch."""
    worn = {part.name: part for part in avatar.figure.parts}
    return {
        name: {key: Slider(worn[name].cut[key], each.least, each.most) for key, each in KINDS[name].parameters.items()}
        for name in PART_NAMES
        if name in worn
    }


def set_cut(avatar: Avatar, part: str, values: Mapping[str, float]) -> Avatar:
    parameters = _worn(avatar, part).kind.parameters
    for name, value in values.items():
        if name not in parameters:
            raise ManikinError(f"The {part} has no {name!r}. It has {', '.join(parameters)}.")
        _, least, most, switch = parameters[name]
        check_range(f"{part}.{name}", value, least, most, "" if switch else "cm")
    values = {name: float(round(value) if parameters[name].switch else value) for name, value in values.items()}
    return avatar.edited(cuts={**avatar.edits.cuts, part: {**(avatar.edits.cuts.get(part) or {}), **values}})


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
    cut = {
        key: min(max(old.cut[key], KINDS[name].parameters[key].least), KINDS[name].parameters[key].most)
        for key in ("length", "waist")
    }
    back = _panels(avatar, part)[_PLAINEST_PANEL[part]]
    swatch = back[len(back) // 5 : len(back) // 2]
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
        return avatar.edited(cuts={name: cut for name, cut in avatar.edits.cuts.items() if name != part})
    plain = _wearing(avatar, Part.usual(part), tuple(panel[:1, :1] * 0 for panel in _panels(avatar, part)))
    return recolour(plain, part, _NEW_COLOURS.get(part, _NEW_COLOUR))


def can_take_off(avatar: Avatar, part: str) -> bool:
    worn = parts_of(avatar)
    return part in worn and part != "top" and OTHER_KIND.get(part, part) in worn


def take_off(avatar: Avatar, part: str) -> Avatar:
    _worn(avatar, part)
    if not can_take_off(avatar, part):
        raise ManikinError(f"The {part} stays on, since nothing is worn under it. Change it, or put on another.")
    avatar = put_on(avatar, "top") if part == "outer" else avatar
    return avatar.edited(cuts={**avatar.edits.cuts, part: None})


def _wearing(avatar: Avatar, part: Part, panels: tuple[Bytes, ...]) -> Avatar:
    old = avatar.edits.fabrics or Fabrics()
    fabrics = Fabrics({**old.borrowed, part.name: panels}, {n: dye for n, dye in old.dyes.items() if n != part.name})
    return avatar.edited(cuts={**avatar.edits.cuts, part.name: dict(part.cut)}, fabrics=fabrics)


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
