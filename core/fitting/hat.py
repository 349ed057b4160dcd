"""A hat as a photo shows it. Coarse hats are drawn over the labels, and the one that covers them best is kept."""

import cv2
import numpy as np

from ..base.arrays import Bools, Floats, smoothstep
from ..body.anatomy import Garment
from ..outfit.head.hat import CROWN_ROWS, HAT_COLUMNS, brim_widths, hat_rows
from ..outfit.parts import Part
from ..render.raster import Raster
from .head_view import PIXEL, UNKNOWN, HeadView
from .outline import spread

_LEAST_HAT, _DOUBT = 0.07, 3.0  # of the pixels round the skull that show the person; times as many, for an unlikely one
_ANGLES = np.arange(16) * np.pi / 8
_ROWS, _COARSE = 4, 2  # of a coarse hat's crown; and the view's pixels a side in one of those that it is drawn on
_CORNERS = np.arange(_ROWS * len(_ANGLES))[:, None]
_FACES = (_CORNERS // 16 * 16 + (_CORNERS + np.array([0, 0, 1, 0, 1, 1])) % 16 + (0, 16, 16, 0, 16, 0)).reshape(-1, 3)
_STARTS = {"plain": {"peak": 0.0}, "peak": {"droop": 1.5}, "brim": {"peak": 0.0, "brim": 6.0}}
_STEPS = {"band": 1.5, "nape": 2.0, "crown": 2.0, "droop": 1.5, "brim": 2.0}  # centimetres, at first
_SAME_COLOUR = 42, 22  # levels of 255 from the hat's colour, between which hair is taken for hat
_CLEAR_OF_EYES = 1.2  # centimetres of band
_BELIEF = 0.3  # the share of a hat's worth that the network's word on its brim or peak counts for
_DARK = 70  # levels of 255
_SHADED = 0.0, 0.55  # as a log
_RELIEF = -0.006, 0.05  # metres


def wears_hat(view: HeadView) -> bool:
    """The surer the network is of a hat, the fewer pixels it takes."""
    return view.share_of(Garment.HAT) > _LEAST_HAT * _DOUBT ** (1 - 2 * view.chance_of("hat"))


def fit_hat(view: HeadView) -> Part:
    """It also corrects the view's labels, where some of the hat was taken for hair."""
    hat, unlike = view.labels == Garment.HAT, np.full(view.labels.shape, 255.0)
    near, colour = cv2.dilate(hat.view(np.uint8), np.ones((31, 31), np.uint8)) > 0, view.colour_of(hat)
    doubtful = near & (view.labels == Garment.HAIR)
    unlike[doubtful] = abs(view.picture[doubtful] - colour).mean(axis=1)
    alike = smoothstep(*_SAME_COLOUR, unlike)
    if colour.max() > _DARK:  # dark hair and a dark hat cannot be told apart
        view.labels[alike > 0.5] = Garment.HAT
    votes = np.select([view.labels == Garment.HAT, doubtful, view.labels == UNKNOWN], [1, 0.75 * alike - 0.7, 0], -1)
    size = len(votes) // _COARSE
    votes = cv2.resize(votes.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    body = view.depth[::_COARSE, ::_COARSE] + 0.01
    camera, usual = view.camera.window(np.zeros(2), 1 / _COARSE, (size, size)), Part.usual("hat")

    def worth(cut: dict[str, float]) -> float:
        points = view.carried(hat_rows(cut, _ROWS, brim_widths(cut, _ANGLES)[None], _ANGLES).reshape(-1, 3))
        away = sum(abs(cut[name] - usual.cut[name]) for name in ("band", "nape", "droop", "crown"))
        return float(votes[Raster(camera.size).draw(camera.project(points), _FACES).depth < body].sum()) - 2.5 * away

    def improved(best: float, cut: dict[str, float], share: float) -> tuple[float, dict[str, float]]:
        for name, step in _STEPS.items():
            unused = (name == "brim" and not cut["brim"]) or (name == "droop" and not cut["brim"] + cut["peak"])
            for sign in () if unused else (1, -1):
                start = best
                for _ in range(4):
                    value = float(np.clip(cut[name] + sign * share * step, *usual.kind.parameters[name][1:3]))
                    if (found := worth(cut | {name: value})) <= best:
                        break
                    best, cut = found, cut | {name: value}
                if best > start:
                    break
        return best, cut

    cuts = {name: {**usual.cut, **start} for name, start in _STARTS.items()}
    found = {name: improved(worth(cut), cut, 1) for name, cut in cuts.items()}
    # From in front a peak adds little to the outline, but it shades the forehead, or hides it.
    shade = _shade_below(view, hat) if found["plain"][1]["band"] > 0.5 else _SHADED[1]
    favour = {"plain": 0, "peak": float(np.interp(shade, _SHADED, (-0.06, 0.12))), "brim": -0.08}
    favour["brim"] += _BELIEF * (view.chance_of("brim") - 0.3)
    favour["peak"] += _BELIEF * (view.chance_of("peak") - 0.6)
    name = max(found, key=lambda name: found[name][0] + favour[name] * abs(found[name][0]))
    cut = {key: round(value, 1) for key, value in improved(*found[name], 0.5)[1].items()}
    cut["band"] = max(cut["band"], _CLEAR_OF_EYES)
    return Part("hat", cut, _relief(view, cut))


def _shade_below(view: HeadView, hat: Bools) -> float:
    """How much darker the skin is just under the hat than lower on the face, as a log."""
    skin = cv2.erode((view.around & (view.labels == Garment.SKIN)).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    below = cv2.distanceTransform((~hat).view(np.uint8), cv2.DIST_L2, 3) * PIXEL
    near, far = skin & (below < 0.02), skin & (below > 0.04) & (below < 0.08)
    if min(near.sum(), far.sum()) < 20:
        return 0
    return float(np.log((view.colour_of(far).mean() + 20) / (view.colour_of(near).mean() + 20)))


def _relief(view: HeadView, cut: dict[str, float]) -> Floats:
    """What takes the crown to the outline: a beret's overhang, or a beanie's slack."""
    pattern = Part.usual("hat").pattern
    row = np.arange(len(pattern.points)) // HAT_COLUMNS
    vertices, outward = view.posed(pattern, hat_rows(cut).reshape(-1, 3))
    clear_of_brim = row < CROWN_ROWS - (5 if cut["brim"] else 1)
    rim, metres = view.gaps(vertices, outward, clear_of_brim, Garment.HAT)
    metres = np.minimum(metres, 0.015) if cut["brim"] + cut["peak"] else metres
    relief = spread(pattern.points, pattern.outward, pattern.grain, np.flatnonzero(rim), metres, (0.03, 0.08))
    return (relief.clip(*_RELIEF) * smoothstep(CROWN_ROWS - 1, CROWN_ROWS - 3.5, row)).astype(np.float32)
