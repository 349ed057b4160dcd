"""Bake resources/patterns.npz, the uncut meshes of the parts: python packaging/bake_patterns.py

They start from MakeHuman's tights, which Anny carries. Saved avatars depend on their vertices and on the atlas.
"""

from dataclasses import asdict
from itertools import islice
from pathlib import Path

import anny
import numpy as np
from bake_panels import GRID, MARGIN, flatten, pack
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from manikin import resources
from manikin.core.base.arrays import farthest_points, smoothstep, unit
from manikin.core.body import anatomy
from manikin.core.body.limbs import ARM, LEG
from manikin.core.body.mesh import adjacency, edges, neighbour_mean, vertex_normals
from manikin.core.body.model import EYE_VERTICES, load_body
from manikin.core.body.skeleton import strongest_bones
from manikin.core.outfit import skirt
from manikin.core.outfit.patterns import Tubes
from manikin.core.outfit.texels import mean_maps, texels
from manikin.core.outfit.tubes import RING_SPACING, Sections

BODY = load_body()
JOINTS = BODY.mean[BODY.vertex_count :]
CLOTHED = BODY.mean_vertices + BODY.draped + BODY.shod
WAIST = 1.09  # metres up the mean body, where the tights give way to a tube
LOWEST = {"top": 0.6, "outer": 0.16, "skirt": 0.04}
ANCHORS = 8


def triangles(quads):
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def quad_edges(quads):
    return np.stack([quads, np.roll(quads, -1, axis=1)], axis=-1).reshape(-1, 2)


def keep(points, quads):
    used, renumbered = np.unique(quads, return_inverse=True)
    return points[used], renumbered.reshape(-1, 4)


def border(quads):
    pairs = quad_edges(quads)
    _, which, counts = np.unique(np.sort(pairs), axis=0, return_inverse=True, return_counts=True)
    return pairs[counts[which] == 1]


def subdivided(points, quads):
    pairs, which = np.unique(np.sort(quad_edges(quads)), axis=0, return_inverse=True)
    sides, middles = len(points) + which.reshape(-1, 4), len(points) + len(pairs) + np.arange(len(quads))
    pieces = np.stack([quads, sides, np.tile(middles[:, None], 4), np.roll(sides, 1, axis=1)], axis=-1)
    return np.vstack([points, points[pairs].mean(axis=1), points[quads].mean(axis=1)]), pieces.reshape(-1, 4)


def shrink_wrapped(points, quads, passes):
    """Evened out and drawn taut over the body."""
    faces, tree, fixed = triangles(quads), KDTree(CLOTHED[:-EYE_VERTICES]), np.unique(border(quads))
    linked = adjacency(np.unique(np.sort(quad_edges(quads)), axis=0), len(points))
    degree, start = linked.sum(axis=1)[:, None], points.copy()
    for done in range(passes + 3):
        normals = vertex_normals(points, faces)
        step = linked @ points / degree - points
        along = (step * normals).sum(axis=1, keepdims=True) * normals
        points = points + 0.5 * along + 0.12 * (step - along)
        points[fixed] = start[fixed]
        if done < passes:
            near = tree.query(points, 4)[1]
            facing = (BODY.outward[near] * normals[:, None]).sum(axis=2) > 0.3
            depth = np.where(facing, ((CLOTHED[near] - points[:, None]) * normals[:, None]).sum(axis=2), 0).mean(axis=1)
            depth = (linked @ depth / degree[:, 0] + depth) / 2
            points = points + normals * np.maximum(depth + 0.001, 0.3 * depth)[:, None]
    return points


def read_tights():
    rows, group = [], ""
    for line in (Path(anny.__file__).parent / "data/mpfb2/3dobjs/base.obj").read_text().splitlines():
        group = line[2:] if line.startswith("g ") else group
        if group == "helper-tights" and line.startswith("f "):
            rows.append([int(corner.split("/")[0]) - 1 for corner in line.split()[1:]])
    return keep(BODY.makehuman_base.astype(float), np.array(rows))


