"""Reading pictures between their pixels, and filling their gaps."""

import cv2
import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints


def sample(picture: Array, points: Floats, flags: int = cv2.INTER_LINEAR) -> Array:
    """The picture at `points` (H, W, 2) or (N, 2), in pixels; beyond its edge, the edge's value."""
    if points.ndim == 3:
        grid = np.subtract(points, 0.5, dtype=np.float32, order="C")
        return cv2.remap(picture, grid, None, flags, borderMode=cv2.BORDER_REPLICATE)
    rows = np.resize(points, (len(points) // 1024 + 1, 1024, 2))  # remap takes no side over 32,767
    return sample(picture, rows, flags).reshape(-1, *picture.shape[2:])[: len(points)]


def pixel_centres(picture: Array) -> Floats:
    """(H, W, 2)."""
    return cv2.merge(np.meshgrid(*(np.arange(0.5, side, dtype=np.float32) for side in picture.shape[1::-1])))


def shrink(picture: Array, size: Ints) -> Array:
    """The picture reduced to `size` (width, height). Averaging 6 x 6 pixels for each is as good as averaging all."""
    times = min(picture.shape[0] // int(size[1]), 3)
    if times > 1:
        picture = cv2.resize(picture, (size * times).tolist())
    return cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA)


def at_most(picture: Array, longest_side: int) -> Array:
    scale = longest_side / max(picture.shape)
    return shrink(picture, np.ceil(np.multiply(picture.shape[1::-1], scale)).astype(int)) if scale < 1 else picture


def mosaic(tiles: list[Array], across: int) -> Array:
    """Pictures of one size in rows."""
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % across)
    return np.vstack([np.hstack(tiles[start : start + across]) for start in range(0, len(tiles), across)])


def nearest_known(known: Bools) -> Ints:
    """For each pixel, the flat index of the nearest pixel where `known`."""
    _, labels = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.flatnonzero(known)[np.asarray(labels, np.intp) - 1]


def pad(picture: Array, known: Bools) -> Array:
    """The picture with each unknown pixel copied from the nearest known one, so that filtering shows no seams."""
    return picture.reshape(-1, *picture.shape[2:]).take(nearest_known(known), axis=0)
