"""A photo of a person, and what the networks found in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, to_bytes
from ..base.errors import ManikinError
from ..body.anatomy import KEYPOINTS, POSED_BONES, Garment, Material
from ..body.charts import body_parts
from ..render.camera import Camera
from ..render.crop import GARMENT_CELLS, LABEL_CELLS, Crop
from .landmarks import Landmarks
from .traits import UNKNOWN_TRAITS

SHOWN = 0.3  # the confidence above which a keypoint counts as being in the photo
_TRUNK = [POSED_BONES.index(name) for name in ("root", "spine01")]
_GARMENT_OF_MATERIAL = np.array([Garment[m.name.replace("SHOE", "SHOES")] for m in Material], np.uint8)


@dataclass(frozen=True, eq=False)
class Keypoints:
    """The keypoint network's answer, in the order of KEYPOINTS."""

    points: Floats  # (K, 2) photo pixels
    confidence: Floats  # (K,)
    in_frame: Floats  # (K,) the probability of lying inside the photo, hidden or not
    error: Floats  # (K,) the pixels by which a confident point may be off
    corrected: Bools  # (K,) placed by the user
    depth: Floats  # (K,) metres behind the hips
    rotations: Floats  # (posed bones, 3, 3) in the camera's frame
    up: Floats  # (3,) against gravity, in the camera's frame
    build: Floats  # (4,)
    turns: int = 0  # quarter turns, anticlockwise, that the photo was given to make the person upright
    close_ups: Mapping[str, Landmarks] = field(default_factory=dict)  # those of CLOSE_UPS that were looked at
    traits: Floats = field(default_factory=UNKNOWN_TRAITS.copy)  # (traits, 2)
    focal: float | None = None  # pixels, as the photo's file gave it

    @property
    def heading(self) -> float:
        """Degrees from -180 to 180 by which the trunk is turned from the camera. At 90 its right side shows."""
        x, _, z = self.rotations[_TRUNK, :, 2].sum(axis=0)
        return float(np.degrees(np.arctan2(x, z)))

    def with_corrections(self, pixels: Mapping[str, Sequence[float]]) -> "Keypoints":
        """With these keypoints, by name, where the user placed them."""
        keypoints = self
        for name, pixel in pixels.items():
            if name not in KEYPOINTS or np.shape(pixel) != (2,) or not np.isfinite(pixel).all():
                raise ManikinError(f"Give a pixel's x and y, and one of these keypoints: {', '.join(KEYPOINTS)}.")
            keypoints = keypoints.with_correction(KEYPOINTS.index(name), np.array(pixel, float))
        return keypoints

    @property
    def corrections(self) -> dict[str, list[float]]:
        return {KEYPOINTS[index]: self.points[index].tolist() for index in np.flatnonzero(self.corrected)}

    def with_correction(self, index: int, pixel: Floats) -> "Keypoints":
        chosen = np.arange(len(self.points)) == index
        return replace(
            self,
            points=np.where(chosen[:, None], pixel, self.points),
            confidence=np.where(chosen, 1, self.confidence),
            in_frame=np.where(chosen, 1, self.in_frame),
            corrected=self.corrected | chosen,
        )


@dataclass(frozen=True, eq=False)
class GarmentMaps:
    """The garment network's maps, which cover the dense pose's crop at GARMENT_CELLS pixels a token."""

    label: Bytes  # (h, w) a Garment; NONE off the person
    normal: Floats  # (h, w, 3) unit, with folds; x is right, y up and z towards the camera
    shading: Floats  # (h, w) log(photo / unlit colour) in gamma-encoded values; zero mean on the person, zero off them
    cuts: Floats | None = None  # (CUT_VALUES, 2) as `GarmentNetwork.cuts` gives them
    styles: Floats | None = None  # (STYLES,) probabilities


