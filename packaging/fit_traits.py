"""Fit the keypoint network's trait probe by ridge regression: python packaging/fit_traits.py WEIGHTS OUT SET...

Gradient descent needs a long run for that layer, and a short one costs the keypoints accuracy. This changes no other.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve

from manikin.core.avatar.traits import UNKNOWN_TRAITS
from manikin.core.networks.backbone import Backbone
from manikin.core.networks.devices import choose_device
from manikin.core.networks.download import backbone_file
from manikin.core.networks.keypoints import KeypointNetwork, pooled_features
from manikin.core.networks.weights import load_weights, read_notes, save_weights
from manikin.core.synth.record import load_arrays
from manikin.core.training.datasets import entries
from manikin.core.training.examples import example_of, framing
from manikin.core.training.true_traits import true_traits

PENALTY = 3e-5  # for each picture
BATCH = 16


def samples(folder, split):
    """For each picture that shows its person's hips: the pooled features and the true traits."""
    backbone, by_grid = Backbone(backbone_file(), choose_device()), defaultdict(list)
    for entry in entries(folder, split):
        crop = framing(entry)[0]
        points = crop.to_tokens(load_arrays(entry.path, "keypoints")["keypoints"][:, :2])
        if not entry.wide and (points[11:13, 1] < crop.grid[0]).all():
            by_grid[crop.grid].append((entry, points))
    for alike in by_grid.values():
        for start in range(0, len(alike), BATCH):
            picked, points = zip(*alike[start : start + BATCH], strict=True)
            features = backbone(np.stack([example_of(entry).picture for entry in picked])).float()
            pooled = pooled_features(features, features.new_tensor(np.stack(points))).cpu().numpy()
            yield from zip(pooled, map(true_traits, picked), strict=True)


def fit(head, training, validation):
    """Each is the pooled features and the traits. The spreads are those of the errors on `validation`."""
    (inputs, traits), mean = training, training[0].mean(axis=0)
    inputs, (usual, spread) = inputs - mean, UNKNOWN_TRAITS.T
    for number, truth in enumerate(((traits - usual) / spread).astype(np.float32).T):
        known = np.isfinite(truth)
        shown = inputs[known]
        moments = shown.T @ shown + PENALTY * len(shown) * np.eye(len(mean), dtype=np.float32)
        weights = cho_solve(cho_factor(moments), shown.T @ (truth[known] - truth[known].mean()))
        bias = truth[known].mean() - mean @ weights
        errors = validation[0] @ weights + bias - ((validation[1] - usual) / spread)[:, number]
        head.head.weight[number], head.head.bias[number] = torch.from_numpy(weights), float(bias)
        head.narrowing[number] = np.log(np.nanstd(errors))
        print(f"trait {number}: spread {truth[known].std():.2f} before and {np.nanstd(errors):.2f} after")


def gathered(folders, split):
    return [np.array(each) for each in zip(*(s for folder in folders for s in samples(folder, split)), strict=True)]


if __name__ == "__main__":
    start, out, *folders = map(Path, sys.argv[1:])
    network, notes = load_weights(KeypointNetwork(), start).requires_grad_(False), read_notes(start)
    fit(network.traits, gathered(folders, "train"), gathered(folders, "val"))
    save_weights(network, out, notes | {"command": notes.get("command", "") + "\npython packaging/fit_traits.py"})
