"""The parameters of the parts on the head. Lengths are centimetres on the mean body."""

from ..kind import Kind, Parameter
from .glasses import glasses_inside
from .hair import hair_inside
from .hat import hat_inside

_HAIR = {
    "back": Parameter(18, 16, 58),
    "side": Parameter(10, 9, 24),
    "front": Parameter(10, 10, 52),
    "hairline": Parameter(5.5, -1, 9),
    "volume": Parameter(1.2, 0, 10),
    "curl": Parameter(0, 0, 3),
    "ponytail": Parameter(0, 0, 50),
    "bun": Parameter(0, 0, 14),
    "knot": Parameter(13, 0, 19),
}
_HAT = {
    "brim": Parameter(0, 0, 13),
    "peak": Parameter(7, 0, 9),
    "droop": Parameter(1, -3, 6),
    "crown": Parameter(0.5, 0, 8),
    "band": Parameter(2.5, 0, 8),
    "nape": Parameter(10, 6, 16),
}
_GLASSES = {
    "lens_width": Parameter(5.2, 4, 6.6),
    "lens_height": Parameter(3.8, 2.4, 6.2),
    "corners": Parameter(1.4, 0.6, 3),
    "rim": Parameter(0.35, 0.1, 0.9),
    "lowered": Parameter(0.3, -0.8, 2),
    "tinted": Parameter(0, 0, 1, True),
}
HEAD_KINDS = {
    "hair": Kind(_HAIR, lambda _points, _reach, cut: hair_inside(cut), lambda _: {}, 0, 0),
    "hat": Kind(_HAT, lambda _points, _reach, cut: hat_inside(cut), lambda _: {}, 0, 0),
    "glasses": Kind(_GLASSES, lambda _points, _reach, _cut: glasses_inside(), lambda _: {}, 0, 0),
}

_SHORT = {name: each.usual for name, each in _HAIR.items() if name != "hairline"}
_LONG = _SHORT | {"back": 44, "side": 24, "front": 38}
BALD = "bald"
HAIR_STYLES = {
    "cropped": _SHORT | {"back": 17, "side": 9.5, "volume": 0.1},
    "short": _SHORT | {"volume": 1.8},
    "bob": _SHORT | {"back": 22, "side": 21, "front": 21, "volume": 1.6},
    "long": _LONG,
    "wavy": _LONG | {"volume": 2, "curl": 1.3},
    "curly": _SHORT | {"back": 28, "side": 23, "front": 24, "volume": 4.5, "curl": 2.6},
    "afro": _SHORT | {"volume": 6, "curl": 3},
    "ponytail": _SHORT | {"volume": 0.6, "ponytail": 32},
    "bun": _SHORT | {"volume": 0.6, "bun": 8.5, "knot": 9},
}
