"""The eyeballs, lashes, teeth and tongue, and how they follow the body's vertices.

MakeHuman's helper meshes, which Anny carries, give the tongue, the lines of the lashes, and how all of them move.
"""

from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
from bake_meshes import BODY, STEPS, Mesh, grid_mesh, pattern_of
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from manikin.core.base.arrays import farthest_points, smoothstep, to_bytes, unit
from manikin.core.body.head import IDENTITY_COMPONENTS, load_head
from manikin.core.body.mesh import adjacency
from manikin.core.body.model import EYE_VERTICES
from manikin.core.outfit.head.features import PANELS
from manikin.core.outfit.patterns import FEATURES
from manikin.core.render.raster import Raster
from manikin.core.render.sampling import pad

DATA = Path(find_spec("anny").origin).parent / "data"
BASE = BODY.makehuman_base.astype(float)
ROOM = dict(  # left, top, right and bottom in an atlas of 512
    zip(
        PANELS,
        (
            *((432, 458, 458, 484), (458, 458, 484, 484), (432, 484, 512, 492)),
            *((432, 492, 512, 500), (432, 500, 456, 512), (500, 472, 512, 484)),
        ),
        strict=True,
    )
)
CONTROLS, ANCHORS = 16, 220  # points that a piece follows, and the body's vertices that each of those does
EYE_RADIUS, IRIS = 0.0149, 0.41  # metres, and radians from the pupil
TEETH = {"upper": (8.6, 6.6, 7.6, 7, 6.8, 10, 9), "lower": (5.3, 5.8, 6.8, 7, 7, 10.5, 10)}  # widths in millimetres
ENAMEL, GUM, TONGUE, LASH = np.array([(238, 230, 214), (168, 84, 88), (186, 92, 98), (30, 22, 20)]) / 255
# Metres up and forwards at the tongue's tip, and up at its back.
SPEECH = {"TH": (0.002, 0.014, 0), "DD": (0.008, 0.002, 0), "nn": (0.009, 0.003, 0), "kk": (0, -0.004, 0.007)}
SPEECH |= {"RR": (0.007, -0.006, 0.002), "CH": (0.005, -0.002, 0.003), "SS": (0.003, 0, 0), "aa": (-0.002, -0.003, 0)}


def read_helpers():
    quads, group = {}, ""
    for line in (DATA / "mpfb2/3dobjs/base.obj").read_text().splitlines():
        group = line.removeprefix("g helper-") if line.startswith("g ") else group
        if line.startswith("f "):
            quads.setdefault(group, []).append([int(corner.split("/")[0]) - 1 for corner in line.split()[1:]])
    return {name: np.array(rows) for name, rows in quads.items() if not name.startswith("g ")}


def read_targets():
    targets = {}
    for path in (DATA / "faceunits01/targets").glob("*/*.target"):
        rows, targets[path.stem] = np.loadtxt(path), np.zeros_like(BASE)
        targets[path.stem][rows[:, 0].astype(int)] = 0.1 * rows[:, 1:]  # MakeHuman works in decimetres
    return dict(sorted(targets.items()))


HELPERS, TARGETS = read_helpers(), read_targets()
SHAPES = np.array(
    [
        *(BODY.basis[-len(BODY.modifier_names) :][[name.startswith("face_") for name in BODY.modifier_names]]),
        *(
            np.tensordot(
                BODY.build_grid.reshape(-1, BODY.build_grid.shape[-1]), BODY.basis[: BODY.build_grid.shape[-1]], 1
            )
            / 4
        ),
        *(load_head().steps(each) for each in np.eye(IDENTITY_COMPONENTS)),
    ]
)


def kriging(known, wanted, reach, known_steps=None, wanted_steps=None, noise=0.0007):
    """Weights (wanted, known) that keep any affine map, follow a smooth warp of about `reach`, and give these steps."""
    among, across = (np.exp(-cdist(known, each, "sqeuclidean") / (2 * reach**2)) * 0.002**2 for each in (known, wanted))
    if known_steps is not None:
        among, across = (
            prior + 4 * np.einsum("eki,ewi->kw", known_steps, steps)
            for prior, steps in ((among, known_steps), (across, wanted_steps))
        )
    drift, to = (np.column_stack([np.ones(len(each)), each - known.mean(axis=0)]) for each in (known, wanted))
    system = np.block([[among + noise**2 * np.eye(len(known)), drift], [drift.T, np.zeros((4, 4))]])
    return np.linalg.solve(system, np.vstack([across, to.T]))[: len(known)].T


