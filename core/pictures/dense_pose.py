"""DensePose's pictures: IUV, and the parts in the colours that try-on and animation models take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import sparse

from ..base.arrays import Array, Bytes, Floats
from ..base.errors import ManikinError
from ..body.anatomy import PARTS
from ..body.charts import load_charts
from ..body.mesh import adjacency, edges
from ..body.model import load_body
from ..render.raster import Raster

STYLES = ("iuv", "parts")
# A colour map over the part's number times 255 / 24, and whether the background takes the map's first colour.
PALETTES = {"parula": (cv2.COLORMAP_PARULA, False), "viridis": (cv2.COLORMAP_VIRIDIS, True)}
_SEAM_STEPS = 12


@dataclass(frozen=True, eq=False)
class ProjectedBody:
    """The body's V vertices as a picture shows them."""

    points: Floats  # (V, 3) pixel x, pixel y and metres from the camera
    shown: Floats  # (V,) above zero where nothing else hides the person
    scale: float  # pixels a metre

    @property
    def box(self) -> Floats:
        """x, y, w, h round what is shown."""
        pixels = self.points[self.shown >= min(self.shown.max(), 0), :2]
        return np.concatenate([pixels.min(axis=0), np.ptp(pixels, axis=0)])

    def metres_from(self, other: "ProjectedBody", centred: bool = False) -> float:
        """The mean distance in the picture, over the skin's area; if `centred`, once one is moved onto the other."""
        steps = (self.points - other.points)[:, :2]
        return float(_area_shares() @ np.hypot(*(steps - centred * (_area_shares() @ steps)).T)) / self.scale

    def scaled(self, factor: float) -> "ProjectedBody":
        return ProjectedBody(self.points * (factor, factor, 1), self.shown, self.scale * factor)


def mixed(bodies: Sequence[ProjectedBody], weights: Sequence[float] | Floats) -> ProjectedBody:
    """The weighted mean."""
    shares = np.asarray(weights, np.float32) / np.float32(np.sum(weights))
    points, shown, scale = (np.array([getattr(each, n) for each in bodies]) for n in ("points", "shown", "scale"))
    return ProjectedBody(np.tensordot(shares, points, 1), shares @ shown, float(shares @ scale))


@dataclass(frozen=True, eq=False)
class DensePosePicture:
    """Everyone's dense pose in a photo or a frame."""

    iuv: Bytes  # (H, W, 3) in DensePose's order: red is V, green is U and blue is the part
    person: Array  # (H, W) each pixel's person, from 1; 0 for nobody. In a video a person keeps their number
    boxes: dict[int, list[float]]  # x, y, w, h by that number
    seconds: float = 0  # since a video's first frame

    @classmethod
    def of(cls, people: dict[int, ProjectedBody], size: tuple[int, int], seconds: float = 0) -> "DensePosePicture":
        """Whoever is larger in the picture is in front."""
        iuv, person, boxes = np.zeros((*size[::-1], 3), np.uint8), np.zeros(size[::-1], np.uint16), {}
        for number, seen in sorted(people.items(), key=lambda item: item[1].scale):
            box = seen.box
            low, high = (np.clip(corner, 0, size).astype(int) for corner in (box[:2] - 8, box[:2] + box[2:] + 8))
            if (high > low).all():
                region, drawn = np.s_[low[1] : high[1], low[0] : high[0]], _drawn(seen, low, high - low)
                on_body = drawn[..., 2] > 0
                cv2.copyTo(drawn, on_body.view(np.uint8), iuv[region])
                person[region][on_body] = number
                if on_body.any():
                    boxes[number] = np.add(cv2.boundingRect(on_body.view(np.uint8)), (*low, 0, 0)).tolist()
        return cls(iuv, person, dict(sorted(boxes.items())), seconds)

    def picture(self, style: str = "iuv", palette: str = "parula") -> Bytes:
        """(H, W, 3) RGB."""
        check_style(style, palette)
        return self.iuv if style == "iuv" else cv2.applyColorMap(self.iuv[..., 2], part_colours(palette))


def check_style(style: str, palette: str) -> None:
    for name, value, known in (("style", style, STYLES), ("palette", palette, PALETTES)):
        if value not in known:
            raise ManikinError(f"The {name} must be {' or '.join(known)}, not {value!r}.")


@cache
def part_colours(palette: str) -> Bytes:
    """(256, 1, 3) RGB by part."""
    colour_map, tinted = PALETTES[palette]
    levels = (np.arange(256) * 255 // (len(PARTS) - 1)).clip(0, 255).astype(np.uint8)
    colours = np.ascontiguousarray(cv2.applyColorMap(levels[:, None], colour_map)[..., ::-1])
    colours[0] *= tinted
    return colours


def _drawn(seen: ProjectedBody, corner: Floats, size: Floats) -> Bytes:
    faces, points = load_body().faces, _seam_smoothing() @ seen.points - (*corner, 0)
    raster = Raster((int(size[0]), int(size[1]))).draw(points, faces)
    drawn = cv2.convertScaleAbs(raster.interpolate(_corner_iuv()))
    shown = raster.interpolate(seen.shown[faces][..., None]) > 0
    return cv2.copyTo(drawn, shown.view(np.uint8), np.zeros_like(drawn))


@cache
def _corner_iuv() -> Floats:
    charts = load_charts()
    return np.dstack([255 * charts.uv[..., ::-1], charts.part[:, None].repeat(3, axis=1)])


@cache
def _area_shares() -> Floats:
    body = load_body()
    sides = np.diff(body.mean_vertices[body.faces], axis=1)
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).repeat(3)
    return np.bincount(body.faces.ravel(), areas / areas.sum(), body.vertex_count).astype(np.float32)


@cache
def _seam_smoothing() -> sparse.csr_array:
    """(V, V). Seams follow the mesh's edges in steps: this slides them into curves, and their neighbours along."""
    body, part = load_body(), load_charts().part
    count, charted = body.vertex_count, np.ptp(load_charts().uv, axis=1).any(axis=1)
    of_parts = np.concatenate([edges(body.faces[charted & (part == number)]) for number in range(1, len(PARTS))])
    pairs, times = np.unique(of_parts, axis=0, return_counts=True)
    along, everywhere = adjacency(pairs[times > 1], count), adjacency(pairs, count)
    ways = along.sum(axis=1)
    beside = (ways == 0) & (everywhere @ ways > 0)
    linked = sparse.diags_array(1.0 * (ways == 2)) @ along + sparse.diags_array(1.0 * beside) @ everywhere
    linked += sparse.eye_array(count)
    step = (sparse.diags_array(1 / linked.sum(axis=1)) @ linked).tocsr()
    smooth = sparse.linalg.matrix_power(step, _SEAM_STEPS)
    return (2 * smooth - smooth @ smooth).astype(np.float32).tocsr()  # what it shrank is put back