def above_waist(points, quads):
    """Which quads lie above the edge loop nearest to WAIST."""
    pairs = np.unique(np.sort(quad_edges(quads)), axis=0)
    linked = adjacency(pairs, len(points)).tolil().rows
    loop = [int(np.linalg.norm(points - (0, WAIST, 0.12), axis=1).argmin())]
    loop.append(max(linked[loop[0]], key=lambda vertex: points[vertex, 0]))
    while loop[-1] != loop[0]:
        beside = quads[np.isin(quads, loop[-2:]).sum(axis=1) == 2]
        loop.append(next(vertex for vertex in linked[loop[-1]] if vertex not in beside))
    piece = connected_components(adjacency(pairs[~np.isin(pairs, loop).any(axis=1)], len(points)))[1]
    return (piece[quads] == piece[points[:, 1].argmax()]).any(axis=1)


def bake_tubes():
    rings = []

    def add(tube, weights, centre, along, faces):
        front = unit(np.array([0, 0.6 * (tube in (1, 2)), 1]) @ (np.eye(3) - np.outer(along, along)))
        pairs = edges(faces)
        height = (CLOTHED[pairs] - centre) @ along
        pairs, height = (each[height.prod(axis=1) < 0] for each in (pairs, height))
        shares = height[:, 0] / (height[:, 0] - height[:, 1])
        cut = CLOTHED[pairs[:, 0]] + shares[:, None] * (CLOTHED[pairs[:, 1]] - CLOTHED[pairs[:, 0]])
        near = np.flatnonzero(np.linalg.norm(cut - centre, axis=1) < (0.13 if tube else 1))
        chosen = near[[index for index, _ in islice(farthest_points(cut[near]), 48)]]
        rings.append((tube, [front, np.cross(front, along), along], weights, pairs[chosen], shares[chosen]))

    root, trunk = np.eye(len(JOINTS))[0], BODY.faces[np.isin(BODY.part, anatomy.TORSO + anatomy.LEGS)]
    trunk = trunk[(abs(CLOTHED[trunk, 0]).max(axis=1) < 0.165) | (CLOTHED[trunk, 1].max(axis=1) < 1.2)]
    for y in np.arange(1.34, 0.02, -RING_SPACING):
        add(0, root, np.array([0, max(y, 0.11), JOINTS[0, 2]]), np.array([0, -1.0, 0]), trunk)
    for tube, (limb, parts) in enumerate([(ARM, anatomy.ARMS + anatomy.HANDS)] * 2 + [(LEG, anatomy.LEGS)] * 2, 1):
        side, sign = ("L", 1) if tube % 2 else ("R", -1)
        bones = [BODY.bone(f"{name}.{side}") for name in limb]
        knots = np.r_[0, np.linalg.norm(np.diff(JOINTS[bones], axis=0), axis=1).cumsum()]
        own = BODY.faces[np.isin(BODY.part, parts) & (sign * CLOTHED[BODY.faces[:, 0], 0] > 0)]
        for metres in np.arange(0.12 if limb == ARM else 0.14, knots[-1] - 0.03 * (limb == LEG), RING_SPACING):
            weights, before, after = np.zeros((3, len(JOINTS)))
            for mix, step in ((weights, 0), (before, -0.05), (after, 0.05)):
                mix[bones] = [np.interp(metres + step, knots, one) for one in np.eye(3)]
            add(tube, weights, weights @ JOINTS, unit((after - before) @ JOINTS), own)
    tube, axes, joint_weights, pairs, shares = map(np.array, zip(*rings, strict=True))
    return Tubes(tube, axes.astype("f4"), joint_weights.astype("f4"), pairs, shares.astype("f4"))


TUBES = bake_tubes()
SECTIONS = Sections.of(TUBES, CLOTHED, JOINTS)
TRUNK_RINGS = int((TUBES.tube == 0).sum())


