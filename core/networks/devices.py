"""Where the networks run, and in what precision they train."""

import os

import torch

from ..base.errors import ManikinError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA when it is there, else the CPU."""
    if name == "cuda" and not torch.cuda.is_available():
        raise ManikinError("No CUDA device is available. Leave out --device to use the CPU.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))  # torchrun gives each process its own
    torch.cuda.set_device(device)
    return device


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it; emulated, it would be slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_precision(device) == torch.bfloat16)
