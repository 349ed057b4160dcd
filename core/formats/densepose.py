"""DensePose-COCO annotations, and DensePose's atlas of 24 charts."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import cv2
import numpy as np
from pycocotools import mask as run_lengths
from scipy.spatial import KDTree

from ..avatar.observation import SHOWN, Observation
from ..base.arrays import Bools, Bytes, Floats, Ints
from ..base.files import replacing
from ..body.anatomy import COARSE_OF_PART, KEYPOINTS, LIMBS
from ..body.charts import converted, load_charts
from ..body.model import load_body
from ..render.raster import Raster
from ..render.sampling import pad, sample

COCO_KEYPOINTS = 17
POINTS = 2900  # of a person, if they cover as many pixels
_GRID, _ATLAS_ROWS = 256, 6
_PERSON = {
    "id": 1,
    "name": "person",
    "supercategory": "person",
    "keypoints": KEYPOINTS[:COCO_KEYPOINTS],
    "skeleton": [(start + 1, end + 1) for start, end in LIMBS if end < COCO_KEYPOINTS],
}


def choose_points(part: Bytes, box: tuple[int, ...]) -> tuple[Ints, Ints]:
    """The rows and columns of up to POINTS pixels of the body within a box."""
    left, top, width, height = box
    rows, columns = np.nonzero(part[top : top + height, left : left + width])
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), min(POINTS, len(rows)), replace=False))
    return rows[chosen] + top, columns[chosen] + left


def annotation(
    visible: Bools, part: Bytes, box: tuple[int, ...], points: tuple[Ints, Ints], uv: Floats, keypoints: Floats
) -> dict[str, Any]:
    """One person, without ids. `uv` is at `points`; `keypoints` are rows of x, y and COCO's visibility."""
    (left, top, width, height), (rows, columns) = box, points
    coarse: Bytes = np.array(COARSE_OF_PART, np.uint8)[part[top : top + height, left : left + width]]
    coarse = cv2.resize(coarse, (_GRID, _GRID), interpolation=cv2.INTER_NEAREST_EXACT)
    keypoints = keypoints[:COCO_KEYPOINTS].astype(float)
    return {
        "category_id": 1,
        "iscrowd": 0,
        "bbox": list(box),
        "area": int(visible.sum()),
        "segmentation": _encoded(visible),
        "keypoints": (keypoints * (keypoints[:, 2:] > 0)).round(2).ravel().tolist(),
        "num_keypoints": int((keypoints[:, 2] > 0).sum()),
        "dp_x": ((columns + 0.5 - left) * _GRID / width).round(2).tolist(),
        "dp_y": ((rows + 0.5 - top) * _GRID / height).round(2).tolist(),
        "dp_visible": visible[rows, columns].astype(int).tolist(),
        **_chart_fields(part[rows, columns], uv, coarse),
    }


def converted_annotation(person: dict[str, Any], charts: int) -> dict[str, Any]:
    """An annotation in an earlier version of the charts, in today's. The masks follow the points that changed part."""
    before, coarse_of = np.array(person["dp_I"], np.uint8), np.array(COARSE_OF_PART, np.uint8)
    part, uv = converted(before, np.column_stack([person["dp_U"], person["dp_V"]]), charts)
    masks = run_lengths.decode(person["dp_masks"])
    coarse = (masks.argmax(axis=2) + 1) * masks.any(axis=2)
    cells = np.nonzero(coarse)
    nearest = KDTree(np.column_stack([person["dp_y"], person["dp_x"]])).query(np.column_stack(cells) + 0.5)[1]
    coarse[cells] = np.where(coarse[cells] == coarse_of[before[nearest]], coarse_of[part[nearest]], coarse[cells])
    return person | _chart_fields(part, uv, coarse)


def _chart_fields(part: Bytes, uv: Floats, coarse: Ints) -> dict[str, Any]:
    return {
        "dp_I": part.tolist(),
        "dp_U": uv[:, 0].astype(float).round(4).tolist(),
        "dp_V": uv[:, 1].astype(float).round(4).tolist(),
        "dp_masks": [_encoded(coarse == number) for number in range(1, max(COARSE_OF_PART) + 1)],
    }


def point_pixels(person: dict[str, Any]) -> Floats:
    """An annotation's points (N, 2) in the picture."""
    return np.column_stack([person["dp_x"], person["dp_y"]]) / _GRID * person["bbox"][2:] + person["bbox"][:2]


def write_annotations(file: TextIO, images: Iterable[dict[str, Any]], people: Iterable[str]) -> None:
    """`people` holds each image's annotation as JSON, or "". Neither list is ever whole in memory."""
    info = {"description": "Made by Manikin. The charts are cut and turned as DensePose's are, on another body."}
    file.write(f'{{"info": {json.dumps(info)}, "licenses": [], "categories": [{json.dumps(_PERSON)}], "images": [')
    for number, image in enumerate(images, start=1):
        file.write(f"{',' * (number > 1)}\n{json.dumps({'id': number, **image})}")
    file.write('], "annotations": [')
    comma = ""
    for number, person in enumerate(people, start=1):
        if person:
            file.write(f'{comma}\n{{"id": {number}, "image_id": {number}, {person[1:]}')
            comma = ","
    file.write("]}\n")


def _encoded(mask: Bools) -> dict[str, Any]:
    encoded = run_lengths.encode(np.asfortranarray(mask).view(np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def write_dense_pose(observation: Observation, path: Path) -> None:
    """TransUltra's answer for the photo, as an annotation."""
    visible, iuv, found = observation.mask() > 0, observation.iuv(), observation.keypoints
    box, part = tuple(cv2.boundingRect(visible.view(np.uint8))), np.ascontiguousarray(iuv[..., 2])
    points, keypoints = choose_points(part, box), np.column_stack([found.points, 2 * (found.confidence > SHOWN)])
    person = annotation(visible, part, box, points, iuv[points][:, 1::-1] / 255, keypoints)
    image = {"file_name": "photo.jpg", "width": visible.shape[1], "height": visible.shape[0]}
    with replacing(path) as temporary, temporary.open("w") as file:
        write_annotations(file, [image], [json.dumps(person)])


def atlas(texture: Bytes) -> Bytes:
    """The texture on the 24 charts: six rows by four columns, filled down each column, with x = U and y = 1 - V."""
    body, charts = load_body(), load_charts()
    column, row = np.divmod(charts.part.astype(int) - 1, _ATLAS_ROWS)
    places = charts.uv * (1, -1) + np.column_stack([column, row + 1])[:, None]
    raster = Raster.of_layout(places / _ATLAS_ROWS, _ATLAS_ROWS * _GRID)
    picture = sample(texture, raster.interpolate(body.uv * len(texture)))
    return pad(picture, raster.face >= 0)[:, : 4 * _GRID]
