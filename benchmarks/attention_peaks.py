"""What Texformer's attention owes to training: python benchmarks/attention_peaks.py PROJECT...

Its prior of distance on the body makes even untrained weights peak at a texel's own place. Only trained ones know that
the back of the head should copy the hair, and not the face in front of it.
"""

import sys

import cv2
import numpy as np
import torch

from manikin import core
from manikin.core.body.anatomy import HEAD, KEYPOINTS, Material
from manikin.core.networks.detr import texture_network
from manikin.core.networks.texformer_inputs import MATERIALS, TEXTURE_SIZE, cut_out_person
from manikin.core.networks.texture_estimator import TextureEstimator
from manikin.core.networks.weights import Architecture
from manikin.core.outfit.texels import mean_maps, texels

JOINTS = [KEYPOINTS.index(f"{side}_{joint}") for joint in ("shoulder", "hip", "knee") for side in ("left", "right")]
NEAR = 0.1  # heights of the person's box
HAIR_TO_SKIN = 2  # the ratio of attention that counts as preferring the hair
SCALP_METRES = 1.56  # above the ground, on the mean body


def estimator(seed=None):
    """With the shipped weights, or with a seed's untrained ones."""
    made = TextureEstimator(None, torch.device("cpu"))
    if seed is not None:
        torch.manual_seed(seed)
        made.network = texture_network(Architecture()).requires_grad_(False).eval()
    return made


def peak_distances(avatar, trace):
    """For the texel over each joint, in heights of the person's box."""
    observation, locator = avatar.observations[0], core.Locator(avatar)
    for pixel in observation.keypoints.points[JOINTS]:
        if point := locator.at_pixel(pixel):
            weights = trace.over_photo(trace.attention(avatar.trace.query(point.texel)), observation.camera.size)
            yield np.linalg.norm(np.unravel_index(weights.argmax(), weights.shape)[::-1] - pixel) / observation.box[3]


def hair_and_skin(observation, trace):
    """The shares of the back of the head's attention that fall on each, by TransUltra's materials."""
    (positions, normals), layout = mean_maps(TEXTURE_SIZE), texels(TEXTURE_SIZE)
    behind = layout.on_island & np.isin(layout.part, HEAD) & (normals[..., 2] < -0.5)
    cells = (behind & (positions[..., 1] > SCALP_METRES))[2::4, 2::4]
    weights = np.mean([trace.attention((cell[::-1] + 0.5) / len(cells)) for cell in np.argwhere(cells)], axis=0)
    materials = cut_out_person(observation.photo, observation.dense_pose).channels[..., MATERIALS]
    materials = cv2.resize(materials.copy(), weights.shape[::-1], interpolation=cv2.INTER_AREA)
    shares = np.tensordot(weights, materials / materials.sum(axis=2, keepdims=True).clip(min=1e-3), 2)
    return shares[Material.HAIR - 1], shares[Material.SKIN - 1]


def main(*projects):
    estimators = {"shipped": estimator(), "untrained": estimator(seed=0)}
    peaks, shares = ({name: [] for name in estimators} for _ in range(2))
    for avatar in map(core.load_project, projects):
        observation = avatar.observations[0]
        for name, each in estimators.items():
            trace = each.infer(observation.photo, observation.dense_pose, avatar.figure.parts)[0]
            peaks[name] += peak_distances(avatar, trace)
            shares[name].append(hair_and_skin(observation, trace))
    for name in estimators:
        (hair, skin), near = np.transpose(shares[name]), np.array(peaks[name]) < NEAR
        print(
            f"{name}: the back of the head prefers hair in {(hair > HAIR_TO_SKIN * skin).sum()} of {len(hair)} "
            f"(hair {hair.mean():.0%}, skin {skin.mean():.0%}); {near.sum()} of {len(near)} peaks are near their joint"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