def place_on_tubes(points, tube):
    """Each point's ring and angle on its tube, and the metres by which it lies before or beyond the rings."""
    ring, angle, beyond = np.zeros((3, len(points)))
    for number in np.unique(tube):
        own, rings = tube == number, np.flatnonzero(TUBES.tube == number)
        centres = SECTIONS.centres[rings].copy()
        if number == 0:
            centres[:, 1] = 1.34 - RING_SPACING * np.arange(len(rings))
        local = np.einsum("nri,rji->nrj", points[own, None] - centres, TUBES.axes[rings])
        nearest = (abs(local[..., 2]) + 0.2 * np.linalg.norm(local, axis=2)).argmin(axis=1)
        local = local[np.arange(len(local)), nearest]
        place = nearest + local[:, 2] / RING_SPACING
        ring[own], angle[own] = rings[0] + place.clip(0, len(rings) - 1), np.arctan2(local[:, 1], local[:, 0])
        beyond[own] = (place - place.clip(0, len(rings) - 1)) * RING_SPACING
    return ring, angle % (2 * np.pi), beyond


def on_trunk_tube(heights, angles):
    ring = ((1.34 - heights) / RING_SPACING).clip(0, TRUNK_RINGS - 1)
    centres, directions = SECTIONS.rays(ring, angles)
    points = centres + directions * SECTIONS.radii(ring, angles % (2 * np.pi), 0.1)[:, None]
    return np.column_stack([points[:, 0], heights, points[:, 2]])


def strips(rows):
    """Quads between rows of vertex numbers that run round to the left, seen from outside, from the top down."""
    beside = np.roll(rows, -1, axis=1)
    return np.stack([rows[:-1], rows[1:], beside[1:], beside[:-1]], axis=-1).reshape(-1, 4)


def with_tube(points, quads, lowest):
    """The mesh carried on down from its waist."""
    loop = np.unique(border(quads))
    loop = loop[(abs(points[loop, 1] - WAIST) < 0.06) & (abs(points[loop, 0]) < 0.2)]
    angles = (np.arctan2(points[loop, 0], points[loop, 2] - JOINTS[0, 2]) + 1e-3) % (2 * np.pi) - 1e-3
    loop, angles = loop[angles.argsort()], np.sort(angles)
    rows, start = [loop], points[loop]
    for drop in np.arange(0.02, WAIST - lowest + 0.02, 0.02):
        share = smoothstep(0, 0.25, drop)
        around = angles + share * (np.arange(len(loop)) * 2 * np.pi / len(loop) - angles)
        added = on_trunk_tube(start[:, 1] + share * (WAIST - start[:, 1]) - drop, around)
        added += smoothstep(0.1, 0, drop) * (start - on_trunk_tube(start[:, 1], angles))
        rows.append(len(points) + np.arange(len(loop)))
        points = np.vstack([points, added])
    return points, np.vstack([quads, strips(np.array(rows))])


def arm_reach(points, faces):
    x, y, z = abs(points[:, 0]), points[:, 1], points[:, 2]
    past_armhole = (x - 0.172) - 0.05 * (y - 1.27)
    on_arm = (past_armhole > 0) & (y > 1.262 - 1.6 * (x - 0.172)) & ((y > 1) & (x > 0.17 + 0.5 * (1.25 - y)))
    shoulder, elbow, wrist = (BODY.mean_joint(f"{name}.L") for name in ARM)
    left, upper = np.column_stack([x, y, z]), np.linalg.norm(elbow - shoulder)
    first, second = (left - shoulder) @ unit(elbow - shoulder), upper + (left - elbow) @ unit(wrist - elbow)
    along = first + smoothstep(upper - 0.06, upper + 0.06, (first + second) / 2) * (second - first)
    sleeve = past_armhole + smoothstep(0, 0.09, past_armhole) * (along - 0.02 - past_armhole)
    reach = np.where(on_arm, sleeve, np.minimum(past_armhole, 0) - np.maximum(1.262 - y, 0))
    return (reach + neighbour_mean(faces, len(points)) @ reach) / 2


