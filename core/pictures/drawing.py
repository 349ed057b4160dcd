"""Pictures of an avatar, drawn without OpenGL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from ..avatar.document import Avatar
from ..avatar.surface import POSE_NAMES, PoseName, Surface, surface_of
from ..base.arrays import Bytes, Floats
from ..base.errors import ManikinError
from ..base.files import replacing
from ..body.mesh import face_tangents
from ..render.camera import Camera
from ..render.orbit import Orbit
from ..render.raster import Raster
from ..render.shadows import Shadows, cast_shadows
from ..render.studio import Lighting, key_direction, lights, shade
from .layers import FLAT_NORMALS

ViewName = Literal["photo", "front", "left", "back", "right"]
YAWS = {"front": 0, "left": -90, "back": 180, "right": 90}
_TILE = 1 << 20  # pixels drawn at a time, so that a camera-size photo needs little memory
_TURNTABLE_FRAMES, _TURNTABLE_SIZE = 48, (480, 720)


def render_avatar(
    avatar: Avatar, view: ViewName = "photo", pose: PoseName = "photo", height: int = 1024, texture: Bytes | None = None
) -> Bytes:
    """The unlit avatar as RGBA. The photo's view has the photo's size; the others are `height` pixels high."""
    if view not in ("photo", *YAWS) or pose not in POSE_NAMES:
        raise ManikinError(f"The view must be photo or one of {', '.join(YAWS)}, and the pose photo, rest or t.")
    surface, camera = surface_of(avatar.figure, pose), avatar.observations[0].camera
    if view != "photo":
        camera = Orbit.framing(surface.vertices, 2 / 3, YAWS[view], fill=0.95).camera((round(height * 2 / 3), height))
    return draw(surface, avatar.texture if texture is None else texture, camera)


def draw(
    surface: Surface, texture: Bytes, camera: Camera, shading: float = 0, normal_map: Bytes | None = None
) -> Bytes:
    """RGBA. `shading` runs from unlit at 0 to the studio's full light at 1."""
    picture = np.zeros((*camera.size[::-1], 4), np.uint8)
    lighting = _lighting(surface, camera, shading, normal_map)
    for corner, rasterise in _tiles(surface, camera):
        shade(rasterise(), picture, corner, surface.faces, surface.uv, texture, lighting)
    return picture


def draw_on_floor(
    surface: Surface, texture: Bytes, camera: Camera, shading: float, normal_map: Bytes | None,
    floor: Callable[[Bytes], Bytes],
) -> Bytes:  # fmt: skip
    """As `draw`, on two cores, and on the picture that `floor` makes of the floor's shadow."""
    with ThreadPoolExecutor(2) as pool:
        under = pool.submit(lambda: floor(shadows_of(surface, camera).floor))
        rasters = [(corner, pool.submit(rasterise)) for corner, rasterise in _tiles(surface, camera, least=2)]
        pool.submit(_tangents, surface).result()
        picture, lighting = under.result(), _lighting(surface, camera, shading, normal_map)
        shaded = [
            pool.submit(shade, raster.result(), picture, corner, surface.faces, surface.uv, texture, lighting)
            for corner, raster in rasters
        ]
    for each in shaded:
        each.result()
    return picture


def _lighting(surface: Surface, camera: Camera, shading: float, normal_map: Bytes | None) -> Lighting | None:
    if not shading:
        return None
    lit, bumps = shadows_of(surface, camera).lit, FLAT_NORMALS if normal_map is None else normal_map
    return Lighting(shading, lights(camera), surface.normals, lit, bumps, _tangents(surface))


def _tiles(surface: Surface, camera: Camera, least: int = 1) -> list[tuple[tuple[int, int], Callable[[], Raster]]]:
    """`least` or more over the part of the picture that the surface covers: each one's corner, and what draws it."""
    points = camera.project(surface.vertices)
    (left, right), (top, bottom) = (
        np.clip((along.min(), along.max() + 1), 0, side).astype(int)
        for along, side in zip(points.T, camera.size, strict=False)
    )
    rows, opacity = max(min(_TILE // max(right - left, 1), -((top - bottom) // least)), 1), surface.assembly.opacity

    def rasterise(start: int) -> Raster:
        raster = Raster((right - left, min(rows, bottom - start)))
        shifted = points - np.array([left, start, 0], np.float32)
        for name, own in surface.parts.items():
            if name in ("hair", "glasses") and opacity is not None:
                raster.draw(shifted, surface.faces[own], surface.uv[own], opacity[..., None], 128)
            else:
                raster.draw(shifted, surface.faces[own])
        return raster

    return [((left, start), partial(rasterise, start)) for start in range(top, bottom if right > left else top, rows)]


def shadows_of(surface: Surface, camera: Camera) -> Shadows:
    """Of the key light. They are the same object until the surface changes or the camera goes round it."""
    return _shadows(surface, tuple(key_direction(camera).round(3).tolist()))


@lru_cache(maxsize=1)
def _shadows(surface: Surface, towards_light: tuple[float, ...]) -> Shadows:
    return cast_shadows(surface.vertices, surface.normals, surface.faces, np.array(towards_light))


@lru_cache(maxsize=1)
def _tangents(surface: Surface) -> Floats:
    return face_tangents(surface.vertices, surface.faces, surface.uv)


def save_turntable(
    surface: Surface,
    texture: Bytes,
    shading: float,
    background: tuple[int, int, int],
    path: Path,
    normal_map: Bytes | None = None,
) -> None:
    """One full turn, as an animated GIF or WebP by the path's suffix."""
    width, height = _TURNTABLE_SIZE
    orbit = max(
        (Orbit.framing(surface.vertices, width / height, yaw, 6) for yaw in (0, 45, 90, 135)), key=lambda o: o.span
    )
    frames = []
    for yaw in np.linspace(0, -360, _TURNTABLE_FRAMES, endpoint=False):
        drawn = Image.fromarray(
            draw(surface, texture, replace(orbit, yaw=yaw).camera((2 * width, 2 * height)), shading, normal_map)
        )
        frames.append(Image.alpha_composite(Image.new("RGBA", drawn.size, background), drawn).convert("RGB").reduce(2))
    with replacing(path) as temporary:
        frames[0].save(temporary, save_all=True, append_images=frames[1:], duration=80, loop=0)
