"""Undo, redo, and going back to the estimate."""

from dataclasses import dataclass, replace

from ..avatar.document import Avatar
from ..avatar.edits import Edits
from ..base.errors import ManikinError
from .sliders import EXPRESSIONS

PARTS = ("body", "face", "outfit", "pose", "mesh", "texture")
_MOST_STEPS = 500


@dataclass(frozen=True)
class History:
    """Avatars share their arrays, so a step costs only what it changed."""

    present: Avatar
    past: tuple[Avatar, ...] = ()
    future: tuple[Avatar, ...] = ()

    def then(self, avatar: Avatar) -> "History":
        return self if avatar is self.present else History(avatar, (*self.past, self.present)[-_MOST_STEPS:])

    def undo(self) -> "History":
        return History(self.past[-1], self.past[:-1], (self.present, *self.future)) if self.past else self

    def redo(self) -> "History":
        return History(self.future[0], (*self.past, self.present), self.future[1:]) if self.future else self


def reset(avatar: Avatar, part: str | None = None) -> Avatar:
    """Back to the estimate: all of it, or one of PARTS. Resetting the body keeps its sculpted sliders, at 0."""
    if part is None:
        return Avatar(avatar.estimate)
    if part not in PARTS:
        raise ManikinError(f"There is no part {part!r} to reset. The parts are {', '.join(PARTS)}.")
    edits, plain = avatar.edits, Edits()
    face = {name: value for name, value in edits.shape.items() if name.removeprefix("expression_") in EXPRESSIONS}
    sculpts = tuple(replace(sculpt, amount=0.0) for sculpt in edits.sculpts)
    layers: dict[str, dict[str, object]] = {
        "body": {"shape": face, "amounts": plain.amounts, "scale": plain.scale, "sculpts": sculpts},
        "face": {"face": {}},
        "pose": {
            "shape": {n: edits.shape[n] for n in edits.shape if n not in face},
            "preset": "photo",
            "turns": {},
            "clip": None,
            "photo_expression": plain.photo_expression,
        },
        "mesh": {"brushwork": None},
        "texture": {"paint": None, "even_light": None},
        "outfit": {"cuts": {}, "fabrics": None},
    }
    return avatar.edited(**layers[part])
