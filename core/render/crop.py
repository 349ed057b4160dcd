"""How a person's box becomes the picture that the networks see. The generator frames its people by the same rule."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Array, Bools, Floats
from .camera import Camera
from .sampling import shrink

PATCH = 14  # pixels a side of one backbone token
LABEL_CELLS = 8  # label and mask pixels a side of one token
GARMENT_CELLS = 16  # the same for the garment network's maps
PERSON_GRIDS = ((28, 14), (22, 18), (18, 22))  # tokens down and across; nearly equal in cost
SCENE_GRIDS = ((28, 20), (20, 28))
MARGIN = 1.12
OUTSIDE = (124, 116, 104)  # the colour beyond the photo's edge: the backbone's mean


@dataclass(frozen=True)
class Crop:
    """A rectangle of the photo, laid out as a grid of tokens."""

    corner: Floats  # (2,) top left, in photo pixels
    token: float  # photo pixels a side of one token
    grid: tuple[int, int]

    @classmethod
    def around(cls, box: Floats, grids: tuple[tuple[int, int], ...] = PERSON_GRIDS, margin: float = MARGIN) -> "Crop":
        """The crop, among `grids`, that shows the box (x, y, w, h) largest."""
        token, grid = min((margin * max(box[3] / rows, box[2] / columns), (rows, columns)) for rows, columns in grids)
        return cls(box[:2] + box[2:] / 2 - token * np.array(grid[::-1]) / 2, float(token), grid)

    @property
    def rectangle(self) -> Floats:
        """x, y, w, h in the photo."""
        return np.concatenate([self.corner, self.token * np.array(self.grid[::-1])])

    def to_tokens(self, pixels: Floats) -> Floats:
        return (pixels - self.corner) / self.token

    def to_photo(self, tokens: Floats) -> Floats:
        return tokens * self.token + self.corner

    def box_in_tokens(self, box: Floats) -> Floats:
        return np.concatenate([self.to_tokens(box[:2]), box[2:] / self.token])

    def cut(
        self, photo: Array, cells: int = PATCH, outside: tuple[int, ...] = OUTSIDE, flags: int = cv2.INTER_CUBIC
    ) -> Array:
        """The crop's picture at `cells` pixels a token, without aliasing however large the photo."""
        size = np.array(self.grid[::-1])
        limit = np.array(photo.shape[1::-1])
        start = np.clip(np.floor(self.corner), 0, limit - 1).astype(int)
        end = np.clip(np.ceil(self.to_photo(size)), start + 1, limit).astype(int)
        region = photo[start[1] : end[1], start[0] : end[0]]
        scale = cells / self.token
        if scale < 1:
            reduced = np.maximum(np.round((end - start) * scale), 1).astype(int)
            region = shrink(region, reduced)
        stretch = (end - start) / np.array(region.shape[1::-1]) * scale
        matrix = _scaling(stretch, (start - self.corner) * scale)
        return cv2.warpAffine(region, matrix, (size * cells).tolist(), flags=flags, borderValue=outside)

    def on_photo(self, photo: Array, cells: int) -> Bools:
        """Which of the pixels that `cut` gives lie inside the photo."""
        return self.within(np.array([(0, 0), photo.shape[1::-1]]), cells)

    def within(self, corners: Floats, cells: int) -> Bools:
        """Which of them lie between two corners (2, 2) in the photo."""
        (x, y), ((left, top), (right, bottom)) = self._centres(cells), corners
        return ((y > top) & (y < bottom))[:, None] & (x > left) & (x < right)

    def cut_labels(self, labels: Array, cells: int) -> Array:
        """As `cut`, for values that must not be mixed; zero beyond the edge."""
        x, y = (centres.astype(int) for centres in self._centres(cells))
        result = labels.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip")
        result[~self.on_photo(labels, cells)] = 0
        return result

    def _centres(self, cells: int) -> list[Floats]:
        steps = ((np.arange(count * cells) + 0.5) * self.token / cells for count in self.grid[::-1])
        return [start + step for start, step in zip(self.corner, steps, strict=True)]

    def camera(self, photo_camera: Camera, cells: int) -> Camera:
        """The camera that takes the picture that `cut` gives."""
        return photo_camera.window(self.corner, cells / self.token, (self.grid[1] * cells, self.grid[0] * cells))

    def paste(self, layer: Array, size: tuple[int, int], smooth: bool = True) -> Array:
        """A map that covers the crop, laid over a photo of `size` (width, height); zero elsewhere."""
        stretch = np.full(2, self.token * self.grid[0] / layer.shape[0])
        flags = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        return cv2.warpAffine(layer, _scaling(stretch, self.corner), size, flags=flags)


def head_box(keypoints: Floats, pixels_per_metre: float) -> Floats:
    """The box for a close-up of the head with these keypoints (K, 2)."""
    size = np.array([0.27, 0.34]) * pixels_per_metre
    return np.concatenate([keypoints[:5].mean(axis=0) - size / 2, size])


def _scaling(stretch: Floats, shift: Floats) -> Floats:
    # OpenCV puts pixel centres on whole numbers; ours are at the halves.
    return np.column_stack([np.diag(stretch), shift + (stretch - 1) / 2])