def spread_out(points, count):
    return np.array([index for index, _ in islice(farthest_points(points), count)])


def binding(points, helper, bone):
    """The body's vertices and their weights for each control point, and the weights of those for each of `points`."""
    own = np.unique(HELPERS[helper])
    controls = own[spread_out(BASE[own], CONTROLS)]
    vertices, eyeball = (
        BODY.mean_vertices.astype(float),
        np.arange(BODY.vertex_count) >= BODY.vertex_count - EYE_VERTICES,
    )
    carried = np.flatnonzero(eyeball == (bone != "head"))
    near = carried[
        np.argsort(cdist(vertices[carried], BASE[controls]).min(axis=1))[
            : 72 if bone != "head" else 260 if "lash" in helper else 2200
        ]
    ]
    near = near[spread_out(vertices[near], min(ANCHORS, len(near)))]
    steps = np.array([STEPS[name][near] for name in TARGETS if name != "tongueOut"])
    wanted = np.array([each[controls] for name, each in TARGETS.items() if name != "tongueOut"])
    # From one face to another they go with the skin round them.
    faces = SHAPES[:, near]
    carried_along = kriging(vertices[near], BASE[controls], 0.025, noise=0.003) @ faces
    weights = kriging(
        vertices[near], BASE[controls], 0.03, np.vstack([steps, faces]), np.vstack([wanted, carried_along])
    )
    print(
        helper, "misses by", abs(weights @ steps - wanted).max().round(5), "norm", np.linalg.norm(weights, axis=1).max()
    )
    padding = ((0, 0), (0, ANCHORS - len(near)))
    mix = kriging(BASE[controls], points, 0.012 if "lash" in helper else 1)
    return np.pad(np.tile(near, (CONTROLS, 1)), padding), np.pad(weights, padding), mix


def eyeball(side, panel):
    polar = np.array([0.003, 0.2, IRIS, 0.6, 0.8, 1.0, 1.25, 1.55, 1.9, 2.3])[:, None, None]
    turn = np.arange(20) * np.pi / 10
    ring = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    helper = BASE[np.unique(HELPERS[f"{side}-eye"])]
    middle = BODY.mean_joint(f"eye.{side.upper()}") * (0, 0, 1) + (helper.min(axis=0) + helper.max(axis=0)) * (
        0.5,
        0.5,
        0,
    )
    points = middle + EYE_RADIUS * (np.sin(polar) * ring + np.cos(polar) * (0, 0, 1))
    return grid_mesh(points, panel, 0.5 + np.interp(polar, *EYE_DISC) * ring[:, :2] * (0.5, -0.5))


EYE_DISC = (0, IRIS, 1.0, 2.3), (0, 0.52, 0.84, 0.96)  # from radians to the share of the panel's radius


def eye_pictures(size=104):
    """The eye with a black iris, and the share of the iris's colour to add at each texel, as halves of 255."""
    x, y = np.meshgrid(*[(np.arange(size) + 0.5) * 2 / size - 1] * 2)
    polar, turn, random = np.interp(np.hypot(x, y), *EYE_DISC[::-1]), np.arctan2(y, x), np.random.default_rng(0)
    out, white = polar / IRIS, smoothstep(0.96, 1.07, polar / IRIS)[..., None]
    fibres = np.interp(turn, np.linspace(-np.pi, np.pi, 70), random.normal(1, 0.16, 70))
    iris = smoothstep(0.33, 0.41, out) * fibres * (1.2 - 0.7 * smoothstep(0.72, 1, out)) * (1 - white[..., 0])
    lid_shadow = 1 - 0.45 * smoothstep(0.25, -0.5, y)
    sclera = np.array([0.95, 0.93, 0.9]) + smoothstep(0.45, 1.1, polar)[..., None] * np.array([-0.27, -0.4, -0.41])
    glint = smoothstep(0.085, 0.04, np.hypot(x + 0.15, y + 0.1))[..., None]
    plain = np.maximum(white * sclera * lid_shadow[..., None] + 0.03 * (1 - white), 0.75 * glint)
    return to_bytes(plain), to_bytes(iris * lid_shadow / 2)


