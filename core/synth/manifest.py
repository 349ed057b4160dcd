"""A set's set.json: its format version, and the assets that each series of its pictures was drawn with."""

import hashlib
import json
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes
from ..base.processes import ProcessGroup
from ..formats.versions import SET, VERSION_KEY
from .config import GenerationConfig
from .record import load_arrays
from .skin_conversion import weights_of

_MANIFEST = "set.json"
_SAMPLED_PICTURES = 64


def read_manifest(folder: Path) -> dict[str, str | None]:
    """Each series' fingerprint of its assets, or None if it had none. A set of a newer format is refused."""
    try:
        stored = json.loads((folder / _MANIFEST).read_bytes())
        SET.check(stored.get(VERSION_KEY), folder)
        return dict(stored["assets"])
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
        raise UnreadableFileError(f"{folder / _MANIFEST}: the file is damaged. Delete it and try again.") from error


def claim_series(folder: Path, config: GenerationConfig) -> None:
    """Record the series' assets. Pictures that exist are never drawn again, so other assets than theirs are refused."""
    manifest, fingerprint = read_manifest(folder), _fingerprint(config.assets)
    if config.skin:
        fingerprint = f"{fingerprint} {hashlib.sha256(weights_of(config.skin).read_bytes()).hexdigest()}"
    if drawn := list(islice(folder.glob(f"labels/*/{config.series}-[0-9]*/[0-9]*.npz"), _SAMPLED_PICTURES)):
        same = manifest[config.series] == fingerprint if config.series in manifest else _agrees(folder, config, drawn)
        if not same:
            raise ManikinError(
                f"{folder}: its pictures of seed {config.seed} were not drawn with the same assets"
                f"{' and skin conversion' * bool(config.skin)}. "
                "Choose another folder, or another --seed to add pictures to this one."
            )
    ProcessGroup.current().barrier()
    if ProcessGroup.current().is_main:
        stored = {VERSION_KEY: SET.version, "assets": manifest | {config.series: fingerprint}}
        folder.mkdir(parents=True, exist_ok=True)
        write_bytes(folder / _MANIFEST, json.dumps(stored, indent=2).encode())
    ProcessGroup.current().barrier()


def _fingerprint(assets: str | None) -> str | None:
    """Of the files' names and sizes, so that a copy of the folder has the same."""
    if not assets:
        return None
    folder = Path(assets).expanduser()
    if not folder.is_dir():
        raise ManikinError(f"{assets}: there is no such folder of assets.")
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    listing = sorted((path.relative_to(folder).as_posix(), path.stat().st_size) for path in files)
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _agrees(folder: Path, config: GenerationConfig, drawn: list[Path]) -> bool:
    """For a series from before manifests: by the set's last command, or else by whether anyone wears an asset."""
    with suppress(UnreadableFileError):
        if (last := GenerationConfig.load(folder)).series == config.series:
            return last.assets == config.absolute().assets
    abouts = (json.loads(load_arrays(path, "about_json")["about_json"].tobytes()) for path in drawn)
    return any(about["groups"]["clothes"] == "meshes" for about in abouts) == bool(config.assets)
