"""Bake resources/head.npz: python packaging/bake_head.py ICT

ICT is a file with ICT-FaceKit's `neutral` head in centimetres, its `identity` steps, `triangles` and 68 `landmarks`.
That head is warped onto ours, and its steps are read off as a smooth field in space, so that both lips, the inside of
the mouth and the lids move together. The landmark network and saved avatars depend on the result.
"""

import sys
from itertools import islice

import numpy as np
from bake_body import KEPT_VERTICES, load_anny, rest_points
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from manikin import resources
from manikin.core.base.arrays import farthest_points, smoothstep, unit
from manikin.core.body.expressions import load_expressions
from manikin.core.body.head import FACE_SLIDERS, IDENTITY_COMPONENTS, expression_of, expression_steps
from manikin.core.body.mesh import vertex_normals
from manikin.core.body.model import EYE_VERTICES, load_body
from manikin.core.render.raster import Raster

FIELD_METRES = 0.002  # the width of the kernel that reads the scans' steps
SPREAD_LANDMARKS = 26  # on each side, between the features
LEVEL_MOUTH = 0.4  # of a smile; people who are being scanned turn their mouths down
MIRROR = np.array([-1, 1, 1])


def both(name):
    return [f"l-{name}", f"r-{name}"]


SLIDER_TARGETS = {
    "face_width": ["head-scale-horiz-incr"],
    "cheeks": both("cheek-volume-incr"),
    "cheekbones": both("cheek-bones-incr"),
    "jaw_width": ["chin-bones-incr"],
    "chin_width": ["chin-width-incr"],
    "chin_length": ["chin-height-incr"],
    "chin_forward": ["chin-prominent-incr"],
    "nose_width": ["nose-scale-horiz-incr"],
    "nose_length": ["nose-scale-vert-incr"],
    "nose_forward": ["nose-scale-depth-incr"],
    "nose_bridge": ["nose-hump-incr"],
    "nose_tip": ["nose-point-up"],
    "eye_size": both("eye-scale-incr"),
    "eye_spacing": both("eye-trans-out"),
    "eye_opening": both("eye-height2-incr"),
    "brow_height": ["eyebrows-trans-up"],
    "mouth_width": ["mouth-scale-horiz-incr"],
    "upper_lip": ["mouth-upperlip-height-incr", "mouth-upperlip-volume-incr"],
    "lower_lip": ["mouth-lowerlip-height-incr", "mouth-lowerlip-volume-incr"],
    "ear_size": both("ear-scale-incr"),
}
# The scans vary little in what a smooth field blurs. These add it, at so much of a target for one deviation.
FINE_TARGETS = {
    **{tuple(SLIDER_TARGETS[name]): 0.35 for name in ("eye_opening", "upper_lip", "lower_lip", "brow_height")},
    **{tuple(both(f"eye-{name}")): 0.35 for name in ("corner1-up", "corner2-up", "height1-incr", "height3-incr")},
    **{(name,): 0.3 for name in ("eyebrows-angle-up", "mouth-angles-up", "nose-flaring-incr", "head-fat-incr")},
    tuple(both("ear-wing-incr")): 0.4,
}

body = load_body()
mean = body.mean_vertices.astype(float)
eyeballs = np.arange(body.vertex_count - EYE_VERTICES, body.vertex_count)
skin = np.flatnonzero((mean[:, 1] > 1.42) & (abs(mean[:, 0]) < 0.11) & ~np.isin(range(len(mean)), eyeballs))
twin = KDTree(mean).query(mean * MIRROR)[1]


def front_view(step=2e-4):
    """Which face, and which point, each pixel of a parallel view from the front shows."""
    points = np.column_stack([(mean[:, 0] + 0.1) / step, (1.72 - mean[:, 1]) / step, 10 - mean[:, 2]])
    raster = Raster((round(0.2 / step), round(0.28 / step))).draw(points, body.faces)
    return raster.face, raster.interpolate(mean[body.faces])


