"""Carrying edits over to a new estimate, whose parts may be others."""

from dataclasses import replace

from ..avatar.document import Avatar, Estimate
from ..avatar.edits import Edits, Paint
from ..avatar.restyling import recut
from ..outfit.texels import BODY_SCALE
from ..outfit.transfer import to_dressed


def carried_over(avatar: Avatar, estimate: Estimate) -> Edits:
    edits = avatar.edits
    if avatar.figure.atlas is not estimate.figure.atlas:
        return _from_one_surface(edits, estimate)
    if not {"trousers", "skirt"} & {part.name for part in recut(estimate.figure.parts, edits.cuts)}:
        return replace(edits, cuts={n: cut for n, cut in edits.cuts.items() if n not in ("trousers", "skirt")})
    return edits


def _from_one_surface(edits: Edits, estimate: Estimate) -> Edits:
    """Paint and brushwork on the one surface go onto whatever is now worn there."""
    if paint := edits.paint:
        edits = replace(edits, paint=Paint.of(to_dressed(paint.layer(), min(round(paint.size / BODY_SCALE), 4096))))
    if work := edits.brushwork:
        patterns = {part.name: part.pattern for part in estimate.figure.parts}
        relief = {name: (each.binding @ work.offsets * each.outward).sum(axis=1) for name, each in patterns.items()}
        edits = replace(edits, brushwork=replace(work, relief=relief))
    return edits
