"""The settings of `manikin evaluate`."""

from dataclasses import MISSING, dataclass
from typing import Any, ClassVar

from ..formats.job_config import JobConfig, setting_field
from ..networks.names import AVATAR_NETWORKS, DEVICES


@dataclass(frozen=True)
class EvaluationConfig(JobConfig):
    job: ClassVar[str] = "evaluate"
    subject: str = setting_field(
        MISSING,
        "what to measure",
        "choice",
        ("dense-pose", "garments", "landmarks", "texture", "avatar", "measures"),
        positional=True,
    )
    data: str = setting_field(MISSING, "a generated set; for texture, also a folder of photos", "folder")
    weights: str | None = setting_field(None, "a run or a folder of weights, in place of those shipped", "folder")
    split: str = setting_field("test", "which part of the set", "choice", ("test", "val", "train"))
    pictures: int = setting_field(0, "use only so many; 0 is all", "int", resumable=True)
    identities: str | None = setting_field(
        None, "for photos: a JSON or pickled list of the people to test", "file", only_for=("texture",)
    )
    pcb: str | None = setting_field(None, "PCB's weights, for CosSim", "file", only_for=("texture",))
    reid_resnet: str | None = setting_field(
        None, "another ReID ResNet's weights, for CosSim-R", "file", only_for=("texture",)
    )
    lpips: str | None = setting_field(
        None, "a folder with AlexNet's and LPIPS's weights", "folder", only_for=("texture",)
    )
    backbone: str | None = setting_field(
        None, "a folder with DINOv2-small's model.safetensors", "folder", resumable=True
    )
    device: str = setting_field("auto", "auto is CUDA if it is there", "choice", DEVICES, resumable=True)
    keypoints: str = setting_field(
        "predicted",
        "for dense-pose: the keypoints that it is given",
        "choice",
        ("predicted", "true"),
        only_for=("dense-pose",),
    )

    @property
    def networks(self) -> tuple[str, ...]:
        """Those whose weights are being scored."""
        if self.subject == "dense-pose" and self.keypoints == "predicted":
            return "dense-pose", "keypoints"
        if self.subject == "measures":
            return "keypoints", "dense-pose", "garments"
        return AVATAR_NETWORKS if self.subject == "avatar" else (self.subject,)

    @classmethod
    def migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        return (
            settings | {"keypoints": "true"} if version == 1 and settings.get("subject") == "dense-pose" else settings
        )
