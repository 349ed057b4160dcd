"""What Texformer learns from: a generated person's true texture, or the paper's losses (section 3.2)."""

from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..body import anatomy
from ..networks.reid import ReidEmbedder
from ..networks.texformer import TextureOutput
from ..networks.texformer_inputs import SEGMENTS, TEXTURE_SIZE
from ..outfit.texels import mean_maps, texels
from ..synth.assets import Assets
from ..synth.people import draw_person
from ..synth.rng import Rng
from .views import Views

_REID, _STYLE, _FACE = 5000, 0.4, 0.01  # equation 8
_LEAST_PART = 0.004  # of the picture
_FACES = 16
_STEADY = 0.03**2 / 2  # equation 7's constant


def supervised_losses(
    output: TextureOutput, truth: Tensor, material: Tensor, weights: Tensor, matches: Tensor
) -> dict[str, Tensor]:
    """`matches` is (batch, N, 5): a visible pixel's texel u, v, its x, y in the picture, and 1 if it is real."""
    weights = weights / weights.sum()
    flow = functional.grid_sample(output.flow, matches[:, None, :, :2], align_corners=False)[:, :, 0].mT
    missed = (flow - matches[..., 2:4]).abs().sum(dim=-1) * matches[..., 4]
    return {
        "texture": 6 * ((output.texture - truth).abs().mean(dim=1) * weights).sum(),
        "rgb": 3 * ((output.rgb - truth).abs().mean(dim=1) * weights).sum(),
        "flow": missed.sum() / matches[..., 4].sum().clamp(min=1),
        "material": 0.4 * (functional.cross_entropy(output.material, material, reduction="none") * weights).sum(),
    }


def paper_losses(output: TextureOutput, views: Views, embedder: ReidEmbedder, part_style: bool) -> dict[str, Tensor]:
    """`views` holds each person's own view, and then another of each."""
    rendered, real = embedder(views.over_picture(output.texture.repeat(2, 1, 1, 1))), embedder(views.picture)
    losses = {"reid": _REID * reid_loss(rendered, real), "face": _FACE * face_loss(output.texture)}
    if part_style:
        losses["style"] = _STYLE * part_style_loss(rendered[0], real[0], views.drawn, views.seen)
    # Not the paper's: the pipeline needs each texel's material, and TransUltra's are there to learn from.
    known = views.material.long() * (views.drawn > 0)
    missed = functional.cross_entropy(views.render(output.material.repeat(2, 1, 1, 1)), known, reduction="none")
    return losses | {"material": 0.02 * (missed * (known > 0)).sum() / (known > 0).sum().clamp(min=1)}


def reid_loss(rendered: list[Tensor], real: list[Tensor]) -> Tensor:
    """Equation 5, with a mean over each stage's values."""
    stages = (
        [functional.normalize(maps.float().flatten(1)) for maps in pair] for pair in zip(rendered, real, strict=True)
    )
    return torch.stack([functional.mse_loss(first, second) for first, second in stages]).sum()


def part_style_loss(rendered: Tensor, real: Tensor, drawn: Tensor, seen: Tensor) -> Tensor:
    """The Gram matrices of each part, which need not have the same outline in the two pictures."""

    def grams(features: Tensor, segments: Tensor) -> tuple[Tensor, Tensor]:
        one_hot = functional.one_hot(segments.long(), SEGMENTS)[..., 1:].permute(0, 3, 1, 2).float()
        masks = functional.adaptive_avg_pool2d(one_hot, (features.shape[2], features.shape[3])).flatten(2)[:, :, None]
        flat = features.flatten(2)[:, None]
        return ((flat * masks) @ flat.mT).float() / masks.sum(dim=3, keepdim=True).clamp(min=1), masks.mean(dim=(2, 3))

    size = real.float().square().mean().sqrt().item()  # the paper's weight is for PCB, whose features are near 1
    (first, first_share), (second, second_share) = grams(rendered / size, drawn), grams(real / size, seen)
    present = torch.minimum(first_share, second_share) > _LEAST_PART
    return ((first - second).square().mean(dim=(2, 3)) * present).sum(dim=1).mean()


def face_loss(texture: Tensor) -> Tensor:
    """Equations 6 and 7, over the face and hands, against generated people's."""
    faces, region = (values.to(texture.device) for values in _generated_faces())

    def local(values: Tensor) -> Tensor:
        return functional.avg_pool2d(values, 5, 1, 2, count_include_pad=False)

    def spread(values: Tensor) -> Tensor:
        return (local(values.square()) - local(values).square()).clamp(min=1e-6).sqrt()

    ours = texture.float().mean(dim=1, keepdim=True) / 2
    shared = local(ours * faces) - local(ours) * local(faces)
    return -((shared + _STEADY) / (spread(ours) * spread(faces) + _STEADY))[..., region].mean()


@cache
def _generated_faces() -> tuple[Tensor, Tensor]:
    """Grey textures (1, faces, size, size), and where the face and hands are."""
    size = (TEXTURE_SIZE, TEXTURE_SIZE)
    textures = (draw_person(Rng(number), Assets()).texture[..., :3] for number in range(_FACES))
    grey = np.stack([cv2.resize(t, size, interpolation=cv2.INTER_AREA).mean(axis=2) / 255 - 0.5 for t in textures])
    (_, y, z), part = np.moveaxis(mean_maps(TEXTURE_SIZE)[0], -1, 0), texels(TEXTURE_SIZE).part
    region = np.isin(part, anatomy.HANDS) | (np.isin(part, anatomy.HEAD) & (z > 0.1) & (y > 1.48) & (y < 1.63))
    return torch.from_numpy(grey).float()[None], torch.from_numpy(region)
