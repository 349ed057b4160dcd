"""Muon (Jordan et al., 2024) for hidden weight matrices and Adam for the rest.

torch's own Muon takes no convolutions, and its optimisers keep state that safetensors cannot hold.
"""

import torch
from torch import Tensor, nn

from ..networks.devices import fast_precision

_MOMENTUM, _BETAS, _WEIGHT_DECAY = 0.93, (0.9, 0.98), 0.05


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = dict(network.named_parameters())
        self.state = {
            f"{moment}.{name}": torch.zeros_like(p)
            for name, p in self._parameters.items()
            for moment in ("mean", "square")
        }

    @torch.no_grad()
    def step(self, number: int, rate: float) -> None:
        """Apply and clear the gradients. `number` counts from 1."""
        nn.utils.clip_grad_norm_(self._parameters.values(), 2.0)
        for name, parameter in self._parameters.items():
            gradient, mean, square = parameter.grad, self.state[f"mean.{name}"], self.state[f"square.{name}"]
            if gradient is None:
                continue
            if name.endswith("weight") and "head" not in name and parameter.ndim > 1 and parameter.shape[1] > 1:
                mean.lerp_(gradient, 1 - _MOMENTUM)
                direction = _orthogonalised(gradient.lerp(mean, _MOMENTUM).flatten(1))
                update = 0.2 * max(direction.shape) ** 0.5 * direction.reshape(parameter.shape)
                parameter.mul_(1 - rate * _WEIGHT_DECAY)
            else:
                mean.lerp_(gradient, 1 - _BETAS[0])
                square.lerp_(gradient.square(), 1 - _BETAS[1])
                update = mean / (1 - _BETAS[0] ** number) / ((square / (1 - _BETAS[1] ** number)).sqrt() + 1e-8)
            parameter.sub_(update, alpha=rate)
            parameter.grad = None


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    result = (matrix / (matrix.norm() + 1e-7)).to(fast_precision(matrix.device))
    for _ in range(5):
        gram = result @ result.T
        result = torch.addmm(result, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445)
    return result.float()
