"""Bake resources/head_patterns.npz: python packaging/bake_headwear.py

It holds the patterns of the hair, the hat and the glasses, the ways that hair is combed, and the eyes, lashes, teeth
and tongue. Saved avatars depend on their vertices and their panels.
"""

import numpy as np
from bake_features import bake_features
from bake_meshes import BODY, grid_mesh, pattern_of
from bake_strands import bake_strands
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from manikin import resources
from manikin.core.base.arrays import smoothstep, unit
from manikin.core.outfit.head import grid
from manikin.core.outfit.head.glasses import glasses_pieces
from manikin.core.outfit.head.grid import ANGLES, ARCS, DOME, FROM_FRONT, GRID, SKULL
from manikin.core.outfit.head.hair import tied_points
from manikin.core.outfit.head.hat import BEYOND, CROWN_ROWS, HAT_COLUMNS, hat_rows
from manikin.core.outfit.head.kinds import HEAD_KINDS
from manikin.core.render.raster import Raster

# Left, top, right and bottom in an atlas of 512, within patterns.HEAD_PANELS.
PANELS = {
    "hair": ((248, 378, 352, 482), (248, 482, 300, 512), (300, 482, 352, 512)),
    "hat": ((352, 458, 432, 512),),
    "glasses": ((484, 458, 512, 472), (484, 472, 500, 484)),
}
AROUND = ("nearest", "wrap")
ON_CHEST = smoothstep(0.2, 0.34, ARCS)[:, None]
LEVEL = np.column_stack([np.sin(ANGLES), 0 * ANGLES, np.cos(ANGLES)])


def usual(name, **cut):
    return {key: each.usual for key, each in HEAD_KINDS[name].parameters.items()} | cut


def reach_of_head(origins, rays, with_ears):
    """The metres along each ray to the last of the skin that it passes."""
    x, y, z = abs(BODY.mean_vertices[:, 0]), *BODY.mean_vertices[:, 1:].T
    ear = (x > 0.0665 + 0.1 * (y - 1.56)) & (y > 1.54) & (y < 1.606) & (z > 0.03) & (z < 0.072)
    faces = BODY.faces[((y > 1.44) & (with_ears | ~ear))[BODY.faces].all(axis=1)]
    found = np.full(rays.shape[:-1], np.nan)
    for place in np.ndindex(found.shape):
        first = unit(np.cross(rays[place], (0.3, 0.5, 0.8)))
        seen = (BODY.mean_vertices - origins[place]) @ np.array([first, np.cross(rays[place], first), -rays[place]]).T
        depth = Raster.of_pixel(seen * (4000, 4000, 1) + (0, 0, 1), faces, np.zeros(2)).depth[0, 0]
        found[place] = 1 - depth if depth < 0.97 else np.nan
    known = ~np.isnan(found)
    filled = gaussian_filter(np.nan_to_num(found), 2, mode=AROUND) / gaussian_filter(1.0 * known, 2, mode=AROUND).clip(
        1e-9
    )
    return np.where(known, found, filled)