@dataclass(frozen=True, eq=False)
class DensePose:
    """TransUltra's maps, which cover `crop`."""

    crop: Crop
    visibility: Floats  # (h, w) the probability that the pixel shows the person
    material: Bytes  # (h, w) the likeliest Material, should it do so
    part: Bytes  # (h, w) 0 to 24, for hidden parts too
    uv: Floats  # (h, w, 2)
    depth: Floats  # (h, w) metres behind the hips
    garments: GarmentMaps | None = None

    @property
    def visible_material(self) -> Bytes:
        return self.material * (self.visibility > 0.5)

    @cached_property
    def body_part(self) -> Bytes:
        """`Body.part` at each pixel, whose head has no neck. `part` is cut as DensePose's charts are."""
        return body_parts(self.part, self.uv)

    @cached_property
    def labels(self) -> Bytes:
        """The Garment at each pixel of the garment maps. A version 2 project has only TransUltra's materials."""
        size = GARMENT_CELLS * self.crop.grid[1], GARMENT_CELLS * self.crop.grid[0]
        labels = cv2.resize(_GARMENT_OF_MATERIAL[self.material], size, interpolation=cv2.INTER_NEAREST)
        if self.garments:
            labels = np.where(self.garments.label > 0, self.garments.label, labels)
        return labels * (cv2.resize(self.visibility, size) > 0.5)

    def shows(self, parts: tuple[int, ...], share: float) -> bool:
        """Whether these parts make up more than this share of what is seen of the person."""
        visible = self.body_part[self.visible_material > 0]
        return bool(np.isin(visible, parts).sum() > share * len(visible))

    def at(self, pixel: Floats) -> tuple[int, float, float]:
        """The part, U and V at a pixel of the photo."""
        x, y = np.floor(self.crop.to_tokens(pixel) * LABEL_CELLS).astype(int)
        if not (0 <= y < self.part.shape[0] and 0 <= x < self.part.shape[1]):
            return 0, 0, 0
        return int(self.part[y, x]), float(self.uv[y, x, 0]), float(self.uv[y, x, 1])


@dataclass(frozen=True, eq=False)
class Detection:
    """A photo of the person, and what was found in it. Lengths are in its pixels."""

    photo: Bytes  # (H, W, 3)
    box: Floats  # (4,) x, y, w, h
    people: Floats  # (P, 4) the box of everyone found, the most prominent first
    keypoints: Keypoints
    dense_pose: DensePose
    seconds: float | None = field(default=None, kw_only=True)  # into the video, if it is a frame of one

    @property
    def others(self) -> Bools:
        """Which of `people` are not the person in `box`."""
        return abs(self.people - self.box).max(axis=1) > 0.01

    def other_person_at(self, pixel: Floats) -> Floats | None:
        """The box of someone else round a pixel; where several overlap, the one whose middle is nearest."""
        off_centre = abs(2 * (pixel - self.people[:, :2]) / self.people[:, 2:] - 1)
        others = (off_centre < 1).all(axis=1) & self.others
        return self.people[others][np.linalg.norm(off_centre[others], axis=1).argmin()] if others.any() else None

    def same_person(self, other: "Detection") -> bool:
        """In the same photo: the boxes are one, or shoulders and noses lie close together."""
        apart = np.linalg.norm(self.keypoints.points[[0, 5, 6]] - other.keypoints.points[[0, 5, 6]], axis=1)
        return bool(np.array_equal(self.box, other.box) or np.median(apart) < 0.1 * self.box[2:].max())


@dataclass(frozen=True, eq=False)
class Observation(Detection):
    """With the camera through which a figure fits the photo."""

    camera: Camera
    # The figure's pose (B, 3) and position (3,) here, if this is one of several photos that were fitted together.
    stance: tuple[Floats, Floats] | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, found: Detection, camera: Camera) -> "Observation":
        return cls(**{each.name: getattr(found, each.name) for each in fields(Detection)}, camera=camera)

    def window(self, corner: Ints, size: tuple[int, int]) -> "Observation":
        """As far as `mask`, `iuv` and the camera go, that of a rectangle cut from the photo."""
        crop = replace(self.dense_pose.crop, corner=self.dense_pose.crop.corner - corner)
        camera = self.camera.window(corner.astype(float), 1, size)
        return replace(self, dense_pose=replace(self.dense_pose, crop=crop), camera=camera)

    def mask(self) -> Bytes:
        """(H, W), 255 where the person is visible."""
        probability = self.dense_pose.crop.paste(to_bytes(self.dense_pose.visibility), self.camera.size)
        return (probability > 127).view(np.uint8) * np.uint8(255)

    def iuv(self) -> Bytes:
        """(H, W, 3) in DensePose's order: red is V, green is U and blue is the part."""
        dense = self.dense_pose
        channels = np.dstack([to_bytes(dense.uv[..., ::-1]), dense.part]) * (dense.part > 0)[..., None]
        return dense.crop.paste(channels, self.camera.size, smooth=False)
