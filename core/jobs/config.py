"""The typed settings of each kind of job. The command line's options and the window's forms are made from them."""

import json
import math
import os
import shlex
from dataclasses import MISSING, Field, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from ..errors import ManikinError, UnreadableFileError
from ..formats.files import write_bytes

AVATAR_NETWORKS = ("people", "keypoints", "dense-pose", "texture")
NETWORKS = (*AVATAR_NETWORKS, "reid")
VARIANTS = {
    "dense-pose": ("no-keypoint-image", "densepose", "deeplab", "confidence"),
    "texture": ("no-transformer", "single-scale", "only-rgb", "only-flow", "no-part-style", "detr", "detr-star"),
}
DEVICES = ("auto", "cpu", "cuda")
SHIPPED = "shipped"  # stands for the weights file that comes with Manikin


@dataclass(frozen=True)
class Setting:
    help: str
    kind: str  # choice, int, float, flag, folder or file
    choices: tuple[str, ...] = ()
    least: float = 0
    most: float = 10**9
    positional: bool = False


def _setting(default: Any, *arguments: Any, **options: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(*arguments, **options)})


def setting_of(each: Field[Any]) -> Setting:
    return each.metadata["setting"]


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class JobConfig:
    job: ClassVar[str]

    def __post_init__(self) -> None:
        for each in fields(self):
            value, setting = getattr(self, each.name), setting_of(each)
            if setting.kind == "choice" and value not in setting.choices:
                raise ManikinError(f"{flag_of(each.name)} must be one of {', '.join(setting.choices)}, not {value}.")
            if setting.kind in ("int", "float") and not (
                math.isfinite(value) and setting.least <= value <= setting.most
            ):
                raise ManikinError(f"{flag_of(each.name)} must be from {setting.least} to {setting.most}, not {value}.")
            if setting.kind in ("folder", "file"):
                if not value and each.default is MISSING:
                    raise ManikinError(f"{flag_of(each.name)} needs {setting.help}.")
                object.__setattr__(self, each.name, os.fspath(value) if value else None)

    def command(self, output: Path) -> str:
        """The command line that does the same."""
        words = ["manikin", self.job]
        for each in fields(self):
            value, setting = getattr(self, each.name), setting_of(each)
            if setting.positional:
                words.append(value)
            elif value != each.default:
                words += [flag_of(each.name)] + [str(value)] * (setting.kind != "flag")
        return shlex.join([*words, "-o", str(output)])

    def shareable_command(self, output: Path) -> str:
        """The command with each path cut to its last name."""
        return replace(self, **{name: Path(p).name for name, p in self._paths().items()}).command(Path(output.name))

    def absolute(self) -> Self:
        """So that the job can be resumed from any working folder."""
        return replace(self, **{name: Path(p).expanduser().absolute() for name, p in self._paths().items()})

    def save(self, run: Path) -> None:
        write_bytes(run / "config.json", json.dumps({"job": self.job, **asdict(self)}, indent=2).encode())

    @classmethod
    def load(cls, run: Path) -> Self:
        try:
            settings = json.loads((run / "config.json").read_bytes())
            config = JOBS[settings.pop("job", "train")](**settings)
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError, ManikinError) as error:
            raise UnreadableFileError(f"{run}: not a run folder (it has no readable config.json).") from error
        if not isinstance(config, cls):
            raise UnreadableFileError(f"{run}: this is a run of `manikin {config.job}`.")
        return config

    def _paths(self) -> dict[str, str]:
        paths = {f.name: getattr(self, f.name) for f in fields(self) if setting_of(f).kind in ("folder", "file")}
        return {name: path for name, path in paths.items() if path and path != SHIPPED}