def teeth(jaw, panel):
    """An arch with a column at each gap and three across each tooth, and its vertices' colours."""
    edges, upper = np.cumsum([0, *TEETH[jaw]]) / 1000, jaw == "upper"
    across = np.r_[np.tile([0, 0.12, 0.5, 0.88], len(edges) - 1), 0]
    tooth = np.arange(len(across)) // 4
    along = edges[tooth] + across * np.diff(edges, append=edges[-1])[tooth]
    along, across = np.r_[-along[:0:-1], along], np.r_[across[:0:-1], across]
    turn = np.linspace(-1.7, 1.7, 400)
    curve = np.column_stack(
        [(0.0285 if upper else 0.026) * np.sin(turn), 0 * turn, 0.102 + (0.045 if upper else 0.0412) * np.cos(turn)]
    )
    arcs = np.r_[0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()]
    line = np.column_stack([np.interp(along, arcs - arcs[-1] / 2, axis) for axis in curve.T])
    outward = unit(np.cross(np.gradient(line, axis=0), (0, 1, 0)))
    full, back = np.sqrt(np.sin(np.pi * across).clip(0)), smoothstep(0.018, 0.04, abs(along))
    gap, crown = 1 - full, (0.0105 if upper else 0.0085) * (1 - 0.3 * back)
    section = (  # metres from the biting edge towards the gum, and outwards
        (crown + 0.008, -0.005 + 0 * gap),
        (crown - 0.0028 * gap + 0.0005, 0 * gap),
        (crown - 0.0028 * gap, -0.0005 * gap),
        (0.003 + 0 * gap, 0.0005 - 0.001 * gap),
        (0.0008 * gap**2, -0.0004 - 0.0008 * gap),
        (0.0008 * gap**2, -0.002 - 0.006 * back),
        (crown, -0.007 - 0.004 * back),
    )
    bite, way = (1.5252 + 0.002 * back, 1) if upper else (1.5272 + 0 * back, -1)
    rows = np.array([line + outward * out[:, None] + np.outer(bite + way * up, (0, 1, 0)) for up, out in section])
    colours = np.array([0.6 * GUM, GUM, 0.93 * ENAMEL, ENAMEL, ENAMEL, 0.8 * ENAMEL, 0.5 * ENAMEL])[:, None]
    shade = (1 - 0.72 * smoothstep(0.008, 0.045, abs(along))) * (1 - 0.4 * (across == 0) * (np.arange(7) > 1)[:, None])
    mesh = grid_mesh(rows, panel, closed=False, mirrored=not upper, room=(0.01, 0.08, 0.98, 0.84))
    return mesh, (colours * shade[..., None] * (1 if upper else 0.85)).reshape(-1, 3)


def tongue(panel):
    own, quads = np.unique(HELPERS["tongue"], return_inverse=True)
    points, faces = BASE[own], quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    uv = 0.06 + 0.88 * (points[:, ::2] - points[:, ::2].min(axis=0)) / np.ptp(points[:, ::2], axis=0)
    shade = (0.2 + 0.7 * smoothstep(0.085, 0.138, points[:, 2])) * (1 - 0.15 * smoothstep(0.003, 0, abs(points[:, 0])))
    return Mesh(points, faces, uv[faces], panel), TONGUE * shade[:, None]


