"""The command that says what works on this machine, and what to fix."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec

from manikin.core.base.errors import ManikinError, explain

from .options import Commands, add_command, add_network_options

# In a process of its own, because Qt ends one that lacks a library.
_ASK_QT = """
from PySide6.QtGui import QGuiApplication
from manikin.viewer.canvases import opengl_renderer, wants_opengl
application = QGuiApplication([])
drawer = "the graphics card" if wants_opengl() else "Manikin's own rasteriser"
print(f"{opengl_renderer() or 'none'}; the 3D view uses {drawer}")
"""


class _OptionalError(ManikinError):
    """Something that not every user needs."""


def add_commands(commands: Commands) -> None:
    add_network_options(add_command(commands, "doctor", "check the device, OpenGL and the weights", _run))


def _run(options: argparse.Namespace) -> int:
    print(f"Manikin {version('manikin')}, Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    checks: dict[str, Callable[[argparse.Namespace], str]] = {
        "Device": _device,
        "Backbone": _backbone,
        "Weights": _weights,
        "OpenGL": _opengl,
        "FBX": _blender,
        "USDZ": lambda _: _extra("pxr", "usd"),
        "SMPL": lambda _: _extra("smplx", "smpl"),
    }
    faults = 0
    for name, check in checks.items():
        try:
            verdict, text = "ok", check(options)
        except (ManikinError, OSError, ImportError, subprocess.TimeoutExpired) as error:
            verdict, text = "note" if isinstance(error, _OptionalError) else "FIX", explain(error)
        faults += verdict == "FIX"
        print(f"{verdict:5}{name:10}{text}", flush=True)
    return 1 if faults else 0


def _device(options: argparse.Namespace) -> str:
    import torch

    from manikin.core.networks.devices import choose_device, fast_precision

    device = choose_device(options.device)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"
    return f"{name}; torch {torch.__version__}; trains in {str(fast_precision(device)).removeprefix('torch.')}"


def _backbone(options: argparse.Namespace) -> str:
    from manikin.core.networks.backbone import read_backbone
    from manikin.core.networks.download import local_backbone_file

    if not (path := local_backbone_file(options.backbone)):
        raise _OptionalError("Not downloaded yet. The first photo needs the internet once (88 MB), or --backbone DIR.")
    read_backbone(path)
    return str(path)


def _weights(options: argparse.Namespace) -> str:
    import torch

    from manikin.core.networks.garment_estimator import GarmentEstimator
    from manikin.core.networks.pose_estimator import load_heads
    from manikin.core.networks.texture_estimator import TextureEstimator

    load_heads(options.weights, torch.device("cpu"))
    GarmentEstimator(options.weights, torch.device("cpu"))
    TextureEstimator(options.weights, torch.device("cpu"))
    return f"all five load, from {options.weights or 'the package'}"


def _opengl(options: argparse.Namespace) -> str:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise _OptionalError("There is no display, so no window can open. The commands work without one.")
    answer = subprocess.run([sys.executable, "-c", _ASK_QT], capture_output=True, text=True, timeout=60)
    if answer.returncode:
        cause = next((line for line in answer.stderr.splitlines() if "rror" in line or "qt." in line), "it crashed")
        raise ManikinError(f"Qt cannot open a window ({cause}). packaging/setup.sh lists the libraries that it needs.")
    return answer.stdout.strip()


def _blender(options: argparse.Namespace) -> str:
    from manikin.core.formats.fbx import BLENDER_VARIABLE, find_blender

    if not (path := find_blender()):
        raise _OptionalError(f"It needs Blender, on the PATH or named in {BLENDER_VARIABLE}.")
    return f"through {path}"


def _extra(module: str, extra: str) -> str:
    if not find_spec(module):
        raise _OptionalError(f'It needs an extra. In Manikin\'s folder: pip install ".[{extra}]"')
    return f"the `{extra}` extra is installed"
