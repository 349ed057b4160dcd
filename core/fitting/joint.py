"""One outfit for several views of a person, and a pose for each in which it lies on the photo."""

from collections.abc import Sequence
from dataclasses import replace

from ..avatar.observation import Detection
from ..avatar.surface import surface_of
from ..base.arrays import Bytes, Floats
from ..base.processes import on_two_threads
from .arms import fit_arms
from .clothing import under_clothes
from .contours import Silhouette
from .drawn import Drawn
from .hands import fit_hands
from .head import fit_heads
from .headwear import fit_headwear
from .heels import View, on_the_floor
from .moulding import with_ease, with_relief, with_swing
from .registration import Registration, gaps_after, moved
from .stereo import overlaps_of

_WHOLE = 0.7  # of the keypoints, in the frame
_STEREO_ROUNDS = (2, 3)
_EASE_ROUNDS, _RELIEF_ROUNDS = (0.04,), (0.03, 0.02, 0.012)  # each one's tolerance, in metres


def front_first(detections: Sequence[Detection]) -> list[int]:
    """Their numbers, in an order that does not depend on the one given: whole people first, from the front round."""

    def rank(number: int) -> tuple[bool, float]:
        keypoints = detections[number].keypoints
        return bool(keypoints.in_frame.mean() < _WHOLE), abs(keypoints.heading)

    return sorted(range(len(detections)), key=rank)


def fit_outfit(views: Sequence[View], colours: Floats, materials: Bytes) -> list[View]:
    """The views' figures have one shape and one cut. `colours` and `materials` are Texformer's maps."""
    observations, plain = [observation for _, observation in views], under_clothes(views[0][0].parts)
    figures = [replace(figure, offsets=plain) for figure, _ in views]
    figures = on_two_threads(lambda f, o: fit_arms(f, surface_of(f), o, colours, materials), figures, observations)
    silhouettes, registration = on_two_threads(Silhouette, observations), None
    for number, tolerance in enumerate(_EASE_ROUNDS + _RELIEF_ROUNDS):
        drawn = on_two_threads(Drawn, figures, observations)
        registration = registration or Registration(drawn)
        gaps = on_two_threads(Silhouette.gaps, silhouettes, drawn)
        overlaps = overlaps_of(drawn) if number in _STEREO_ROUNDS else []
        steps = registration.steps(drawn, gaps, overlaps, tolerance)
        evidence = list(zip(drawn, map(gaps_after, drawn, gaps, steps), strict=True))
        evidence += [(drawn[each.views[0]], each.depths(drawn, steps)) for each in overlaps]
        figures = list(map(moved, figures, steps))
        if number < len(_EASE_ROUNDS):
            shared = with_ease(figures[0], evidence, tolerance)
        else:
            shared = with_relief(figures[0], plain, drawn, evidence, tolerance)
        figures = [replace(figure, parts=shared.parts, offsets=shared.offsets) for figure in figures]
    cameras, keypoints = [each.camera for each in observations], [each.keypoints for each in observations]
    figures = fit_heads(list(zip(figures, cameras, keypoints, strict=True)))
    figures = [figure for figure, _ in map(fit_hands, figures, cameras, keypoints)]
    parts = fit_headwear(figures[0], observations[0], list(zip(figures, observations, strict=True))[1:]).parts
    figures = [with_swing(replace(f, parts=parts), *outline) for f, outline in zip(figures, evidence, strict=False)]
    grounded = map(on_the_floor, figures, observations)
    return [(figure, replace(seen, stance=(figure.pose, figure.position))) for figure, seen in grounded]
