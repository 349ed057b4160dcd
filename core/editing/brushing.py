"""Changing the mesh: the push, pull and smooth brush, and shapes sculpted elsewhere."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from ..avatar.document import Avatar
from ..avatar.edits import Brushwork
from ..base.errors import ManikinError
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..outfit import skirt
from .strokes import Texel, dabs

BRUSHES = ("pull", "push", "smooth")
_DEPTH = 0.12  # of the brush's radius, that a dab at full strength moves the surface


def brush(
    avatar: Avatar, kind: str, stroke: Sequence[Texel], radius: float = 6, strength: float = 0.5, symmetric: bool = True
) -> Avatar:
    """Move the outer surface round the stroke's texels. The body under it, and so its measures, stay."""
    if kind not in BRUSHES:
        raise ManikinError(f"There is no brush {kind!r}. The brushes are {', '.join(BRUSHES)}.")
    body, figure, work = load_body(), avatar.figure, avatar.edits.brushwork or Brushwork.none()
    cloth = skirt.plain_skirt().vertices(body.mean_vertices, np.eye(3))
    surfaces = (body.mean_vertices, body.outward), (cloth, vertex_normals(cloth, skirt.faces()))
    shares = [np.zeros(len(points), np.float32) for points, _ in surfaces]
    for dab in dabs(stroke, radius, strength):
        reaches = [
            each.reach(*surfaces[dab.on_skirt], radius / 100, 0) for each in (dab, dab.mirrored())[: 1 + symmetric]
        ]
        shares[dab.on_skirt] = np.maximum(shares[dab.on_skirt], strength * np.max(reaches, axis=0))
    on_body, on_skirt = shares[0][:, None], shares[1].reshape(work.ease.shape)
    if kind == "smooth":
        outer = smoothed = figure.rest[0] / figure.scale + figure.offsets
        for _ in range(4):
            smoothed = smoothed + 0.7 * on_body * (body.mean_of_neighbours @ smoothed - smoothed)
        ease = figure.skirt.ease if figure.skirt else work.ease
        moved, eased = smoothed - outer, on_skirt * (gaussian_filter(ease, 1, mode=("nearest", "wrap")) - ease)
    else:
        depth = (1 if kind == "pull" else -1) * _DEPTH * radius / 100
        moved, eased = depth * on_body * body.outward, depth * on_skirt
    return avatar.edited(brushwork=Brushwork((work.offsets + moved).astype(np.float32), work.ease + eased))
