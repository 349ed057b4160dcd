"""How often the check of added photos errs: python benchmarks/added_photos.py FOLDER...

A folder is a set from `manikin generate --views N`, or holds a subfolder of photos for each person, the front first.
Each real person also gets a face close-up and photos a stop darker and brighter, with a colour cast. Every second
person is in the half that chooses the threshold, and the rates are those of the other half.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from manikin import core
from manikin.core.detection.appearance import Appearance
from manikin.core.detection.candidates import examine
from manikin.core.detection.matching import GREATEST_DISTANCE
from manikin.core.detection.subject import find_subject
from manikin.core.fitting.lens import pixels_per_metre
from manikin.core.render.crop import PATCH
from manikin.core.training.datasets import entries, is_generated
from manikin.core.training.examples import example_of
from manikin.core.training.view_cache import by_person

DARKER, BRIGHTER = np.array([0.53, 0.5, 0.46]), np.array([1.85, 2, 2.1])
TOP = np.arange(8)[:, None, None] < 2  # the regions of the torso and the upper arms


def exposed(photo, gains):
    table = 255 * np.clip((np.arange(256)[:, None] / 255) ** 2.2 * gains, 0, 1) ** (1 / 2.2)
    return table.round().astype(np.uint8)[photo, np.arange(3)]


def close_up(person):
    scale, (x, y) = pixels_per_metre(person.keypoints), person.keypoints.points[:5].mean(axis=0)
    top, left = max(int(y - 0.22 * scale), 0), max(int(x - 0.2 * scale), 0)
    face = person.photo[top : int(y + 0.28 * scale), left : int(x + 0.2 * scale)]
    return cv2.resize(face, None, fx=1200 / scale, fy=1200 / scale, interpolation=cv2.INTER_CUBIC)


def pictures_of(estimator, files, number):
    """One person's pictures, each with its kind."""

    def find(photo):
        return find_subject(estimator, photo, estimator.find_people(photo), 0).person

    if files[0].generated:
        examples = map(example_of, files)
        return [("generated view", examine(estimator, e.picture, e.box.astype(float) * PATCH)) for e in examples]
    views = [find(core.read_photo(file.path)) for file in files]
    changes = [(views[len(views) // 4], DARKER), (views[len(views) // 2], BRIGHTER)]
    changes = changes if len(views) > 1 else [changes[number % 4 // 2]]
    return [
        *(("view", view) for view in views),
        *(("exposure", find(exposed(view.photo, gains))) for view, gains in changes),
        ("face", find(close_up(views[0]))),
    ]


def people_in(estimator, folder):
    splits = ("train", "val", "test") if is_generated(folder) else ("train",)
    people = by_person([entry for split in splits for entry in entries(folder, split) if not entry.wide])
    return [
        [(kind, Appearance.of(each.photo, each.dense_pose)) for kind, each in pictures_of(estimator, files, number)]
        for number, files in enumerate(people.values())
    ]


def distances(people):
    """By whether the pair should pass, and its kind."""
    for number, ((_, first), *more) in enumerate(people):
        yield from (((True, kind), first.distance(other)) for kind, other in more)
        for stranger in people[:number] + people[number + 1 :]:
            yield from (((False, kind), first.distance(other)) for kind, other in stranger if kind != "exposure")
            changed = replace(more[0][1], colours=np.where(TOP, stranger[0][1].colours, more[0][1].colours))
            yield (False, "another top"), first.distance(changed)


def report(sets):
    choosing, testing = defaultdict(list), defaultdict(list)
    for people in sets:
        for half, table in enumerate((choosing, testing)):
            for key, distance in distances(people[half::2]):
                table[key].append(distance)
    largest = {kind: round(max(values), 1) for (same, kind), values in choosing.items() if same}
    print(f"The largest distances of true pairs in the first half are {largest}; the threshold is {GREATEST_DISTANCE}.")
    for (same, kind), values in sorted(testing.items()):
        wrong = sum((value > GREATEST_DISTANCE) == same for value in values)
        print(f"{'true pairs refused' if same else 'false pairs accepted'}, {kind}: {wrong} of {len(values)}")


if __name__ == "__main__":
    with torch.inference_mode():
        pose = core.Networks().pose
        report([people_in(pose, Path(folder)) for folder in sys.argv[1:]])