def own_features():
    """Places on our head for some of the 68 landmarks, by their numbers; those of the left side and the middle."""
    face, seen = front_view()
    opening = seen[(face >= 0) & (body.faces[face, 0] >= eyeballs[0]) & (seen[..., 0] > 0)]
    inner, outer = opening[opening[:, 0].argmin()], opening[opening[:, 0].argmax()]
    found = {42: inner, 45: outer}
    for share, upper, lower in ((0.36, 43, 47), (0.77, 44, 46)):
        column = opening[abs(opening[:, 0] - inner[0] - share * (outer[0] - inner[0])) < 3e-4]
        found[upper], found[lower] = column[column[:, 1].argmax()], column[column[:, 1].argmin()]
    profile = seen[:, seen.shape[1] // 2]

    def extreme(low, high, direction):
        own = profile[(profile[:, 1] > low) & (profile[:, 1] < high)]
        return own[(own @ direction).argmax()]

    keypoints = body.keypoint_weights @ mean
    return found | {
        27: extreme(1.595, 1.61, (0, 0, -1)),
        30: extreme(1.55, 1.59, (0, 0, 1)),
        33: extreme(1.54, 1.56, (0, 1, -1.5)),
        51: extreme(1.53, 1.543, (0, 0.3, 1)),
        57: extreme(1.513, 1.526, (0, -0.8, 1)),
        62: extreme(1.524, 1.533, (0, 0, -1)) + np.array([0, 0, 0.001]),
        54: keypoints[27] * (0.88, 1, 1) + (0, 0, 0.006),
        8: keypoints[29],
    }


def registered(neutral, triangles, marks):
    """The scans' mean head scaled and moved to ours, then warped onto it."""
    features = own_features()
    theirs, ours = neutral[marks[list(features)]], np.array(list(features.values()))
    their_ear = neutral[(neutral[:, 0] > 0.082) & (neutral[:, 1] > -0.03)].mean(axis=0)
    our_ear = mean[(mean[:, 0] > 0.077) & (mean[:, 1] > 1.54)].mean(axis=0)
    theirs, ours = np.vstack([theirs, their_ear]), np.vstack([ours, our_ear])
    aside = theirs[:, 0] > 1e-3
    theirs, ours = (np.vstack([each, each[aside] * MIRROR]) for each in (theirs, ours))
    scale = np.sqrt(ours.var(axis=0).sum() / theirs.var(axis=0).sum())
    placed, theirs = ((each - theirs.mean(axis=0)) * scale + ours.mean(axis=0) for each in (neutral, theirs))
    warped = placed + RBFInterpolator(theirs, ours - theirs, kernel="linear", degree=0)(placed)
    above = np.flatnonzero(warped[:, 1] > 1.45)
    samples = above[[index for index, _ in islice(farthest_points(warped[above]), 900)]]
    samples = samples[KDTree(ours).query(warped[samples])[0] > 0.008]
    normals = vertex_normals(mean, body.faces)[skin]
    tree = KDTree(np.hstack([mean[skin], 0.01 * normals]))
    for smoothing in (0.1, 0.03, 0.01, 0.003):
        nearest = tree.query(np.hstack([warped, 0.01 * vertex_normals(warped, triangles)])[samples])[1]
        gaps = ((mean[skin][nearest] - warped[samples]) * normals[nearest]).sum(axis=1, keepdims=True)
        places, moves = np.vstack([warped[samples], ours]), np.vstack([gaps * normals[nearest], 0 * ours])
        warped = warped + RBFInterpolator(places, moves, kernel="linear", degree=0, smoothing=smoothing)(warped)
    return placed, warped, scale


def carried(steps, warped):
    """Steps (N, their vertices, 3) on our vertices. What lies deep in the head takes a wider mean."""
    distances, nearest = KDTree(warped).query(mean[skin], 48)
    shares = np.exp(-0.5 * (distances / (FIELD_METRES + distances[:, :1])) ** 2)
    shares /= shares.sum(axis=1, keepdims=True)
    ours = np.zeros((len(steps), *mean.shape))
    ours[:, skin] = [np.einsum("vk,vki->vi", shares, each[nearest]) for each in steps]
    return ours


def settled(steps):
    """Symmetric, with the face as a whole neither moved, tilted nor scaled, and fading out down the neck."""
    steps = (steps + steps[:, twin] * MIRROR) / 2
    face = skin[(mean[skin, 1] > 1.49) & (mean[skin, 2] > 0.04)]
    face = face[[index for index, _ in islice(farthest_points(mean[face]), 300)]]
    local = mean - mean[face].mean(axis=0)
    motions = np.array([local, np.cross((1, 0, 0), local), 0 * local + (0, 1, 0), 0 * local + (0, 0, 1)])
    amounts = np.linalg.lstsq(motions[:, face].reshape(4, -1).T, steps[:, face].reshape(len(steps), -1).T)[0]
    fade = smoothstep(1.465, 1.53, mean[:, 1] + 0.4 * mean[:, 2]) * np.isin(range(len(mean)), [*skin, *eyeballs])
    return (steps - np.tensordot(amounts.T, motions, 1)) * fade[:, None]


def with_eyes(steps):
    """Each eyeball moves whole with its lids, which slide on it. The joints (B, 3) follow the vertices."""
    steps = np.concatenate([steps, np.zeros((len(steps), len(body.parents), 3))], axis=1)
    for side, sign in (("L", 1), ("R", -1)):
        ball, centre = eyeballs[sign * mean[eyeballs, 0] > 0], body.mean_joint(f"eye.{side}")
        outward, reach = unit(mean[skin] - centre), np.linalg.norm(mean[skin] - centre, axis=1)
        radius = np.linalg.norm(mean[ball] - centre, axis=1).mean()
        touching = smoothstep(radius + 0.009, radius + 0.003, reach)
        shift = np.average(steps[:, skin], axis=1, weights=touching * (outward[:, 2] > 0.4))[:, None]
        steps[:, skin] -= (touching * ((steps[:, skin] - shift) * outward).sum(axis=2))[..., None] * outward
        steps[:, [*ball, body.vertex_count + body.bone(f"eye.{side}")]] = shift
    return steps


def with_closed_lips(steps, marks):
    """Where the lips meet they move as one: parting them is an expression."""
    line = np.array([np.interp(np.linspace(0, 4, 40), range(5), axis) for axis in marks[60:65].T]).T
    distances = KDTree(line * (1, 1, 0.3)).query(mean[skin] * (1, 1, 0.3))[0]
    near, amount = skin[distances < 0.006], smoothstep(0.006, 0.002, distances[distances < 0.006])[:, None]
    shares = np.exp(-0.5 * (((mean[near, None] - mean[near]) / (0.002, 0.006, 0.004)) ** 2).sum(axis=2))
    steps[:, near] += amount * (shares / shares.sum(axis=1, keepdims=True) @ steps[:, near] - steps[:, near])
    return steps


def landmarks(marks, opposite):
    """Vertices: the 68 on our head, the eyeballs' fronts, the ears' rims, and others spread between."""
    face = front_view()[0]
    outside = np.intersect1d(body.faces[face[face >= 0]], skin)
    normals = vertex_normals(mean, body.faces)
    outside = np.union1d(outside, skin[abs(mean[skin, 0]) > 0.045])
    opened = load_expressions()["jawOpen"].positions.dense(len(mean))[:, 1]
    drops = opened < 0.5 * opened[KDTree(mean).query(marks[57])[1]]
    chosen = []
    for number, place in enumerate((marks + marks[opposite] * MIRROR) / 2):
        own = outside[drops[outside] == (number > 64)] if number in (61, 62, 63, 65, 66, 67) else outside
        own = own[abs(mean[own, 0]) < 1e-4] if abs(place[0]) < 1e-3 else own
        nearest = own[np.linalg.norm(mean[own] - place * (np.sign(place[0]), 1, 1), axis=1).argmin()]
        chosen.append(twin[nearest] if place[0] < -1e-3 else nearest)
    left = eyeballs[mean[eyeballs, 0] > 0]
    ear = skin[(mean[skin, 0] > 0.072) & (mean[skin, 1] > 1.54) & (mean[skin, 1] < 1.62) & (mean[skin, 2] < 0.07)]
    extra = [left[mean[left, 2].argmax()]]
    extra += [ear[(mean[ear] @ way).argmax()] for way in ((2, 1, 0), (1, 0, -0.5), (0.3, -1, 0))]
    x, y, z = mean[outside].T
    region = outside[(x > -1e-4) & (y < 1.66) & (y + 0.5 * z > 1.535) & (z > 0.07) & (normals[outside, 2] > -0.5)]
    for _ in range(SPREAD_LANDMARKS):
        # Closer together round the nose and mouth, where faces differ most.
        density = 1 + 1.2 * smoothstep(0.125, 0.15, mean[region, 2]) * (mean[region, 1] < 1.6)
        extra.append(region[(density * KDTree(mean[chosen + extra]).query(mean[region])[0]).argmax()])
    return np.array([*chosen, *dict.fromkeys(v for each in extra for v in (each, twin[each]))])


def packed(steps):
    units = abs(steps).max(axis=(1, 2), keepdims=True) / 127
    return np.round(steps / units).astype(np.int8), units.astype(np.float32)


def bake(path):
    with np.load(path) as ict:
        neutral, identity, marks = ict["neutral"] / 100, ict["identity"].astype(float) / 100, ict["landmarks"]
        placed, warped, scale = registered(neutral.astype(float), ict["triangles"], marks)
    model = load_anny()
    plain = rest_points(model)

    def target(names):
        steps = rest_points(model, local_changes_kwargs=dict.fromkeys(names, 1.0)) - plain
        return steps * (body.mean[:, 1:2] > 1.42)

    scans = settled(carried(np.concatenate([scale * identity, 0.5 * (placed - warped)[None]]), warped))
    fine = [amount * target(names)[: len(KEPT_VERTICES)] for names, amount in FINE_TARGETS.items()]
    steps = with_eyes(with_closed_lips(np.concatenate([scans, fine]), warped[marks]))
    to_their_mean = 2 * steps[len(identity)]
    to_their_mean[: len(mean)] += expression_steps(expression_of({"mouthSmile": LEVEL_MOUTH}))
    # The mesh is densest at the features, so plain PCA over its vertices keeps those best.
    _, spreads, directions = np.linalg.svd(steps.reshape(len(steps), -1), full_matrices=False)
    components = (spreads[:, None] * directions)[:IDENTITY_COMPONENTS].reshape(IDENTITY_COMPONENTS, -1, 3)
    sliders = np.array([target(SLIDER_TARGETS[name]) for name in FACE_SLIDERS])
    moved = np.flatnonzero(abs(np.concatenate([components, sliders])).max(axis=(0, 2)) > 2e-5)
    steps, units = packed(np.concatenate([components, sliders])[:, moved])
    chosen = landmarks(warped[marks], KDTree(neutral[marks]).query(neutral[marks] * MIRROR)[1])
    usual = np.linalg.lstsq(components.reshape(IDENTITY_COMPONENTS, -1).T, to_their_mean.ravel())[0]
    np.savez_compressed(
        resources.HEAD,
        points=moved.astype(np.int32),
        steps=steps,
        units=units,
        landmarks=chosen,
        usual=usual.astype("f4"),
    )
    kept = (spreads[:IDENTITY_COMPONENTS] ** 2).sum() / (spreads**2).sum()
    print(f"{len(moved)} points, {len(chosen)} landmarks, {kept:.1%} of the variance")


if __name__ == "__main__":
    bake(sys.argv[1])