def pattern(points, quads, parts, spread=0.015, **given):
    """What all patterns have. Its vertices follow the nearest of the body's `parts`, within about `spread` metres."""
    faces, count = triangles(quads), len(points)
    smooth, outward = neighbour_mean(faces, count), vertex_normals(points, faces)
    for _ in range(4):
        outward = unit(smooth @ outward)
    own = np.flatnonzero(np.isin(BODY.vertex_part[:-EYE_VERTICES], parts))
    own = own[[index for index, _ in islice(farthest_points(CLOTHED[own]), min(len(own), 4000))]]
    features = np.hstack([CLOTHED[own], 0.02 * BODY.outward[own]])
    apart, near = KDTree(features).query(np.hstack([points, 0.02 * outward]), ANCHORS)
    weights = np.exp(-(apart**2 - apart[:, :1] ** 2) / (2 * spread**2)) * (apart[:, -1:] - apart + 1e-6)
    weights /= weights.sum(axis=1, keepdims=True)
    skin = np.einsum("nk,nkb->nb", weights, BODY.skin_matrix.toarray()[own[near]])
    zeros = dict.fromkeys(("ring", "angle", "tubular", "hanging"), np.zeros(count))
    found = {**zeros, "reach": np.full(count, -1.0), "grain": np.tile([0, -1.0, 0], (count, 1)), **given}
    skin += found["hanging"][:, None] * (skirt.skin_weights(points) - skin)
    skin = found.pop("reskin", lambda weights: weights)(skin)
    for _ in range(3):
        skin = smooth @ skin
    bones, bone_weights = strongest_bones(skin)
    layout, places = texels(256), mean_maps(256)[0]
    query = np.zeros((count, 2))
    for chosen, allowed in (
        (found["hanging"] > 0.5, layout.on_skirt),
        (found["hanging"] <= 0.5, np.isin(layout.part, parts)),
    ):
        cells = np.argwhere(allowed & layout.on_island)
        query[chosen] = (cells[KDTree(places[tuple(cells.T)]).query(points[chosen])[1], ::-1] + 0.5) / 256
    return {
        **{"points": points, "outward": outward, "faces": faces, "anchors": own[near], "anchor_weights": weights},
        **{"skin_bones": bones, "skin_weights": bone_weights, "query": query, **found},
    }


def with_panels(baked, panel_of_quad, first, shape=None):
    """`first` (N, 2) is each vertex as the front shows it; a panel with an odd number is seen from behind."""
    panel, flat = np.repeat(np.unique(panel_of_quad, return_inverse=True)[1], 2), np.zeros((len(baked["faces"]), 3, 2))
    for number, name in enumerate(np.unique(panel_of_quad)):
        faces = baked["faces"][panel == number]
        flat[panel == number] = flatten(
            baked["points"] if shape is None else shape, faces, first * (1 - name % 2 * 2, 1)
        )
    return baked | {"panel": panel.astype(np.uint8), "uv": flat}


def straightened(points):
    """The tube round the legs, which stand apart, as a cylinder of the hips' girth."""
    angles = np.arctan2(points[:, 0], points[:, 2] - JOINTS[0, 2]) % (2 * np.pi)
    hips = on_trunk_tube(np.full(len(points), 0.84), angles)
    return np.where(points[:, 1:2] < 0.84, hips * (1, 0, 1) + points * (0, 1, 0), points)