def lashes(helper, panel):
    """Thin triangles along the helper's strip. The upper lid's stand on a narrow band, which shows from afar."""
    own, quads = np.unique(HELPERS[helper], return_inverse=True)
    quads, upper = quads.reshape(-1, 4), helper.endswith("2")
    hops = shortest_path(
        adjacency(np.stack([quads, np.roll(quads, 1, axis=1)], -1).reshape(-1, 2), len(own)), unweighted=True
    )
    corners = np.flatnonzero(np.bincount(quads.ravel()) == 1)
    first, beside, along, _ = corners[np.argsort(hops[corners[0], corners])]
    row, column = (((hops[first] - hops[end] + hops[first, end]) / 2).astype(int) for end in (beside, along))
    strip = np.zeros((row.max() + 1, column.max() + 1, 3))
    strip[row, column] = BASE[own]
    strip = strip[:: 1 if strip[0, :, 2].mean() < strip[-1, :, 2].mean() else -1]
    strip = strip[:, :: 1 if abs(strip[0, 0, 0]) < abs(strip[0, -1, 0]) else -1]
    at = RegularGridInterpolator(
        [np.linspace(0, 1, size) for size in strip.shape[:2]], strip, bounds_error=False, fill_value=None
    )
    count, random = 34 if upper else 16, np.random.default_rng(0)
    place = np.linspace(0.1, 0.97, count)
    length = (0.95 if upper else 0.5) * (0.55 + 0.45 * np.sin(2.4 * place)) * random.uniform(0.8, 1.05, count)
    half = 0.014 if upper else 0.008
    corners = [
        (0 * place, place - half),
        (0 * place, place + half),
        (length, place + random.normal(0.01, 0.012, count)),
    ]
    points = np.stack([at(np.column_stack(each)) for each in corners], axis=1).reshape(-1, 3)
    faces = np.arange(len(points)).reshape(-1, 3)
    if upper:
        band = grid_mesh(
            at(np.stack(np.meshgrid([0, 0.42], np.linspace(0.05, 1, 11), indexing="ij"), -1)), 0, closed=False
        )
        points, faces = np.vstack([points, band.points]), np.vstack([faces, band.faces + len(points)])
    low, size = points[:, ::2].min(axis=0), np.ptp(points[:, ::2], axis=0)
    uv = 0.05 + 0.4 * (points[:, ::2] - low) / size + (0.5 * helper.startswith("l"), 0.5 * upper)
    return Mesh(points, faces, uv[faces], panel)


def picture_of(mesh, colours, room):
    size = 4 * np.subtract(room[2:], room[:2])
    corners = np.column_stack([mesh.uv.reshape(-1, 2) * size, 3 - mesh.points[mesh.faces.ravel(), 1]])
    raster = Raster(tuple(size)).draw(corners, np.arange(len(corners)).reshape(-1, 3))
    return to_bytes(pad(raster.interpolate(colours[mesh.faces]), raster.face >= 0))


def tongue_steps(points, first, count):
    """What the tongue does by itself: it comes out, and it shapes the sounds of speech."""
    tip, back = smoothstep(0.1, 0.14, points[:, 2]), np.exp(-(((points[:, 2] - 0.098) / 0.018) ** 2))
    steps = {"tongueOut": TARGETS["tongueOut"][np.unique(HELPERS["tongue"])]}
    for sound, (up, forwards, humped) in SPEECH.items():
        steps[f"viseme_{sound}"] = np.column_stack([0 * tip, up * tip + humped * back, forwards * tip])
    padding = ((0, 0), (first, count - first - len(points)), (0, 0))
    return {"names": np.array(list(steps)), "steps": np.pad(list(steps.values()), padding)}


def bake_features():
    mouth = {"upper-teeth": teeth("upper", 2), "lower-teeth": teeth("lower", 3), "tongue": tongue(4)}
    meshes = {"l-eye": eyeball("l", 0), "r-eye": eyeball("r", 1)} | {name: mesh for name, (mesh, _) in mouth.items()}
    meshes |= {name: lashes(name, 5) for name in sorted(HELPERS) if "lashes" in name}
    bones = [{"l-eye": "eye.L", "r-eye": "eye.R"}.get(name, "head") for name in meshes]
    sizes = [len(mesh.points) for mesh in meshes.values()]
    pattern = pattern_of(list(meshes.values()), list(ROOM.values()), 0.02)
    pattern["skin_bones"][:, 0] = np.repeat([BODY.bone(bone) for bone in bones], sizes)
    bound = [binding(mesh.points, name, bone) for (name, mesh), bone in zip(meshes.items(), bones, strict=True)]
    anchors, weights, mix = map(np.vstack, zip(*bound, strict=True))
    eye, iris = eye_pictures()
    pictures = {
        PANELS[mesh.panel]: picture_of(mesh, colours, ROOM[PANELS[mesh.panel]]) for mesh, colours in mouth.values()
    }
    return {
        FEATURES: pattern,
        "controls": {"anchors": anchors, "weights": weights},
        "mix": {
            "anchors": CONTROLS * np.repeat(np.arange(len(sizes)), sizes)[:, None] + np.arange(CONTROLS),
            "weights": mix,
        },
        "tongue": tongue_steps(meshes["tongue"].points, sum(sizes[:4]), sum(sizes)),
        "picture": pictures | {"eye": eye, "iris": iris, "lashes": to_bytes(LASH)[None, None]},
    }
