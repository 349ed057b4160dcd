"""The uncut mesh of each part, on the mean body. packaging/bake_patterns.py makes them."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from manikin import resources

from ..base.arrays import Floats, Ints
from ..body.mesh import neighbour_mean, weight_matrix
from ..body.model import load_body

HEAD_NAMES = ("hair", "hat", "glasses")  # packaging/bake_headwear.py makes theirs
PART_NAMES = ("top", "outer", "trousers", "skirt", "shoes", *HEAD_NAMES)
FEATURES = "features"  # the eyes, lashes, teeth and tongue, which have a pattern but are no part
HEAD_PANELS = ((248, 378, 352, 512), (352, 458, 512, 512))  # their room in an atlas of 512: left, top, right, bottom
TUBES = ("trunk", "left arm", "right arm", "left leg", "right leg")
TUBE_ANGLES = np.arange(48) * 2 * np.pi / 48  # from the front, towards a tube's second axis


@dataclass(frozen=True, eq=False)
class Pattern:
    """Arrays over N vertices and F triangles, each two of which are a quad."""

    points: Floats  # (N, 3)
    outward: Floats  # (N, 3)
    grain: Floats  # (N, 3) the way that the cloth hangs: down the trunk or along the limb
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2) in the atlas, with the grain running down
    panel: Ints  # (F,) which of `panels` it lies in
    panels: Floats  # (P, 4) the left, top, right and bottom of each island in the atlas
    anchors: Ints  # (N, k) the body's vertices that it follows when the shape changes
    anchor_weights: Floats  # (N, k)
    skin_bones: Ints  # (N, 4)
    skin_weights: Floats  # (N, 4)
    ring: Floats  # (N,) its place among the rings of `Tubes`
    angle: Floats  # (N,) radians round its ring
    tubular: Floats  # (N,) 1 where it hangs as a tube, and 0 where it lies on the shoulders or in the crotch
    hanging: Floats  # (N,) 1 where it goes round both legs
    reach: Floats  # (N,) metres down the arm from the armhole, and less than 0 on the trunk
    query: Floats  # (N, 2) the texel of Texformer's texture that lies under it

    @cached_property
    def binding(self) -> sparse.csr_array:
        """(N, V): from steps of the body's vertices to steps of these."""
        return weight_matrix(self.anchors, self.anchor_weights, load_body().vertex_count)

    @cached_property
    def areas(self) -> Floats:
        """The square metres round each vertex."""
        sides = np.diff(self.points[self.faces], axis=1)
        areas = np.bincount(
            self.faces.ravel(), np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).repeat(3) / 6
        )
        return areas.astype(np.float32)

    @cached_property
    def mean_of_neighbours(self) -> sparse.csr_array:
        return neighbour_mean(self.faces, len(self.points))

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    @cached_property
    def mirror(self) -> Ints:
        """Each vertex's twin on the other side."""
        return self.tree.query(self.points * (-1, 1, 1))[1]


@dataclass(frozen=True, eq=False)
class Tubes:
    """R sections through the trunk, with both legs, and through each limb. Cloth hangs from each to the next."""

    tube: Ints  # (R,) which of TUBES
    axes: Floats  # (R, 3, 3) towards the front, sideways, and along the tube
    joint_weights: Floats  # (R, B) its centre, as a mix of joints
    edges: Ints  # (R, n, 2) edges of the body that it cuts
    shares: Floats  # (R, n) how far along each


@cache
def load_pattern(name: str) -> Pattern:
    return Pattern(**_arrays(name, Pattern))


@cache
def load_tubes() -> Tubes:
    return Tubes(**_arrays("tubes", Tubes))


@cache
def texels_per_metre() -> float:
    """Of cloth, in an atlas one texel wide."""
    with np.load(resources.PATTERNS) as stored:
        return float(stored["density"])


def _arrays(prefix: str, kind: type) -> dict[str, Any]:
    with np.load(resources.HEAD_PATTERNS if prefix in (*HEAD_NAMES, FEATURES) else resources.PATTERNS) as stored:
        arrays = {field.name: stored[f"{prefix}.{field.name}"] for field in fields(kind)}
    widths = {"f": np.float32, "i": np.int32}
    return {name: a.astype(widths.get(a.dtype.kind, a.dtype)) for name, a in arrays.items()}
