"""Cut the body into DensePose's 24 charts, flatten each, and turn it as DensePose's lies: `python bake_charts.py`.

None of DensePose's tables is read. The cuts are planes, which were placed by eye beside its published pictures. It
unwrapped its parts so as to keep distances, and an as-rigid-as-possible map does the same here.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra, maximum_flow
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from manikin import resources
from manikin.core.base.arrays import unit
from manikin.core.body import anatomy
from manikin.core.body.charts import CHARTS, load_charts
from manikin.core.body.mesh import adjacency
from manikin.core.body.model import load_body
from manikin.core.render.raster import Raster
from manikin.core.render.sampling import pad

TABLE_SIZE = 192
STRAIGHTNESS = 1e-4  # square metres: a cut strays this much, times its curvature, to run along the mesh's edges
CONFORMALITY = 3  # the weight of keeping angles against that of keeping lengths; more folds less

# On the mean body, in metres.
NECK, KNEE, ANKLE, CROTCH, HIP, SEAT = 1.445, 0.465, 0.12, 0.815, 0.92, 0.89  # heights
FLANK = 0.055  # forwards of the origin
# Degrees round each limb from its front towards its outside, between which its front or outer half lies.
HALVES = {"upper arm": (38, 250), "lower arm": (5, 200), "upper leg": (-88, 80), "lower leg": (-110, 75)}
BONES = {
    **{"upper arm": ("upperarm01", "lowerarm01"), "lower arm": ("lowerarm01", "wrist")},
    **{"upper leg": ("upperleg01", "lowerleg01"), "lower leg": ("lowerleg01", "foot")},
}
# Whether U rises towards the limb's far end, and whether V rises with that angle.
TURNS = {
    **{"upper arm, inner": (1, 1), "upper arm, outer": (1, -1), "lower arm, inner": (-1, -1)},
    **{"lower arm, outer": (1, -1), "upper leg, front": (-1, -1), "upper leg, back": (1, -1)},
    **{"lower leg, front": (1, 1), "lower leg, back": (-1, -1)},
}

BODY = load_body()
VERTICES, FACES = BODY.mean_vertices.astype(float), BODY.faces
CENTRES = VERTICES[FACES].mean(axis=1)
FOLDED = np.column_stack([abs(CENTRES[:, 0]), CENTRES[:, 1:]])  # the right side laid on the left
SIDES = np.diff(VERTICES[FACES], axis=1)
AREAS = np.linalg.norm(np.cross(SIDES[:, 0], SIDES[:, 1]), axis=1) / 2


def joint(name):
    return BODY.mean_joint(f"{name}.L").astype(float)


def shared_edges():
    """(E, 2) the two corners, as 3 * face + corner, at which an edge starts in each of its faces."""
    starts, ends = FACES.ravel().tolist(), np.roll(FACES, -1, axis=1).ravel().tolist()
    corner = {pair: number for number, pair in enumerate(zip(starts, ends, strict=True))}
    return np.array([(number, corner[b, a]) for (a, b), number in corner.items() if a < b and (b, a) in corner])


def following(corners):
    return corners - corners % 3 + (corners + 1) % 3


SHARED = shared_edges()
ENDS, NEIGHBOURS = FACES.ravel()[SHARED], SHARED // 3
LENGTHS = np.linalg.norm(VERTICES[ENDS[:, 0]] - VERTICES[ENDS[:, 1]], axis=1)
_CORNER_UV = BODY.uv.reshape(-1, 2)
ON_LAYOUT_SEAM = (abs(_CORNER_UV[SHARED] - _CORNER_UV[following(SHARED[:, ::-1])]) > 1e-5).any(axis=(1, 2))


def positive(metres, among):
    """Those faces of `among` where a signed distance is positive, with a short border: a minimum cut."""
    count, inside = len(FACES), among[NEIGHBOURS].all(axis=1)
    gain, faces = np.clip(metres, -0.05, 0.05) * AREAS * among, np.arange(count)
    rows = np.concatenate([*NEIGHBOURS[inside].T, np.full(count, count), faces])
    columns = np.concatenate([*NEIGHBOURS[inside].T[::-1], faces, np.full(count, count + 1)])
    costs = np.concatenate([np.tile(STRAIGHTNESS * LENGTHS[inside], 2), gain.clip(0), (-gain).clip(0)])
    graph = sparse.csr_array(((1e10 * costs).astype(np.int32), (rows, columns)), shape=(count + 2,) * 2)
    left = graph - maximum_flow(graph, count, count + 1).flow
    return np.isin(faces, breadth_first_order(left > 0, count, return_predecessors=False)) & among


def largest_piece(chosen):
    piece = connected_components(adjacency(NEIGHBOURS[chosen[NEIGHBOURS].all(axis=1)], len(FACES)))[1]
    return piece == np.bincount(piece, chosen * AREAS).argmax()


def islands():
    """The skin, and each face's island in the texture's layout. The eyes and the mouth's inside are not skin."""
    island = connected_components(adjacency(NEIGHBOURS[~ON_LAYOUT_SEAM], len(FACES)))[1]
    groups = (anatomy.TORSO, anatomy.HEAD, (3,), (4,), (5,), (6,))
    return np.isin(island, [np.bincount(island, AREAS * np.isin(BODY.part, each)).argmax() for each in groups])


