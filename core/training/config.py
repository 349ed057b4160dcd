"""The settings of `manikin train`."""

from dataclasses import MISSING, dataclass
from typing import Any, ClassVar, Self

from ..base.errors import ManikinError
from ..formats.job_config import SHIPPED, JobConfig, setting_field
from ..networks.names import DEVICES, NETWORKS, VARIANTS

# An optimiser and its learning rate. UltraPose's paper and Texformer's code both have the second.
_COMPACT_RECIPE, _PAPER_RECIPE = ("muon", 2e-3), ("adam", 1e-4)
_PIX2PIX_RATE = 2e-4


@dataclass(frozen=True)
class TrainingConfig(JobConfig):
    job: ClassVar[str] = "train"
    network: str = setting_field(MISSING, "the network to train", "choice", NETWORKS, positional=True)
    data: str = setting_field(MISSING, "a generated set; for texture, reid and skin, also a folder of photos", "folder")
    steps: int = setting_field(5000, "steps of the optimiser", "int", least=1, resumable=True)
    batch: int = setting_field(16, "pictures a step", "int", least=2, most=4096)
    learning_rate: float = setting_field(0.0, "the highest learning rate; 0 is the preset's", "float", resumable=True)
    seed: int = setting_field(0, "decides the first weights and the batches", "int")
    checkpoint_every: int = setting_field(200, "steps between checkpoints", "int", least=1, resumable=True)
    start_from: str | None = setting_field(None, f"weights to fine-tune: a file, or the word {SHIPPED}", "file")
    backbone: str | None = setting_field(
        None, "a folder with DINOv2-small's model.safetensors", "folder", resumable=True
    )
    device: str = setting_field("auto", "auto is CUDA if it is there", "choice", DEVICES, resumable=True)
    preset: str = setting_field("compact", "the network's size", "choice", ("compact", "paper"))
    variant: str = setting_field("full", "a baseline or an ablation", "choice", ("full", *sum(VARIANTS.values(), ())))
    losses: str = setting_field(
        "auto", "for texture: auto takes labels if there are any", "choice", ("auto", "paper"), only_for=("texture",)
    )
    reid: str | None = setting_field(
        None, "PCB's weights for the paper's losses, in place of ImageNet's", "file", only_for=("texture", "reid")
    )
    pictures: int = setting_field(0, "use only the first so many; 0 is all", "int")
    minutes: float = setting_field(
        0.0, "stop after so long, not after the steps; on the CPU, in processor time", "float", resumable=True
    )
    shares: int = setting_field(0, "pieces that a batch is computed in; 0 is one for each process", "int")
    optimiser: str = setting_field("auto", "auto is the preset's", "choice", ("auto", "muon", "adam"))
    workers: int = setting_field(
        -1, "processes that load batches; -1 suits the machine", "int", least=-1, most=256, resumable=True
    )
    augment: str = setting_field(
        "auto", "move, mirror and recolour the pictures; auto does on CUDA", "choice", ("auto", "yes", "no"),
        only_for=("people", "keypoints", "dense-pose", "garments", "landmarks"),
    )  # fmt: skip
    echoes: int = setting_field(
        1, "steps that use each loaded batch, so that a fast card need not wait", "int", least=1, most=16
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variant not in ("full", *VARIANTS.get(self.network, ())):
            raise ManikinError(f"The {self.network} network has no variant {self.variant}.")
        if self.preset == "paper" and self.network in ("people", "keypoints", "garments", "landmarks"):
            raise ManikinError(f"The {self.network} network is in neither paper, so it has only the compact preset.")
        if self.shares and (self.batch % self.shares or self.batch < 2 * self.shares):
            raise ManikinError(f"A batch of {self.batch} does not divide into {self.shares} shares of two or more.")

    @property
    def recipe(self) -> tuple[str, float]:
        """The optimiser and the highest learning rate, with the preset's for those that are not given."""
        from_paper = self.preset == "paper" and self.network != "reid"  # neither paper trains PCB
        optimiser, rate = _PAPER_RECIPE if from_paper else _COMPACT_RECIPE
        if from_paper and self.network == "skin":
            rate = _PIX2PIX_RATE
        return optimiser if self.optimiser == "auto" else self.optimiser, self.learning_rate or rate

    def resumed_with(self, changes: dict[str, Any]) -> Self:
        """New steps take the place of a limit in minutes."""
        return super().resumed_with(({"minutes": 0.0} if "steps" in changes else {}) | changes)

    @classmethod
    def migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        return settings | {"optimiser": "muon"} if version == 1 and settings.get("preset") == "paper" else settings
