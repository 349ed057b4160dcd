"""Detection alone on labelled photos, also turned and made small: python benchmarks/detection.py SET...

A set is a folder whose people.json lists `photo`, `box`, and COCO `keypoints` or a `mask`, for each person.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch

from manikin import core
from manikin.core.base.arrays import to_bytes
from manikin.core.detection.subject import find_subject, find_subject_in_box
from manikin.core.fitting.lens import pixels_per_metre
from manikin.core.formats.boxes import box_within
from manikin.core.render.turns import turn_boxes, turn_picture, turn_points

COCO_SIGMAS = np.array([26, 25, 25, 35, 35, 79, 79, 72, 72, 62, 62, 107, 107, 87, 87, 89, 89]) / 1000
PERSON_SHARE_OF_BOX = 0.53
CAMERA_SIZE = np.array([6000, 4000])


def labelled_scores(networks, folder, person, photo):
    estimator = networks.pose
    subject = find_subject_in_box(estimator, photo, estimator.find_people(photo), box_within(person["box"], photo))
    found, size = subject.person, subject.person.photo.shape[1::-1]
    yield "upright, with the box: turned", subject.turns > 0
    if "keypoints" in person:
        keypoints = networks.landmarks.refine(
            found.photo, found.keypoints, found.dense_pose, pixels_per_metre(found.keypoints)
        )
        truth, area = np.array(person["keypoints"]), PERSON_SHARE_OF_BOX * np.prod(person["box"][2:])
        squares = np.square(turn_points(keypoints.points[:17], size, -subject.turns) - truth[:, :2]).sum(axis=1)
        yield "keypoint OKS", np.exp(-squares / (8 * area * COCO_SIGMAS**2))[truth[:, 2] > 0].mean()
    if "mask" in person:
        mask = turn_picture(found.dense_pose.crop.paste(to_bytes(found.dense_pose.visibility), size), -subject.turns)
        mask, truth = mask > 127, core.read_photo(folder / person["mask"]).any(axis=2)
        yield "mask IoU", (mask & truth).sum() / (mask | truth).sum()


def is_found(estimator, photo, box, turns):
    """Whether the photo, given these turns, is turned back and has the box among its people at IoU 0.5."""
    photo = turn_picture(photo, turns)
    try:
        subject = find_subject(estimator, photo, estimator.find_people(photo), 0)
    except core.NobodyFoundError:
        return False
    boxes = turn_boxes(subject.people, subject.person.photo.shape[1::-1], -subject.turns - turns)
    low, high = np.maximum(boxes[:, :2], box[:2]), np.minimum(boxes[:, :2] + boxes[:, 2:], box[:2] + box[2:])
    shared = (high - low).clip(0).prod(axis=1)
    matches = shared > 0.5 * (boxes[:, 2:].prod(axis=1) + box[2:].prod() - shared)
    return (subject.turns + turns) % 4 == 0 and matches.any()


def far_away(photo, mask, box, rng):
    """The person a fifth as tall as 24 megapixels of their own background, and their box there."""
    scale = CAMERA_SIZE[1] / 5 / box[3]
    background = cv2.inpaint(
        photo[::4, ::4], cv2.dilate(mask[::4, ::4], np.ones((9, 9), np.uint8)), 3, cv2.INPAINT_TELEA
    )
    scene = cv2.resize(background, CAMERA_SIZE.tolist())
    photo, mask = (cv2.resize(each, None, fx=scale, fy=scale) for each in (photo, mask))
    x, y = rng.integers(CAMERA_SIZE - mask.shape[::-1])
    np.copyto(scene[y : y + len(mask), x : x + mask.shape[1]], photo, where=mask[..., None] > 0)
    return scene, box * scale + (x, y, 0, 0)


def measure(networks, folder):
    estimator = networks.pose
    rows, rng = defaultdict(list), np.random.default_rng(0)
    for number, person in enumerate(json.loads((folder / "people.json").read_text())):
        photo, box = core.read_photo(folder / person["photo"]), np.array(person["box"], float)
        for name, value in labelled_scores(networks, folder, person, photo):
            rows[name].append(value)
        rows["upright, no box: found"].append(is_found(estimator, photo, box, 0))
        if number % 4 == 0:
            rows["turned, no box: found upright"].append(is_found(estimator, photo, box, 1 + number % 3))
        if "mask" in person and number % 8 == 1:
            mask = core.read_photo(folder / person["mask"]).any(axis=2).view(np.uint8)
            rows["a fifth as tall: found"].append(is_found(estimator, *far_away(photo, mask, box, rng), 0))
    for name, values in rows.items():
        print(f"{folder.name}, {name}: {np.mean(values):.4f} ({np.sum(values):.0f} of {len(values)})", flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        networks = core.Networks()
        for path in sys.argv[1:]:
            measure(networks, Path(path))
