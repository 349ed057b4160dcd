"""What an evaluation's scores depend on, so that none outlives the weights or pictures that it came from."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..formats.run_files import RESULTS, WORST, log
from ..networks.weights import weights_file
from ..training.datasets import Entry
from .config import EvaluationConfig

_INPUTS = "inputs.json"


def check_weights(config: EvaluationConfig) -> None:
    if config.weights and len(shipped_networks(config)) == len(config.networks):
        wanted = " or ".join(f"{network}.safetensors" for network in config.networks)
        raise ManikinError(f"{config.weights}: this folder has no {wanted}, so only shipped weights would be scored.")


def shipped_networks(config: EvaluationConfig) -> list[str]:
    return [network for network in config.networks if _weights(config, network) == weights_file(network)]


def digests(config: EvaluationConfig) -> dict[str, str]:
    """The SHA-256 of each file of weights that the evaluation reads."""
    files = {network: _weights(config, network) for network in config.networks}
    files |= {name: Path(file) for name in ("pcb", "reid_resnet") if (file := getattr(config, name))}
    if config.lpips:
        files |= {f"lpips/{path.name}": path for path in sorted(Path(config.lpips).iterdir()) if path.is_file()}
    return {name: _digest(path) for name, path in files.items()}


def drop_stale_scores(run: Path, weights: dict[str, str], entries: list[Entry]) -> None:
    pictures = [(str(entry.path), entry.path.stat().st_size, entry.path.stat().st_mtime_ns) for entry in entries]
    listing = hashlib.sha256(json.dumps(pictures).encode()).hexdigest()
    inputs = json.dumps({"manikin": version("manikin"), "weights": weights, "pictures": listing}, indent=2).encode()
    if (run / _INPUTS).exists() and (run / _INPUTS).read_bytes() == inputs:
        return
    if events := list(run.glob("events*.jsonl")):
        log(run, "The weights, the pictures or Manikin have changed, so every picture is scored again")
    for path in (run / RESULTS, run / WORST, *events):
        path.unlink(missing_ok=True)
    write_bytes(run / _INPUTS, inputs)


def _weights(config: EvaluationConfig, network: str) -> Path:
    return weights_file(network, Path(config.weights).expanduser() if config.weights else None)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
