"""The keypoint network: where the subject's joints are, and a first guess at their pose and build in 3D."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..avatar.traits import UNKNOWN_TRAITS
from ..body.anatomy import KEYPOINTS
from ..body.model import BUILD
from .backbone import FEATURES, Block
from .encoder import FEATURE_LIMIT, Encoder
from .layers import cell_centres, sinusoids

_WIDTH = 192
# Lines between keypoints, and the tokens that a pool reaches from them: head, trunk, thighs, shins and arms.
_PLACES = (
    *((((0, 29), (3, 4)), 0.8), (((5, 11), (6, 12), (5, 12), (6, 11)), 1.0), (((11, 13), (12, 14), (11, 12)), 1.0)),
    *((((13, 15), (14, 16)), 0.8), (((5, 7), (6, 8), (7, 9), (8, 10)), 0.7)),
)
_PROBE_SCALE = 0.02  # so that the probe learns at the other layers' rate
# The two keypoints that say most about each of POSED_BONES, then about the direction of gravity.
BONE_KEYPOINTS = torch.tensor(
    [
        *((11, 12), (11, 12), (5, 6), (5, 6), (3, 4), (1, 2), (5, 6), (6, 5), (5, 7), (6, 8), (7, 9), (8, 10)),
        *((9, 23), (10, 24), (11, 13), (12, 14), (13, 15), (14, 16), (21, 17), (22, 18), (5, 12)),
    ]
)


class KeypointOutput(NamedTuple):
    """For N tokens and K keypoints; lengths in the picture are in tokens."""

    heat: Tensor  # (batch, N, K) logits over the tokens
    votes: Tensor  # (batch, N, K, 2) where each token places each keypoint
    points: Tensor  # (batch, K, 2)
    sharpness: Tensor  # (batch, K) the share of the heat that agrees with the point
    in_frame: Tensor  # (batch, K) logits
    depth: Tensor  # (batch, K) metres behind the hips
    axes: Tensor  # (batch, posed bones + 1, 3, 3) rough rotations in the camera's frame; the last is the world's
    build: Tensor  # (batch, 4)
    traits: Tensor  # (batch, traits, 2) means and standard deviations


class TraitHead(nn.Module):
    """A linear probe on the backbone's features, pooled round places on the body. Untrained, it knows nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Linear(len(_PLACES) * FEATURES, len(UNKNOWN_TRAITS))
        self.narrowing = nn.Parameter(torch.zeros(len(UNKNOWN_TRAITS)))  # the logarithm of the spread that is left
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.register_load_state_dict_pre_hook(_untrained_if_absent)  # type: ignore[no-untyped-call]

    def forward(self, features: Tensor, points: Tensor) -> Tensor:
        shift = self.head(pooled_features(features, points)).float()
        mean, spread = shift.new_tensor(UNKNOWN_TRAITS.T)
        return torch.stack([mean + spread * shift, (spread * self.narrowing.exp()).expand_as(shift)], dim=-1)


def pooled_features(features: Tensor, points: Tensor) -> Tensor:
    """(batch, places * FEATURES), for keypoints (batch, K, 2) in tokens."""
    centres, pools = cell_centres(features.shape[1:3], points).flatten(0, 1), []
    for lines, reach in _PLACES:
        first, second = points[:, torch.tensor(lines)].unbind(2)
        along = torch.cat([first.lerp(second, share) for share in (0.2, 0.5, 0.8)], dim=1)
        pools.append((-torch.cdist(along, centres[None]).amin(dim=1).square() / (2 * reach**2)).softmax(dim=1))
    tokens = features.flatten(1, 2).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
    return _PROBE_SCALE * (torch.stack(pools, dim=1).to(tokens.dtype) @ tokens).flatten(1)


def _untrained_if_absent(head: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Weights from release 0.3.1 and earlier have no such head."""
    if not any(name.startswith(prefix) for name in state):
        state.update(head.state_dict(prefix=prefix))


class KeypointNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(_WIDTH, 4)
        self.vote_head = nn.Linear(_WIDTH, 3 * len(KEYPOINTS))
        self.place = nn.Linear(2 * 4 * 2 + 3, _WIDTH)
        self.bone_from_ends = nn.Linear(2 * _WIDTH, _WIDTH)
        self.identities = nn.Parameter(0.5 * torch.randn(len(KEYPOINTS) + len(BONE_KEYPOINTS), _WIDTH))
        self.lift = nn.Sequential(*(Block(_WIDTH, 6, 2 * _WIDTH) for _ in range(3)), nn.LayerNorm(_WIDTH))
        self.keypoint_head = nn.Linear(_WIDTH, 2)
        self.axes_head = nn.Parameter(torch.zeros(len(BONE_KEYPOINTS), _WIDTH, 9))
        self.build_head = nn.Linear(_WIDTH, len(BUILD))
        self.traits = TraitHead()

    def forward(self, features: Tensor, box: Tensor) -> KeypointOutput:
        centres = cell_centres(features.shape[1:3], features).flatten(0, 1)
        tokens = self.encoder(features, box).flatten(1, 2)
        raw = self.vote_head(tokens).float().unflatten(2, (-1, 3))
        heat, votes = 2 * raw[..., 0], centres[:, None] + raw[..., 1:]
        with torch.no_grad():
            shares = heat.softmax(dim=1)
            peak = votes.take_along_dim(heat.argmax(dim=1, keepdim=True)[..., None], dim=1)
            agreeing = shares * ((centres[:, None] - peak).square().sum(dim=-1) < 1.8**2)
            sharpness = agreeing.sum(dim=1)
            points = (agreeing[..., None] * votes).sum(dim=1) / sharpness[..., None].clamp(min=1e-6)
            offset = (points - box[:, None, :2] - box[:, None, 2:] / 2) / 28
        place = torch.cat([sinusoids(offset, 4), 6 * offset, sharpness[..., None]], dim=-1)
        joints = shares.mT @ tokens + 3 * self.place(place)
        bones = self.bone_from_ends(joints[:, BONE_KEYPOINTS].flatten(2))
        lifted = self.lift(torch.cat([joints, bones], dim=1) + self.identities)
        joints, bones = lifted[:, : len(KEYPOINTS)], lifted[:, len(KEYPOINTS) :]
        in_frame, depth = self.keypoint_head(joints).float().unbind(-1)
        axes = torch.einsum("bjw,jwa->bja", bones, self.axes_head).float().unflatten(2, (3, 3)) / 3
        build = self.build_head(bones[:, [0, 3, 5]].mean(dim=1)).float().sigmoid()
        traits = self.traits(features, points)
        return KeypointOutput(heat, votes, points, sharpness, 2 * in_frame, depth / 5, axes, build, traits)
