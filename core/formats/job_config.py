"""A job's typed settings, and its config.json. Command-line options and the window's forms are made from them."""

import json
import math
import os
import shlex
from dataclasses import MISSING, Field, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes
from .versions import RUN, VERSION_KEY

SHIPPED = "shipped"  # stands for the weights file that comes with Manikin
_NOT_A_RUN = "not a run folder (it has no readable config.json)."


@dataclass(frozen=True)
class Setting:
    help: str
    kind: str  # choice, int, float, flag, folder or file
    choices: tuple[str, ...] = ()
    least: float = 0
    most: float = 10**9
    positional: bool = False
    resumable: bool = False  # it may be changed when a run is resumed
    only_for: tuple[str, ...] = ()  # the values of the positional setting with which it has an effect; all if empty


def setting_field(default: Any, *arguments: Any, **options: Any) -> Any:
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

    def check_all_used(self) -> None:
        """Refuse a setting that would have no effect."""
        subject = next((getattr(self, each.name) for each in fields(self) if setting_of(each).positional), None)
        for each in fields(self):
            subjects = setting_of(each).only_for
            if subjects and subject not in subjects and getattr(self, each.name) != each.default:
                raise ManikinError(f"{flag_of(each.name)} is for {' and '.join(subjects)}, not {subject}.")

    def differences(self, other: Self) -> list[Field[Any]]:
        return [each for each in fields(self) if getattr(self, each.name) != getattr(other, each.name)]

    def resumed_with(self, changes: dict[str, Any]) -> Self:
        """A setting that would make it another run is refused, unless it is given as it was."""
        if unknown := changes.keys() - {each.name for each in fields(self)}:
            raise ManikinError(f"`manikin {self.job}` has no {flag_of(min(unknown))}.")
        changed = replace(self, **changes).absolute()
        if fixed := [each for each in self.absolute().differences(changed) if not setting_of(each).resumable]:
            raise ManikinError(f"This run has {self.described(fixed)}, which --resume cannot change. Start a new run.")
        return changed

    def described(self, settings: list[Field[Any]]) -> str:
        """These settings in words."""

        def words(each: Field[Any]) -> str:
            name = f"the {each.name}" if setting_of(each).positional else flag_of(each.name)
            value = getattr(self, each.name)
            return f"no {name}" if value is None or value is False else name if value is True else f"{name} {value}"

        return " and ".join(map(words, settings))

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
        stored = {VERSION_KEY: RUN.version, "job": self.job, **asdict(self)}
        write_bytes(run / "config.json", json.dumps(stored, indent=2).encode())

    @classmethod
    def load(cls, run: Path) -> Self:
        job, settings = read_config(run)
        version = RUN.check(settings.pop(VERSION_KEY, None), run)
        if job != cls.job:
            raise UnreadableFileError(f"{run}: this is a run of `manikin {job}`.")
        try:
            return cls(**cls.migrated(settings, version))
        except (TypeError, ValueError, ManikinError) as error:
            raise UnreadableFileError(f"{run}: {_NOT_A_RUN}") from error

    @classmethod
    def migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        """The settings under which a run of that format version goes on as it began."""
        return settings

    def _paths(self) -> dict[str, str]:
        paths = {f.name: getattr(self, f.name) for f in fields(self) if setting_of(f).kind in ("folder", "file")}
        return {name: path for name, path in paths.items() if path and path != SHIPPED}


def read_config(run: Path) -> tuple[str, dict[str, Any]]:
    """The job's name and its settings."""
    try:
        settings = json.loads((run / "config.json").read_bytes())
        return str(settings.pop("job", "train")), settings
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableFileError(f"{run}: {_NOT_A_RUN}") from error