def pieces(skin):
    """Each chart's name and faces, with what U and V rise with at each face."""
    (x, y, z), on_left = FOLDED.T, CENTRES[:, 0] > 0
    sides = (("left", on_left, 1), ("right", ~on_left, -1))
    hands, shoulder = skin & np.isin(BODY.part, anatomy.HANDS), joint("upperarm01")
    head = positive(np.minimum(y - NECK + 0.25 * (z - 0.02), 0.085 - x + 2 * (y - 1.48).clip(0)), skin)
    feet = positive(ANKLE - y, skin)
    rest = skin & ~hands & ~head & ~feet
    beside = np.minimum((FOLDED - shoulder) @ unit(np.array([1, 0.05, 0])) + 0.008, y - 1.25 + 2 * (x - 0.18).clip(0))
    arms = positive(np.where(y > 1, beside, -1), rest)
    groin = np.where(z > 0.02, np.minimum(CROTCH + 0.65 * x, HIP), SEAT)
    legs = positive(groin - y, rest)
    torso = rest & ~arms & ~legs
    front = positive(z - np.interp(y, (1.3, 1.42), (FLANK, 0.03)), torso)
    yield "torso, front", front, -y, -CENTRES[:, 0]
    yield "torso, back", torso & ~front, -y, -CENTRES[:, 0]

    forearms = positive((FOLDED - joint("lowerarm01")) @ unit(joint("wrist") - shoulder) + 0.008, arms)
    shins = positive(KNEE - y, legs)
    limbs = {"upper arm": arms & ~forearms, "lower arm": forearms, "upper leg": legs & ~shins, "lower leg": shins}
    for limb, chosen in limbs.items():
        start, end = map(joint, BONES[limb])
        up = unit(start - end)
        forwards = unit(np.array([0, 0, 1]) - up * up[2])
        round_limb = (FOLDED - start) @ (forwards + 1j * np.cross(up, forwards))
        first, last = np.radians(HALVES[limb])
        from_middle = np.angle(round_limb * np.exp(-0.5j * (first + last)))
        within = positive(abs(round_limb) * ((last - first) / 2 - abs(from_middle)), chosen)
        names = ("outer", "inner") if "arm" in limb else ("front", "back")
        for half, own, sign in zip(names, (within, chosen & ~within), (1, -1), strict=True):
            along, across = TURNS[f"{limb}, {half}"]
            for side, on_side, _ in sides:
                yield f"{side} {limb}, {half}", own & on_side, -along * FOLDED @ up, across * sign * np.sin(from_middle)

    layout = BODY.uv.mean(axis=1)
    for side, on_side, sign in sides:
        yield f"head, {side}", head & on_side, -sign * (z - 0.15 * y), y
        # Hands and feet open along the layout's seams, with the palm beside the back, and the sole beside the top.
        from_wrist = np.linalg.norm(FOLDED - joint("wrist"), axis=1)
        yield f"{side} hand", hands & on_side, -layout[:, 0], from_wrist
        yield f"{side} foot", feet & on_side, sign * z, y


def seams(name, chosen):
    """The shared edges along which a chart is opened."""
    opened = ON_LAYOUT_SEAM & (chosen & np.isin(BODY.part, anatomy.HANDS + anatomy.FEET))[NEIGHBOURS].all(axis=1)
    if name.endswith("foot"):  # it reaches higher than the layout's foot, so the seam goes on up the ankle
        rim = ENDS[chosen[NEIGHBOURS].sum(axis=1) == 1].ravel()
        start = max(ENDS[opened].ravel(), key=lambda vertex: VERTICES[vertex, 1])
        graph = sparse.coo_array((LENGTHS, ENDS.T), shape=(len(VERTICES),) * 2)
        far, before = dijkstra(graph, directed=False, indices=start, return_predecessors=True)
        path = [rim[far[rim].argmin()]]
        while path[-1] != start:
            path.append(before[path[-1]])
        opened |= np.isin(ENDS, path).all(axis=1)
    return opened


