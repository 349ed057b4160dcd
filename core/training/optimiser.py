"""torch's optimisers as one: Muon (Jordan et al., 2024) for hidden weights with Adam for the rest, or Adam alone."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..networks.devices import fast_precision

_MUON_MOMENTUM, _MUON_WEIGHT_DECAY = 0.93, 0.05
_ADAM_BETAS = {"muon": (0.9, 0.98), "adam": (0.9, 0.999)}
_LARGEST_GRADIENT_NORM = 2.0


class Optimiser:
    def __init__(self, network: nn.Module, kind: str) -> None:
        self._parameters = dict(network.named_parameters())
        self._has_bfloat16 = fast_precision(next(network.parameters()).device) == torch.bfloat16
        # Muon takes only matrices, so it is given each convolution's kernel as a view of two dimensions.
        self._matrices = {
            name: parameter.detach().view(len(parameter), -1)
            for name, parameter in self._parameters.items()
            if kind == "muon" and _is_hidden_weight(name, parameter)
        }
        others = {name: parameter for name, parameter in self._parameters.items() if name not in self._matrices}
        self._optimisers: list[tuple[torch.optim.Optimizer, dict[str, Any]]] = []
        if others:
            self._optimisers.append((torch.optim.Adam(others.values(), betas=_ADAM_BETAS[kind]), others))
        if self._matrices:
            options = {"weight_decay": _MUON_WEIGHT_DECAY, "momentum": _MUON_MOMENTUM}
            muon = torch.optim.Muon(self._matrices.values(), adjust_lr_fn="match_rms_adamw", **options)  # type: ignore[arg-type]
            self._optimisers.append((muon, self._matrices))

    def step(self, rate: float) -> None:
        """Apply and clear the gradients."""
        nn.utils.clip_grad_norm_(self._parameters.values(), _LARGEST_GRADIENT_NORM)
        for name, matrix in self._matrices.items():
            parameter = self._parameters[name]
            matrix.grad, parameter.grad = None if parameter.grad is None else parameter.grad.flatten(1), None
        for optimiser, _ in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            with nullcontext() if self._has_bfloat16 else _InFastPrecision():
                optimiser.step()
            optimiser.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """By `optimiser/PARAMETER/QUANTITY`. A parameter that has had no gradient has none."""
        return {
            f"optimiser/{name}/{quantity}": values
            for optimiser, tensors in self._optimisers
            for name, tensor in tensors.items()
            for quantity, values in optimiser.state.get(tensor, {}).items()
        }

    def load_state(self, stored: dict[str, Tensor]) -> None:
        by_parameter: dict[str, dict[str, Tensor]] = {name: {} for name in self._parameters}
        for key, values in stored.items():
            if key.startswith("optimiser/"):
                _, name, quantity = key.split("/")
                by_parameter[name][quantity] = values.clone()
        for optimiser, tensors in self._optimisers:
            state = {number: by_parameter[name] for number, name in enumerate(tensors) if by_parameter[name]}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})

    def state_from_version_1(self, stored: dict[str, Tensor]) -> dict[str, Tensor]:
        """Those checkpoints hold the same running averages, as `mean.PARAMETER` and `square.PARAMETER`."""
        state = {}
        for name in self._parameters.keys() & stored:
            mean, square = stored[f"mean.{name}"], stored[f"square.{name}"]
            adam = {"exp_avg": mean, "exp_avg_sq": square, "step": stored["step"].float()}
            for quantity, values in ({"momentum_buffer": mean.flatten(1)} if name in self._matrices else adam).items():
                state[f"optimiser/{name}/{quantity}"] = values
        return state


def _is_hidden_weight(name: str, parameter: Tensor) -> bool:
    return name.endswith("weight") and "head" not in name and parameter.ndim > 1 and parameter.shape[1] > 1


class _InFastPrecision(TorchFunctionMode):
    """torch's Muon always multiplies in bfloat16. Where that is emulated, a step takes some fifteen times as long."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is Tensor.bfloat16:
            return args[0].to(fast_precision(args[0].device), copy=True)
        return func(*args, **(kwargs or {}))
