"""Training the skin conversion, on photos or on a generated set."""

import hashlib
import logging
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..base.arrays import Bytes, to_bytes
from ..base.errors import NobodyFoundError, UnreadableFileError
from ..base.progress import Progress
from ..body.anatomy import Material
from ..detection.subject import find_subject
from ..formats.photo import read_photo
from ..formats.versions import SKIN_CACHE
from ..networks.loaded import Networks
from ..networks.skin import LEAST_SKIN, SkinNetwork, SkinPicture
from ..render.crop import GARMENT_CELLS
from ..synth.record import Record, is_current, load_arrays, save_arrays
from ..synth.rng import Rng
from ..synth.skin_conversion import skin_of
from .datasets import Entry
from .previews import Preview
from .task import Arrays, Batch, Task, stacked

_L1_WEIGHT = 100  # pix2pix's lambda


class SkinTask(Task):
    """Each picture's skin is cut out once, and kept in the run's folder."""

    def network(self) -> nn.Module:
        return SkinNetwork(self.architecture)

    def usable(self, found: list[Entry]) -> list[Entry]:
        kept = []
        for done, entry in enumerate(super().usable(found)):
            try:
                if not is_current(self._path(entry), SKIN_CACHE):
                    self.report(Progress("Finding the skin", done / len(found)))
                    self._cut(entry)
                kept += [entry] * bool(
                    load_arrays(self._path(entry), "skin", kind=SKIN_CACHE)["skin"].sum() > LEAST_SKIN
                )
            except (NobodyFoundError, UnreadableFileError) as error:
                logging.getLogger(__name__).warning("Skipped %s: %s", entry.path.name, error)
        return kept

    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        return stacked(self._patch(entry, rng) for entry in picked)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """Equation 4 of pix2pix. Each of the two learns only from its own terms, so one optimiser serves both."""
        inputs, real, judge = batch["inputs"], batch["real"], network.get_submodule("discriminator")
        made = network(inputs)
        on_real, on_made = judge(torch.cat([inputs.repeat(2, 1, 1, 1), torch.cat([real, made.detach()])], 1)).chunk(2)
        held = {name: tensor.detach().clone() for name, tensor in judge.state_dict().items()}
        pair = torch.cat([inputs.repeat(2, 1, 1, 1), torch.cat([real, made])], 1)  # the same batch statistics
        fooled = torch.func.functional_call(judge, held, pair).chunk(2)[1]
        return {
            "l1": _L1_WEIGHT * _difference(made, batch),
            "adversarial": functional.softplus(-fooled.float()).mean(),
            "discriminator": (functional.softplus(-on_real.float()) + functional.softplus(on_made.float())).mean() / 2,
        }

    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview:
        plain, made = batch["inputs"][:, :3], network(batch["inputs"])
        columns = {"Plain skin": plain, "Converted": made, "The picture's": batch["real"]}
        return Preview(
            {heading: _pictures(maps, batch["inputs"][:, -1:]) for heading, maps in columns.items()},
            {"error over the plain skin's": float(_difference(made, batch) / _difference(plain, batch))},
        )

    def _patch(self, entry: Entry, rng: Rng) -> Arrays:
        """A square round a pixel of skin."""
        whole, side = (
            SkinPicture(**load_arrays(self._path(entry), kind=SKIN_CACHE)),
            SkinNetwork.patch(self.architecture),
        )
        real = (whole.picture / np.float32(127.5) - 1) * whole.skin[..., None]
        layers = np.pad(np.dstack([whole.inputs(), real]), ((side // 2,) * 2, (side // 2,) * 2, (0, 0)))
        y, x = np.divmod(rng.choice(np.flatnonzero(whole.skin)), whole.skin.shape[1])
        patch = layers[y : y + side, x : x + side].transpose(2, 0, 1).astype(np.float32)
        return {"inputs": patch[:-3], "real": patch[-3:]}

    def _cut(self, entry: Entry) -> None:
        whole = skin_of(Record.load(entry.path)) if entry.generated else self._skin_in_photo(entry.path)
        left, top, width, height = cv2.boundingRect(whole.skin.view(np.uint8))
        arrays = {
            each.name: getattr(whole, each.name)[top : top + height, left : left + width] for each in fields(whole)
        }
        arrays["picture"] = arrays["picture"] * arrays["skin"][..., None]
        self._path(entry).parent.mkdir(exist_ok=True)
        save_arrays(self._path(entry), arrays, SKIN_CACHE)

    @torch.inference_mode()
    def _skin_in_photo(self, path: Path) -> SkinPicture:
        """Of its most prominent person, at about the size of a generated one."""
        photo, estimator = read_photo(path), self._networks.pose
        person = find_subject(estimator, photo, estimator.find_people(photo), 0).person
        dense = person.dense_pose
        picture = dense.crop.cut(person.photo, GARMENT_CELLS)
        sure = cv2.erode(((dense.material == Material.SKIN) & (dense.visibility > 0.9)).view(np.uint8), np.ones((2, 2)))
        bare, part, uv = (
            cv2.resize(each, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            for each in (sure, dense.part, dense.uv)
        )
        return SkinPicture.of(picture, bare > 0, part, uv)

    def _path(self, entry: Entry) -> Path:
        stamp = f"{entry.path}{entry.path.stat().st_mtime_ns}".encode(errors="replace")
        return self.run / "skin" / f"{hashlib.sha256(stamp).hexdigest()[:24]}.npz"

    @cached_property
    def _networks(self) -> Networks:
        return Networks(self.config.device, self.config.backbone, None, self.report)


def _difference(made: Tensor, batch: Batch) -> Tensor:
    """The mean absolute one, on the skin."""
    return (made - batch["real"]).abs().mean(dim=1).sum() / batch["inputs"][:, -1].sum()


def _pictures(maps: Tensor, mask: Tensor) -> list[Bytes]:
    pictures = to_bytes(((maps.float() / 2 + 0.5) * mask).permute(0, 2, 3, 1).cpu().numpy())
    return [cv2.resize(each, (128, 128)) for each in pictures]
