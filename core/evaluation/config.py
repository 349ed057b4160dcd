"""The settings of `manikin evaluate`."""

from dataclasses import MISSING, dataclass
from typing import ClassVar

from ..formats.job_config import JobConfig, setting_field
from ..networks.names import DEVICES


@dataclass(frozen=True)
class EvaluationConfig(JobConfig):
    job: ClassVar[str] = "evaluate"
    subject: str = setting_field(
        MISSING, "what to measure", "choice", ("dense-pose", "texture", "avatar"), positional=True
    )
    data: str = setting_field(MISSING, "a generated set; for texture, also a folder of photos", "folder")
    weights: str | None = setting_field(None, "a run or a folder of weights, in place of those shipped", "folder")
    split: str = setting_field("test", "which part of the set", "choice", ("test", "val", "train"))
    pictures: int = setting_field(0, "use only so many; 0 is all", "int")
    identities: str | None = setting_field(None, "for photos: a JSON or pickled list of the people to test", "file")
    pcb: str | None = setting_field(None, "PCB's weights, for CosSim", "file")
    reid_resnet: str | None = setting_field(None, "another ReID ResNet's weights, for CosSim-R", "file")
    lpips: str | None = setting_field(None, "a folder with AlexNet's and LPIPS's weights", "folder")
    backbone: str | None = setting_field(None, "a folder with DINOv2-small's model.safetensors", "folder")
    device: str = setting_field("auto", "auto is CUDA if it is there", "choice", DEVICES)