def bake_upper(points, quads, lowest):
    points, quads = with_tube(points, quads, lowest)
    reach = arm_reach(points, triangles(quads))
    (x, y, z), on_arm = points.T, reach > 0
    tube = on_arm * np.where(x > 0, 1, 2)
    ring, angle, beyond = place_on_tubes(points, tube)
    tubular = np.where(
        on_arm, smoothstep(0.07, 0.16, reach), smoothstep(1.35, 1.2, y) * smoothstep(-0.02, -0.09, reach)
    )
    baked = pattern(
        *(points, quads, anatomy.TORSO + anatomy.ARMS + anatomy.LEGS + anatomy.HEAD),
        **{"ring": ring, "angle": angle, "tubular": tubular * (beyond <= 0), "reach": reach},
        **{"hanging": ~on_arm * smoothstep(0.98, 0.8, y), "grain": TUBES.axes[ring.round().astype(int), 2]},
    )
    sleeve = reach[quads].mean(axis=1) > 0.01
    behind = np.where(sleeve, np.cos(angle)[quads].mean(axis=1), z[quads].mean(axis=1) - JOINTS[0, 2]) < 0
    shape = np.where(on_arm[:, None], points, straightened(points))
    panel = 2 * sleeve * np.where(x[quads[:, 0]] > 0, 1, 2) + behind
    trunk = with_panels(baked, np.where(sleeve, 2 + behind, panel), shape[:, :2] * (1.3, -1), shape)
    sleeves = with_panels(baked, panel, np.column_stack([0.05 * np.sin(angle), reach]), shape)
    return sleeves | {"uv": np.where(np.repeat(sleeve, 2)[:, None, None], sleeves["uv"], trunk["uv"])}


def bake_trousers(points, quads):
    x, y, z = points.T
    ring, angle, _ = place_on_tubes(points, np.where(y > 0.8, 0, np.where(x > 0, 3, 4)))
    tubular = np.maximum(smoothstep(0.8, 0.62, y), 0.3 * smoothstep(0.82, 0.98, y))
    baked = pattern(points, quads, anatomy.TORSO + anatomy.LEGS, ring=ring, angle=angle, tubular=tubular)
    axis = np.column_stack(
        [np.interp(y, *JOINTS[[BODY.bone(f"{n}.L") for n in LEG[::-1]]][:, [1, k]].T) for k in (0, 2)]
    )
    panel = 2 * (x[quads].mean(axis=1) < 0) + ((z - axis[:, 1])[quads].mean(axis=1) < 0)
    return with_panels(baked, panel, np.column_stack([1.5 * (x - np.sign(x) * axis[:, 0]), -y]))


def spanned(points, quads, amount):
    """With its hollows filled, as far as `amount` (N,) says, and no vertex carried across the middle."""
    smooth, x, amount = neighbour_mean(triangles(quads), len(points)), points[:, 0], amount[:, None]
    for _ in range(70):
        normals, step = vertex_normals(points, triangles(quads)), smooth @ points - points
        along = (step * normals).sum(axis=1, keepdims=True)
        points = points + amount * (0.9 * normals * np.maximum(along, 0) + 0.15 * (step - along * normals))
        points[:, 0] = np.sign(x.round(4)) * np.maximum(abs(points[:, 0]), 0.3 * abs(x))
    return points


def bake_skirt():
    heights, angles = np.meshgrid(
        np.arange(1.18, LOWEST["skirt"] - 0.01, -0.0225), np.arange(96) * np.pi / 48, indexing="ij"
    )
    points, quads = (
        on_trunk_tube(heights.ravel(), angles.ravel()),
        strips(np.arange(heights.size).reshape(heights.shape)),
    )
    ring, angle, _ = place_on_tubes(points, np.zeros(len(points), int))
    baked = pattern(
        *(points, quads, anatomy.TORSO + anatomy.LEGS),
        **{
            "ring": ring,
            "angle": angle,
            "tubular": np.ones(len(points)),
            "hanging": smoothstep(0.98, 0.8, points[:, 1]),
        },
    )
    behind = np.cos(angle)[baked["faces"]].mean(axis=1) < 0
    turned = (angle[baked["faces"]] + np.pi * (1 - behind[:, None])) % (2 * np.pi)
    return baked | {"panel": behind.astype(np.uint8), "uv": np.dstack([0.2 * turned, -points[baked["faces"], 1]])}


