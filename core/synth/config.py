"""The settings of `manikin generate`."""

from dataclasses import MISSING, dataclass
from typing import ClassVar

from ..base.errors import ManikinError
from ..formats.job_config import JobConfig, setting_field


@dataclass(frozen=True)
class GenerationConfig(JobConfig):
    job: ClassVar[str] = "generate"
    count: int = setting_field(MISSING, "pictures to draw", "int", least=1, resumable=True)
    seed: int = setting_field(0, "one seed gives one set", "int")
    assets: str | None = setting_field(None, "clothes, hair, skins, faces, poses, lights and backgrounds", "folder")
    crowds: bool = setting_field(False, "draw group photos", "flag")
    sports: bool = setting_field(False, "draw helmets, hoods and numbered shirts, half from behind", "flag")
    views: int = setting_field(1, "show each person from this many sides, in one light", "int", least=1, most=16)
    processes: int = setting_field(0, "processes that draw; 0 is one for each core", "int", most=256, resumable=True)
    fashion: bool = setting_field(False, "draw people close, mostly whole and standing, to show their clothes", "flag")
    close_ups: str = setting_field("none", "draw only these, for the landmarks", "choice", ("none", "face", "hand"))
    home: bool = setting_field(False, "draw people who stand to be measured by a phone, from front and side", "flag")
    skin: str | None = setting_field(None, "weights of a skin conversion, or their run", "file")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.skin and self.close_ups != "none":
            raise ManikinError("--skin does not go with --close-ups.")
        if self.close_ups != "none" and (self.crowds or self.sports or self.fashion or self.views > 1):
            raise ManikinError("--close-ups does not go with --crowds, --sports, --fashion or --views.")
        if self.home and (self.crowds or self.sports or self.fashion or self.close_ups != "none"):
            raise ManikinError("--home does not go with --crowds, --sports, --fashion or --close-ups.")

    @property
    def series(self) -> str:
        """The name of these settings' pictures among the others in a folder."""
        kinds = "-crowd" * self.crowds + "-sports" * self.sports + "-fashion" * self.fashion + "-home" * self.home
        kinds += f"-{self.close_ups}" * (self.close_ups != "none") + "-skin" * bool(self.skin)
        return f"{self.seed}{kinds}{f'-views{self.views}' * (self.views > 1)}"
