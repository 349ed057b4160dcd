"""A contact sheet: generated pictures beside their labels."""

from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Bytes
from ..base.files import write_bytes
from ..body.anatomy import LIMBS
from ..formats.densepose import point_pixels
from ..formats.photo import decode, encode_jpeg
from ..pictures.colours import PART_COLOURS, ramp
from ..pictures.landmarks import with_landmarks
from ..render.sampling import mosaic
from .close_ups.studio import CloseUpRecord
from .record import Record

_TILE, _ACROSS = 192, 2


def write_contact_sheet(labels: list[Path], path: Path) -> None:
    """For each: the picture; parts and keypoints, dimmer where hidden; annotated points; depth; the true texture."""
    write_bytes(path, encode_jpeg(mosaic([_strip(Record.load(each)) for each in labels], _ACROSS), 88))


def write_close_up_sheet(labels: list[Path], path: Path) -> None:
    """Each close-up, plain and with its landmarks."""
    records = map(CloseUpRecord.load, labels)
    pairs = [np.hstack([each.picture, with_landmarks(each.picture, each.landmarks[:, :2])]) for each in records]
    write_bytes(path, encode_jpeg(mosaic(pairs, 2 * _ACROSS), 88))


def _strip(record: Record) -> Bytes:
    picture, on_body = record.picture, record.part > 0
    parts, points, depth = picture // 4, picture // 4, np.zeros_like(picture)
    parts[on_body] = PART_COLOURS[record.part[on_body]] // np.where(record.owner[on_body] == 1, 1, 2)[:, None]
    if person := record.annotation:
        for start, end in record.keypoints[np.array(LIMBS), :2].clip(-9999, 9999).astype(int).tolist():
            cv2.line(parts, start, end, (255, 255, 255), 2, cv2.LINE_AA)
        for (x, y), u, v in zip(point_pixels(person).astype(int), person["dp_U"], person["dp_V"], strict=True):
            points[y : y + 3, x : x + 3] = 255 * v, 255 * u, 160
        distance = record.depth[on_body].astype(np.float32)
        depth[on_body] = ramp((distance.max() - distance)[:, None] / (np.ptp(distance) + 1))[:, 0]
    tiles = (picture, parts, points, depth, decode(record.texture_jpeg.tobytes()))
    return np.hstack([cv2.resize(tile, (_TILE, _TILE), interpolation=cv2.INTER_AREA) for tile in tiles])