@dataclass(frozen=True)
class GenerationConfig(JobConfig):
    job: ClassVar[str] = "generate"
    count: int = _setting(MISSING, "pictures to draw", "int", least=1)
    seed: int = _setting(0, "one seed gives one set", "int")
    assets: str | None = _setting(None, "clothes, hair, skins, poses, lights and backgrounds", "folder")
    crowds: bool = _setting(False, "draw group photos", "flag")
    sports: bool = _setting(False, "draw helmets, hoods and numbered shirts, half from behind", "flag")
    views: int = _setting(1, "show each person from this many sides, in one light", "int", least=1, most=16)
    processes: int = _setting(0, "processes that draw; 0 is one for each core", "int", most=256)


@dataclass(frozen=True)
class TrainingConfig(JobConfig):
    job: ClassVar[str] = "train"
    network: str = _setting(MISSING, "the network to train", "choice", NETWORKS, positional=True)
    data: str = _setting(MISSING, "a generated set; for texture and reid, also a folder of photos", "folder")
    steps: int = _setting(5000, "steps of the optimiser", "int", least=1)
    batch: int = _setting(16, "pictures a step", "int", least=2, most=4096)
    learning_rate: float = _setting(2e-3, "the highest learning rate", "float")
    seed: int = _setting(0, "decides the first weights and the batches", "int")
    checkpoint_every: int = _setting(200, "steps between checkpoints", "int", least=1)
    start_from: str | None = _setting(None, f"weights to fine-tune: a file, or the word {SHIPPED}", "file")
    backbone: str | None = _setting(None, "a folder with DINOv2-small's model.safetensors", "folder")
    device: str = _setting("auto", "auto is CUDA if it is there", "choice", DEVICES)
    preset: str = _setting("compact", "the network's size", "choice", ("compact", "paper"))
    variant: str = _setting("full", "a baseline or an ablation", "choice", ("full", *sum(VARIANTS.values(), ())))
    losses: str = _setting("auto", "for texture: auto takes labels if there are any", "choice", ("auto", "paper"))
    reid: str | None = _setting(None, "PCB's weights for the paper's losses, in place of ImageNet's", "file")
    pictures: int = _setting(0, "use only the first so many; 0 is all", "int")
    minutes: float = _setting(0.0, "stop after so much processor time, not after the steps", "float")
    shares: int = _setting(0, "pieces that a batch is computed in; 0 is one for each process", "int")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variant not in ("full", *VARIANTS.get(self.network, ())):
            raise ManikinError(f"The {self.network} network has no variant {self.variant}.")
        if self.preset == "paper" and self.network in ("people", "keypoints"):
            raise ManikinError(f"The {self.network} network is in neither paper, so it has only the compact preset.")
        if self.shares and (self.batch % self.shares or self.batch < 2 * self.shares):
            raise ManikinError(f"A batch of {self.batch} does not divide into {self.shares} shares of two or more.")


@dataclass(frozen=True)
class EvaluationConfig(JobConfig):
    job: ClassVar[str] = "evaluate"
    subject: str = _setting(MISSING, "what to measure", "choice", ("dense-pose", "texture", "avatar"), positional=True)
    data: str = _setting(MISSING, "a generated set; for texture, also a folder of photos", "folder")
    weights: str | None = _setting(None, "a run or a folder of weights, in place of those shipped", "folder")
    split: str = _setting("test", "which part of the set", "choice", ("test", "val", "train"))
    pictures: int = _setting(0, "use only so many; 0 is all", "int")
    identities: str | None = _setting(None, "for photos: a JSON or pickled list of the people to test", "file")
    pcb: str | None = _setting(None, "PCB's weights, for CosSim", "file")
    reid_resnet: str | None = _setting(None, "another ReID ResNet's weights, for CosSim-R", "file")
    lpips: str | None = _setting(None, "a folder with AlexNet's and LPIPS's weights", "folder")
    backbone: str | None = _setting(None, "a folder with DINOv2-small's model.safetensors", "folder")
    device: str = _setting("auto", "auto is CUDA if it is there", "choice", DEVICES)


JOBS: dict[str, type[JobConfig]] = {kind.job: kind for kind in (GenerationConfig, TrainingConfig, EvaluationConfig)}
