"""Where the networks run, and in what precision they train."""

import torch

from .errors import ManikinError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA when it is there, else the CPU."""
    if name == "cuda" and not torch.cuda.is_available():
        raise ManikinError("No CUDA device is available. Leave out --device to use the CPU.")
    return torch.device(name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it; emulated, it would be slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
