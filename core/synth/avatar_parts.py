"""The parts that avatars wear, in random cuts, so that the networks also see the clothes that the fit can make."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..base.arrays import Floats, Ints
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import label_by_nearest
from ..body.model import load_body
from ..body.skeleton import bone_transforms
from ..outfit import skirt
from ..outfit.assembly import Assembly, assemble
from ..outfit.dressing import drape, dress
from ..outfit.parts import KINDS, Part, layered
from ..outfit.patterns import load_pattern, texels_per_metre
from .buckling import buckled
from .canvas import Canvas, places
from .fabrics import SHEET_METRES, Fabric
from .garments import CROTCH
from .materials import Extra
from .rng import Rng
from .stage import Mesh

_MATERIALS = {"top": Material.TOP, "outer": Extra.OUTER, "trousers": Material.TROUSERS, "skirt": Material.SKIRT}
_SPREAD = 0.25  # of a parameter's range, about its usual value
_SHORTEST_TOP = 46.0  # centimetres; it meets any waistband
_REACH = 0.2  # metres within which a pattern counts as lying over a place on the body


@dataclass(frozen=True, eq=False)
class PartOutfit:
    """It is used as a tailored `Outfit` is."""

    shape: Floats
    parts: tuple[Part, ...]
    fabrics: dict[str, Fabric]
    seed: int  # of its cloth's folds

    @classmethod
    def drawn(cls, rng: Rng, shape: Floats, fabrics: dict[str, Fabric]) -> "PartOutfit":
        """One part for each of `fabrics`, by name."""
        return cls(shape, layered(Part(name, _cut(rng, name)) for name in fabrics), fabrics, int(rng.integers(2**31)))

    @property
    def hem(self) -> float:
        ends = [p.pattern.points[p.inside() > 0, 1].min() for p in self.parts if p.name in ("skirt", "outer")]
        return min(float(skirt.level_at(min(ends))), 1.0) if ends and min(ends) < CROTCH else 0.0

    def print_on(self, canvas: Canvas, lowest: float) -> None:
        at = places()
        for part in self.parts:
            nearest = _nearest_vertices(part.name)
            covered = np.append(part.inside(), 0)[nearest] > 0
            covered &= (at.y > lowest) | (part.name == "trousers")
            canvas.paint(covered & (canvas.material != Material.HAIR), self.fabrics[part.name], _MATERIALS[part.name])
            if part.name == "outer":
                canvas.material[covered & at.skirt] = Extra.TAILS

    def labels(self) -> list[tuple[Ints, Floats]]:
        labels = []
        for name, faces in self._faces.items():
            part, uv = vertex_labels(name, anatomy.TORSO + anatomy.ARMS + anatomy.LEGS)
            start = self._starts[name]
            nearest = self._assembly.cloths[name].ends[self._assembly.faces[faces, 0] - start, 0]
            labels.append((part[nearest], uv[nearest]))
        return labels

    def meshes(self, rest: Floats, posed: Floats, joints: Floats, transforms: Floats, wind: Floats) -> list[Mesh]:
        assembly, rng = self._assembly, Rng(self.seed)
        still = drape(self.parts, self.shape, rest, rest, bone_transforms(joints, np.zeros_like(joints)))
        draped = {
            name: buckled(name, still[name].vertices, each, rng)
            for name, each in drape(self.parts, self.shape, rest, posed, transforms).items()
        }
        vertices = dress(assembly, posed, draped)
        scale = np.float32(1 / (texels_per_metre() * SHEET_METRES))
        return [
            Mesh(
                vertices,
                assembly.faces[faces],
                assembly.uv[faces] * scale,
                self.fabrics[name].texture(_MATERIALS[name]),
            )
            for name, faces in self._faces.items()
        ]

    @cached_property
    def _assembly(self) -> Assembly:
        return assemble(self.parts)

    @cached_property
    def _faces(self) -> dict[str, slice]:
        return {name: faces for name, faces in self._assembly.parts.items() if name in self.fabrics}

    @cached_property
    def _starts(self) -> dict[str, int]:
        """The number of each part's first vertex in the assembly."""
        cloths = self._assembly.cloths
        return dict(
            zip(cloths, np.cumsum([load_body().vertex_count, *(len(c.ends) for c in cloths.values())]), strict=False)
        )


def _cut(rng: Rng, name: str) -> dict[str, float]:
    cut = {}
    for key, parameter in KINDS[name].parameters.items():
        if key == "heel":  # the generator's people have their own, which tip the feet in the pose
            cut[key] = 0.0
            continue
        value = rng.normal(parameter.usual, _SPREAD * (parameter.most - parameter.least) / (1 + ("ease" in key)))
        least = max(parameter.least, 0) if "ease" in key or key == "flare" else parameter.least
        cut[key] = float(rng.happens(0.4) if parameter.switch else np.clip(value, least, parameter.most))
    if "hood" in cut:
        cut["hood"] = rng.uniform(2, 6) * rng.happens(0.15)
    if name == "top":
        cut |= {"length": max(cut["length"], _SHORTEST_TOP), "neckline": cut["neckline"] / 3}
    return cut


@cache
def _nearest_vertices(name: str) -> Ints:
    """The pattern's vertex over each of the canvas's places; one past the last where there is none."""
    at, pattern = places(), load_pattern(name)
    worn = at.torso | at.legs | at.skirt & (name != "trousers") | at.arms & (name in ("top", "outer"))
    nearest = np.full(len(at.points), len(pattern.points))
    nearest[worn] = pattern.tree.query(at.points[worn], eps=0.05, distance_upper_bound=_REACH)[1]
    return nearest


@cache
def vertex_labels(name: str, among: tuple[int, ...]) -> tuple[Ints, Floats]:
    """As for faces that have shrunk to the pattern's vertices."""
    return label_by_nearest(load_pattern(name).points[:, None].repeat(3, axis=1), among)
