"""Carrying edits over to a new estimate, whose atlas may be another."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..avatar.document import Avatar, Estimate
from ..avatar.edits import Brushwork, Edits, Paint
from ..base.arrays import Floats
from ..body.model import load_body
from ..outfit.parts import Part
from ..outfit.skirt import plain_skirt
from ..outfit.transfer import to_dressed


def carried_over(avatar: Avatar, estimate: Estimate) -> Edits:
    """Paint and brushwork on an avatar of one surface go onto whatever is now worn there."""
    edits = avatar.edits
    if avatar.figure.atlas is estimate.figure.atlas:
        return edits
    if paint := edits.paint:
        size = max(paint.size, len(estimate.texture))
        edits = replace(edits, paint=Paint.of(to_dressed(paint.layer(), size)))
    if work := edits.brushwork:
        relief = {part.name: _relief(part, work) for part in estimate.figure.parts}
        edits = replace(edits, brushwork=replace(work, relief=relief))
    return edits


def _relief(part: Part, work: Brushwork) -> Floats:
    pattern = part.pattern
    relief = (pattern.binding @ work.offsets * pattern.outward).sum(axis=1)
    apart, near = KDTree(plain_skirt().vertices(load_body().mean_vertices, np.eye(3))).query(pattern.points, 6)
    ease = np.average(work.ease.ravel()[near], axis=1, weights=1 / (apart**2 + 1e-6))
    return (relief + pattern.hanging * ease).astype(np.float32)