def bake_shoes(points, quads):
    """A sock, given a shoe's last: a shorter and higher toe, upright sides and a flat sole."""
    x, y, z = points.T
    low, normals = smoothstep(0.1, 0.05, y), vertex_normals(points, triangles(quads))
    shaped = points + normals * (0.0025 + 0.007 * smoothstep(0.07, 0.16, y))[:, None]
    shaped[:, 2] -= 0.17 * low * np.maximum(z - 0.04, 0)
    shaped[:, 1] += 0.003 * low * smoothstep(0.08, 0.16, z) * normals[:, 1].clip(0)
    welt = smoothstep(0.1, -0.6, normals[:, 1]) * smoothstep(0.04, 0.025, y)
    shaped += unit(normals * (1, 0, 1)) * (0.012 * welt * (1 - welt) + 0.002 * welt * (normals[:, 1] > -0.9))[:, None]
    shaped[:, 1] += smoothstep(0.3, 0.9, welt) * (-0.002 - shaped[:, 1])
    baked = pattern(shaped, quads, anatomy.LEGS + anatomy.FEET, 0.03)
    heel, toe = BODY.mean_joint("foot.L"), BODY.mean_joint("toe3-1.L")
    middle = (
        heel[0] + np.where(y > heel[1], -0.1 * (y - heel[1]), 0) + (z - heel[2]) * (toe - heel)[0] / (toe - heel)[2]
    )
    panel = 2 * (x[quads[:, 0]] < 0) + ((np.sign(x) * (abs(x) - middle))[quads].mean(axis=1) < 0)
    return with_panels(baked, panel, np.column_stack([-z, -y]))


def bake():
    coarse, quads = read_tights()
    upper = np.repeat(above_waist(coarse, quads), 4)
    points, fine = subdivided(coarse, quads)
    points = shrink_wrapped(points, fine, 24)
    middles = points[fine].mean(axis=1)
    legs = (middles[:, 1] < 1.17) & (abs(middles[:, 0]) < 0.27) & (middles[:, 1] > 0.1)
    legs = keep(points, fine[legs])
    x, y, _ = abs(legs[0]).T
    seat = smoothstep(0.13, 0.05, x) * smoothstep(0.66, 0.76, y) * smoothstep(1.02, 0.94, y)
    legs = spanned(*legs, seat), legs[1]
    trunk = keep(points, fine[upper])
    x, y, z = abs(trunk[0] - (0, 0, 0.02)).T
    yoke = smoothstep(1.2, 1.33, y) * smoothstep(0.06, 0.11, np.hypot(x, z)) * smoothstep(0.29, 0.23, x)
    trunk = spanned(*trunk, 0.5 * yoke), trunk[1]
    low = smoothstep(0.2, 0.1, legs[0][:, 1])
    legs[0][:, 1] -= 0.045 * low  # they hang on past the ankle
    patterns = {
        **{name: bake_upper(*trunk, LOWEST[name]) for name in ("top", "outer")},
        "trousers": bake_trousers(*legs),
        "skirt": bake_skirt(),
        "shoes": bake_shoes(*keep(points, quads[coarse[quads, 1].mean(axis=1) < 0.62])),
    }
    panels = [(each, each["panel"] == n) for each in patterns.values() for n in range(each["panel"].max() + 1)]
    density, cells = pack(np.array([np.ptp(each["uv"][own], axis=(0, 1)) for each, own in panels]))
    for (each, own), place in zip(panels, cells, strict=True):
        each["uv"][own] = (each["uv"][own] - each["uv"][own].min(axis=(0, 1))) * density + (place[:2] + MARGIN) / GRID
        each["panels"] = np.array([*each.get("panels", ()), place / GRID])
    arrays = {
        f"{name}.{key}": a for name, each in (patterns | {"tubes": asdict(TUBES)}).items() for key, a in each.items()
    }
    exact = ("points", "uv", "ring", "anchor_weights", "skin_weights", "axes", "joint_weights")

    def compact(key, values):
        if values.dtype.kind == "f":
            return (np.round(values * 2**16) / 2**16).astype(np.float32 if key.endswith(exact) else np.float16)
        return values.astype(np.int16) if values.dtype.kind == "i" else values

    np.savez_compressed(resources.PATTERNS, density=density, **{key: compact(key, a) for key, a in arrays.items()})


if __name__ == "__main__":
    bake()
