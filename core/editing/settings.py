"""What the user types after `--set`: a slider's name or PART.PARAMETER, and a value."""

from collections.abc import Mapping

from ..avatar.document import Avatar
from ..outfit.patterns import PART_NAMES
from .outfit import set_typed_cut
from .sliders import parse_sliders, set_sliders, sliders


def names_a_cut(name: str) -> bool:
    return name.startswith(tuple(f"{part}." for part in PART_NAMES))


def apply_settings(avatar: Avatar, texts: Mapping[str, str]) -> Avatar:
    cuts = [name for name in texts if "." in name and name not in sliders(avatar)]  # a sculpt may have any name
    for name in cuts:
        avatar = set_typed_cut(avatar, name, texts[name])
    return set_sliders(avatar, parse_sliders(avatar, {name: texts[name] for name in texts if name not in cuts}))
