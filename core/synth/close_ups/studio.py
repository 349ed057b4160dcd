"""What close-ups of faces and of hands share: the camera, the light, the lens and the file."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...base.arrays import Bools, Bytes, Floats, Ints
from ...base.files import write_bytes
from ...body.model import load_body
from ...formats.photo import decode, encode_jpeg
from ...render.camera import Camera
from ...render.close_up import LABEL_STEP, Framing
from ...render.crop import OUTSIDE
from ..assets import Assets
from ..backgrounds import draw_background
from ..effects import Grade, through_lens
from ..lighting import draw_light
from ..materials import GARMENT_OF
from ..record import as_bytes, image_path, load_arrays, save_arrays
from ..rng import Rng
from ..stage import Mesh, Stage

# The stage's shadows and ambient occlusion suit a whole person. Enlarged so, a head gets them as finely.
_ENLARGED = 3.0
_OVERSAMPLED = 1.15
_PIXELS_A_METRE = (190, 1500)  # of the photos that close-ups seem to be cut from


@dataclass(frozen=True, eq=False)
class CloseUpRecord:
    jpeg: Bytes
    landmarks: Floats  # (K, 3) across, down and away from their mean depth, as shares of the picture's side
    garment: Bytes  # at every LABEL_STEP pixels
    about: dict[str, str]  # what results are reported by

    @property
    def picture(self) -> Bytes:
        return decode(self.jpeg.tobytes())

    def save(self, path: Path) -> None:
        for file in (path, image_path(path)):
            file.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(image_path(path), self.jpeg.tobytes())
        about = as_bytes(json.dumps(self.about).encode())
        save_arrays(path, {"landmarks": self.landmarks, "garment": self.garment, "about_json": about})

    @classmethod
    def load(cls, path: Path) -> "CloseUpRecord":
        stored = load_arrays(path)
        about = json.loads(stored["about_json"].tobytes())
        return cls(np.fromfile(image_path(path), np.uint8), stored["landmarks"], stored["garment"], about)


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of the body's faces, as a mesh of their own."""

    vertices: Ints
    faces: Ints
    uv: Floats

    @classmethod
    def within(cls, kept: Bools) -> "Piece":
        body = load_body()
        chosen = kept[body.faces].all(axis=1)
        vertices, faces = np.unique(body.faces[chosen], return_inverse=True)
        return cls(vertices, faces.reshape(-1, 3).astype(np.int32), body.uv[chosen])


class Studio:
    """Looks at `middle`, with the world turned by `rotation`. The light stays with the camera."""

    def __init__(self, rng: Rng, framing: Framing, middle: Floats, rotation: Floats, spread: float) -> None:
        """`spread` is how far the framing errs, as a share of the side."""
        self._rng, self._framing, self._middle, self._rotation = rng, framing, middle, rotation
        self._side = framing.metres * np.exp(rng.normal(0, 2.6 * spread))
        size, distance = round(_OVERSAMPLED * framing.pixels), rng.log_uniform(0.8, 6)
        centre = size * rng.normal(0.5, spread * rng.pick((0.6, 1, 1.6)), 2)
        behind = np.array([0, 0, -_ENLARGED * distance])
        self.stage = Stage(Camera(np.eye(3), behind, size * distance / self._side, centre, (size, size)))
        self._meshes: list[Mesh] = []

    def add(self, mesh: Mesh, bright: bool = False) -> None:
        """Teeth are `bright`: ambient occlusion knows nothing of the light that bounces round a mouth."""
        self._meshes.append(Mesh(self._placed(mesh.vertices), mesh.faces, mesh.uv, mesh.texture))
        self.stage.add(self._meshes[-1:], 1 + bright)

    def shoot(self, assets: Assets, landmarks: Floats, about: dict[str, str]) -> CloseUpRecord:
        rng, stage, size = self._rng, self.stage, self._framing.pixels
        lit = stage.lit(draw_light(rng, assets.lights, np.array([0, 0, 1.0])), self._meshes, np.zeros(3))
        lit[stage.owner == 2] = np.minimum(lit[stage.owner == 2] * rng.uniform(1.2, 2.1), 255)
        backdrop = cv2.GaussianBlur(draw_background(rng, assets, stage.camera), (0, 0), rng.log_uniform(0.5, 3))
        picture = cv2.copyTo(cv2.cvtColor(lit, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(lit[..., 3]), backdrop)
        picture = cv2.resize(Grade(rng)(picture), (size, size), interpolation=cv2.INTER_LINEAR)
        picture = _as_photographed(rng, picture, rng.log_uniform(*_PIXELS_A_METRE) * self._side)
        labels = cv2.resize(stage.surface[..., 3], (size // LABEL_STEP,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
        if rng.happens(0.08):  # the photo's edge
            turns, share = int(rng.integers(4)), rng.uniform(0.03, 0.25)
            np.rot90(picture, turns)[: round(share * size)] = OUTSIDE
            np.rot90(labels, turns)[: round(share * len(labels))] = 0
        points = stage.camera.project(self._placed(landmarks))
        depth = (points[:, 2] - points[:, 2].mean()) / _ENLARGED / self._side
        shares = np.column_stack([points[:, :2] / stage.camera.size, depth]).astype(np.float32)
        return CloseUpRecord(as_bytes(encode_jpeg(picture, 95)), shares, GARMENT_OF.take(labels), about)

    def _placed(self, points: Floats) -> Floats:
        return (_ENLARGED * (points - self._middle) @ self._rotation.T).astype(np.float32)


def skin_group(tone: float) -> str:
    return ("lighter", "middle", "darker")[min(int(3 * tone), 2)]


def _as_photographed(rng: Rng, picture: Bytes, pixels: float) -> Bytes:
    """As if it had been so many pixels wide in a JPEG photo."""
    size = min(round(pixels), len(picture))
    picture = through_lens(rng, picture, 0.3)
    small = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
    if rng.happens(0.5):
        small = cv2.addWeighted(small, 1.6, cv2.GaussianBlur(small, (5, 5), 1), -0.6, 0)
    small = decode(encode_jpeg(small, int(rng.integers(65, 98))))
    return cv2.resize(small, picture.shape[:2], interpolation=cv2.INTER_CUBIC)