def flatten(chosen, opened):
    """Each corner's place (F, 3) as a complex number: as rigid as possible (Liu et al., 2008), from a conformal map."""
    joined = SHARED[chosen[NEIGHBOURS].all(axis=1) & ~opened]
    pairs = np.column_stack([joined.ravel(), following(joined[:, ::-1]).ravel()])
    point = connected_components(adjacency(pairs, FACES.size))[1].reshape(-1, 3)[chosen]
    point = np.unique(point, return_inverse=True)[1].reshape(-1, 3)
    corners, x_axis = VERTICES[FACES[chosen]], unit(SIDES[chosen, 0])
    y_axis = np.cross(unit(np.cross(SIDES[chosen, 0], SIDES[chosen, 1])), x_axis)
    planar = np.einsum("fci,fi->fc", corners, x_axis + 1j * y_axis)
    root_area = np.sqrt(AREAS[chosen])
    opposite = 0.25j * (np.roll(planar, -2, 1) - np.roll(planar, -1, 1)) / root_area[:, None]
    # A face's map is z -> a z + b conj(z). `shear` gives b and `turn` gives a, each times the root of its area.
    shear = sparse.csr_array((opposite.ravel(), (np.arange(point.size) // 3, point.ravel())))
    turn = shear.conj()
    angles, lengths, small = shear.conj().T @ shear, turn.conj().T @ turn, 1e-7 * sparse.eye_array(point.max() + 1)
    if (held := np.isin(BODY.part[chosen], anatomy.HANDS + anatomy.FEET)).any():
        # Fingers and toes would overlap, so they stay as in the texture's layout.
        flat, free = np.zeros(point.max() + 1, complex), ~np.isin(np.arange(point.max() + 1), point[held])
        flat[point[held]] = BODY.uv[chosen][held] @ (1, -1j)
        if free.any():
            flat[free] = splu(angles[free][:, free].tocsc()).solve(-(angles @ flat)[free])
        return flat[point]
    solve, flat = splu((angles + small).tocsc()).solve, np.random.default_rng(0).normal(size=point.max() + 1) + 0j
    for _ in range(30):  # the most conformal map of a given area
        flat = solve(lengths @ (flat - flat.mean()))
        flat /= abs(flat).max()
    solve = splu((lengths + CONFORMALITY * angles + small).tocsc()).solve
    for _ in range(100):
        flat = solve(turn.conj().T @ (root_area * np.exp(1j * np.angle(turn @ flat))))
    return flat[point]


def turned(flat, areas, u_guide, v_guide, by_axes):
    """In the unit square, with U and V rising with their guides; if `by_axes`, U along the chart's longest axis."""
    middles = flat.mean(axis=1) - np.average(flat.mean(axis=1), weights=areas)
    design = np.column_stack([middles.real, middles.imag, np.ones(len(areas))]) * np.sqrt(areas)[:, None]
    u_slope, v_slope = (1, 1j, 0) @ np.linalg.lstsq(design, np.column_stack([u_guide, v_guide]) * design[:, 2:])[0]
    u_axis = np.sqrt(areas @ middles**2) if by_axes else u_slope
    u_axis *= np.sign((u_slope / u_axis).real)
    flat = flat / u_axis
    uv = np.stack([flat.real, flat.imag * np.sign((v_slope / u_axis).imag)], axis=-1)
    return (uv - uv.min(axis=(0, 1))) / np.ptp(uv, axis=(0, 1))


def bake_charts():
    part, uv = np.zeros(len(FACES), np.uint8), np.zeros((len(FACES), 3, 2))
    for name, chosen, u_guide, v_guide in pieces(islands()):
        chosen = largest_piece(chosen)
        flat = flatten(chosen, seams(name, chosen))
        part[chosen] = anatomy.PARTS.index(name)
        uv[chosen] = turned(flat, AREAS[chosen], u_guide[chosen], v_guide[chosen], by_axes="hand" in name)
    # The eyes and the insides of mouth and eye sockets take the label of the skin nearest to them.
    charted = part > 0
    nearest = np.flatnonzero(charted)[KDTree(CENTRES[charted]).query(CENTRES[~charted])[1]]
    part[~charted], uv[~charted] = part[nearest], uv[nearest].mean(axis=1, keepdims=True)
    return part, uv


def arrays(version, part, uv):
    tables = [Raster.of_layout(uv[part == number], TABLE_SIZE).face for number in range(1, len(anatomy.PARTS))]
    face = [np.flatnonzero(part == number)[pad(table, table >= 0)] for number, table in enumerate(tables, start=1)]
    stored = {"part": part, "uv": np.round(uv * 65535).astype(np.uint16), "face": np.array(face, np.int16)}
    return {f"{name}_{version}": values for name, values in stored.items()}


if __name__ == "__main__":
    first = load_charts(1)  # users' files are in these, so they are carried along and never made again
    np.savez_compressed(resources.CHARTS, **arrays(1, first.part, first.uv), **arrays(CHARTS, *bake_charts()))
