"""Fit the keypoint network's trait probe by ridge regression: python packaging/fit_traits.py WEIGHTS OUT SET...

Gradient descent needs a long run for that layer, and a short one costs the keypoints accuracy. This changes no other.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from manikin.core.avatar.traits import UNKNOWN_TRAITS
from manikin.core.base.progress import ignore
from manikin.core.networks.keypoints import KeypointNetwork, pooled_features
from manikin.core.networks.weights import load_weights, read_notes, save_weights
from manikin.core.synth.record import load_arrays
from manikin.core.training.datasets import entries
from manikin.core.training.examples import framing
from manikin.core.training.features import FeatureCache, plain_features
from manikin.core.training.true_traits import true_traits

PENALTY = 0.15
FOLDS = 5


def samples(folder):
    """For each picture that shows its person's hips: the pooled features, the true traits, and who it is."""
    cache = FeatureCache(None, torch.device("cpu"), ignore)
    for entry in entries(folder, "train"):
        crop = framing(entry)[0]
        points = crop.to_tokens(load_arrays(entry.path, "keypoints")["keypoints"][:, :2])
        if not entry.wide and (points[11:13, 1] < crop.grid[0]).all():
            cache.compute_missing([entry])
            pooled = pooled_features(plain_features(entry)[None], torch.from_numpy(points).float()[None])
            yield pooled[0].numpy(), true_traits(entry.path), entry.person


def ridge(inputs, truth, people):
    """The weights, the bias, and the spread of the errors on people who were left out."""
    mean = inputs.mean(axis=0)
    inputs = inputs - mean
    kernel, fold = (inputs @ inputs.T).astype(float), np.unique(people, return_inverse=True)[1] % FOLDS

    def solve(used):
        return np.linalg.solve(kernel[used][:, used] + PENALTY * np.eye(used.sum()), truth[used] - truth.mean())

    errors = [
        kernel[fold == n][:, fold != n] @ solve(fold != n) + truth.mean() - truth[fold == n] for n in range(FOLDS)
    ]
    weights = solve(fold >= 0) @ inputs
    return weights, truth.mean() - mean @ weights, np.concatenate(errors).std()


def fit(network, inputs, traits, people):
    head = network.traits
    for number, truth in enumerate(((traits - UNKNOWN_TRAITS[:, 0]) / UNKNOWN_TRAITS[:, 1]).T):
        known = np.isfinite(truth)
        weights, bias, spread = ridge(inputs[known], truth[known], people[known])
        head.head.weight[number], head.head.bias[number] = torch.from_numpy(weights), bias
        head.narrowing[number] = np.log(spread)
        print(f"trait {number}: {known.sum()} pictures, spread {truth[known].std():.2f} before and {spread:.2f} after")


if __name__ == "__main__":
    start, out, *folders = map(Path, sys.argv[1:])
    network, notes = load_weights(KeypointNetwork(), start).requires_grad_(False), read_notes(start)
    fit(network, *map(np.array, zip(*(each for folder in folders for each in samples(folder)), strict=True)))
    save_weights(network, out, notes | {"command": notes.get("command", "") + "\npython packaging/fit_traits.py"})