def clear_of_shoulders(rows):
    """The curtain, parted by the shoulders into a back and two locks in front."""
    trunk, ahead = (BODY.mean_vertices + BODY.draped)[BODY.mean_vertices[:, 1] < 1.47], np.where(FROM_FRONT < 87, 1, -1)
    near = KDTree(trunk[:, :2]).query_ball_point(rows[..., :2], 0.03)
    clear = np.array([[(trunk[n, 2] * s).max(initial=-1) for n, s in zip(row, ahead, strict=True)] for row in near])
    lying = np.maximum.accumulate(clear + 0.012)
    push = np.maximum(lying - rows[..., 2] * ahead, 0)
    own = np.flatnonzero(ahead < 0)
    # Over the shoulder, where it ends, hair goes neither way.
    parted = np.maximum(smoothstep(0, 22, abs(FROM_FRONT - 87.5)), smoothstep(0.29, 0.37, ARCS)[:, None])
    rows[:, own, 2] -= parted[:, own] * gaussian_filter(push[:, own], (2.2, 1.5), mode="nearest")
    # A lock in front turns to lie flat on the chest.
    own = np.roll(np.flatnonzero(ahead > 0), (ahead > 0).sum() // 2)
    chest = gaussian_filter(np.maximum(lying[:, own], 0.085), (1.5, 1.5), mode="nearest")
    rows[:, own, 2] += (
        parted[:, own]
        * ON_CHEST
        * (chest - rows[:, own, 2])
        * smoothstep(20, 45, FROM_FRONT[own]).clip(chest > rows[:, own, 2])
    )
    return rows


def bake_hair():
    """A dome on the skull that falls as a curtain; how far that hangs from the head; a ponytail and a bun."""
    polar = (np.minimum(ARCS / DOME, 1) * np.pi / 2)[:, None, None]
    drop = (ARCS - DOME).clip(0)[:, None]
    rays = np.sin(polar) * LEVEL + np.cos(polar) * (0, 1, 0)
    origins = np.broadcast_to(SKULL - drop[..., None] * (0, 1, 0), rays.shape)
    on_head = np.searchsorted(drop[:, 0], 0.125)
    skin, ears = (reach_of_head(origins[:on_head], rays[:on_head], with_ears) for with_ears in (False, True))
    skin, ears = (np.pad(each, ((0, len(ARCS) - on_head), (0, 0)), "edge") for each in (skin, ears))
    skin = np.maximum(gaussian_filter(skin, 0.8, mode=AROUND), gaussian_filter(skin, 0.4, mode=AROUND))
    falling = np.where(drop > 0, skin[15], skin)
    falling = np.maximum(
        falling, gaussian_filter(np.maximum.accumulate(skin * (drop > 0) * (drop < 0.1)), 1, mode=AROUND)
    )
    rows = origins + rays * falling[..., None]
    rows[..., 0] *= 1 + 0.3 * smoothstep(0.06, 0.3, drop)
    gathered = np.sign(LEVEL[:, 0]) * np.interp(FROM_FRONT, (0, 30, 45, 85), (0, 0.04, 0.055, 0.112))
    rows[..., 0] += ON_CHEST * (FROM_FRONT < 87) * (gathered - rows[..., 0])
    rows = clear_of_shoulders(rows)
    slack = (np.linalg.norm(rows - origins, axis=2) - skin).clip(0) * smoothstep(0.15, 0.095, drop)
    ears = (ears - skin).clip(0) * (abs(FROM_FRONT - 90) < 20) * (abs(drop - 0.035) < 0.034)
    bump = gaussian_filter(ears, (3.2, 2.8), mode=AROUND)
    random = np.random.default_rng(0)

    def noise(*sigma):
        values = gaussian_filter(random.standard_normal(GRID), sigma, mode=AROUND)
        return values / values.std()

    fields = {"slack": slack, "ears": bump * (ears.max() + 0.002) / bump.max(), "phase": 1.3 * noise(9, 2.5)}
    fields |= {"flutes": abs(noise(9, 0.9)) - 0.6, "lumps": noise(0.7, 0.9) * smoothstep(0, 0.04, ARCS)[:, None]}
    back = rows[:, GRID[1] // 2]
    outward = np.cross(unit(np.gradient(back, axis=0)), (-1, 0, 0))
    tied = tied_points(usual("hair", ponytail=50, bun=8), back, back, outward)
    tail, bun = np.split(tied, [np.prod(grid.TAIL_GRID)])
    meshes = [
        grid_mesh(rows, 0, grid.on_disc(*np.meshgrid(ANGLES, ARCS))),
        grid_mesh(tail.reshape(*grid.TAIL_GRID, 3), 1, down=grid.TAIL_ARCS / grid.TAIL_ARCS[-1]),
        grid_mesh(bun.reshape(*grid.BUN_GRID, 3), 2),
    ]
    pattern = pattern_of(meshes, PANELS["hair"], 0.02)
    # Hair stands off sideways where it hangs, however the shoulders bend it.
    rays = rays + (ON_CHEST * (FROM_FRONT < 87))[..., None] * (0, 0, 1)
    on_dome = smoothstep(DOME + 0.02, DOME - 0.03, ARCS).repeat(GRID[1])[:, None]
    pattern["outward"][grid.SHELL] = unit(rays.reshape(-1, 3) + on_dome * pattern["outward"][grid.SHELL])
    height = pattern["points"][:, 1].copy()
    height[grid.BUN] = 2
    on_head = smoothstep(1.38, 1.54, height)[:, None]
    pattern["skin_bones"][:, 1], pattern["skin_weights"][:, :2] = (
        BODY.bone("spine01"),
        np.hstack([on_head, 1 - on_head]),
    )
    return pattern | {name: values.ravel() for name, values in fields.items()}


def bake_hat():
    rows = hat_rows(usual("hat"))
    radius = np.r_[np.linspace(0.002, 0.66, CROWN_ROWS), 0.66 + 0.32 * (BEYOND / BEYOND[-1]) ** 0.8]
    turn = np.arange(HAT_COLUMNS) * 2 * np.pi / HAT_COLUMNS
    uv = 0.5 + radius[:, None, None] * np.column_stack([np.sin(turn), np.cos(turn)]) / 2
    pattern = pattern_of([grid_mesh(rows, 0, uv)], PANELS["hat"], 0.03)
    band = slice((CROWN_ROWS - 1) * HAT_COLUMNS, CROWN_ROWS * HAT_COLUMNS)
    pattern["outward"][band] = unit((pattern["points"][band] - SKULL) * (1, 0, 0.7))
    for name in ("anchors", "anchor_weights"):  # the brim goes where the band does
        pattern[name][band.stop :] = np.tile(pattern[name][band], (len(BEYOND), 1))
    return pattern


def bake_glasses():
    meshes = []
    for side in (1, -1):
        lens, *frame = (piece * (side, 1, 1) for piece in glasses_pieces(usual("glasses")))
        flat = (lens[..., :2] - lens[0, 0, :2]) / np.ptp(lens[..., :2], axis=(0, 1)) * (0.4, -0.8)
        meshes.append(grid_mesh(lens, 0, np.add(flat, (0.5 + side / 4, 0.5)), mirrored=side < 0))
        for number, piece in enumerate(frame):
            room = (0.5 + side / 4 - 0.22, number / 3 + 0.03, 0.44, 0.27)
            meshes.append(grid_mesh(piece, 1, room=room, mirrored=side < 0))
    return pattern_of(meshes, PANELS["glasses"], 0.04, rigid=True)


def bake():
    patterns = {"hair": bake_hair(), "hat": bake_hat(), "glasses": bake_glasses()} | bake_features() | bake_strands()
    exact = ("points", "uv", "weights")

    def compact(key, values):
        if values.dtype.kind == "f":
            return values.astype(np.float32 if key.endswith(exact) else np.float16)
        return values.astype(np.int16) if values.dtype.kind == "i" else values

    arrays = {f"{name}.{key}": compact(key, a) for name, each in patterns.items() for key, a in each.items()}
    np.savez_compressed(resources.HEAD_PATTERNS, **arrays)


if __name__ == "__main__":
    bake()
