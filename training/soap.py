"""The SOAP optimiser: Adam, run in the eigenbasis of Shampoo's preconditioner."""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
VARIANCE_DECAY = 0.99
STEPS_PER_BASIS = 40


class Soap(torch.optim.Optimizer):
    """Takes a 3-D parameter as a stack of matrices. Any other parameter gets plain Adam."""

    def __init__(self, parameters: Any, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    def step(self) -> None:
        for group in self.param_groups:
            for parameter in (p for p in group["params"] if p.numel()):
                parameter.data.mul_(1 - group["lr"] * group["weight_decay"])
                direction = _direction(self.state[parameter], parameter.grad)
                parameter.data.sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state.update(steps=0, mean=torch.zeros_like(gradient), variance=torch.zeros_like(gradient))
    state["steps"] += 1
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    if gradient.dim() != 3:
        return _adam(state, state["mean"], gradient)
    _track_basis(state, gradient)
    left, right = state["left_basis"], state["right_basis"]
    rotated = _adam(state, left.mT @ state["mean"] @ right, left.mT @ gradient @ right)
    return left @ rotated @ right.mT


def _adam(state: dict[str, Any], mean: Tensor, gradient: Tensor) -> Tensor:
    steps = state["steps"]
    state["variance"].lerp_(gradient.square(), 1 - VARIANCE_DECAY)
    spread = (state["variance"] / (1 - VARIANCE_DECAY**steps)).sqrt() + 1e-12
    # Just after a change of basis the variance can be far too small; unclipped, training diverges.
    return (mean / (1 - MOMENTUM**steps) / spread).clamp(-1, 1)


def _track_basis(state: dict[str, Any], gradient: Tensor) -> None:
    for side, rows in (("left", gradient), ("right", gradient.mT)):
        if side not in state:
            state[side] = rows @ rows.mT
        state[side].baddbmm_(rows, rows.mT, beta=VARIANCE_DECAY, alpha=1 - VARIANCE_DECAY)
        if state["steps"] % STEPS_PER_BASIS == 0 or state["steps"] < 10:
            covariance = state[side] / (state[side].amax((1, 2), keepdim=True) + 1e-30)
            ridge = 1e-7 * torch.eye(rows.shape[1])
            state[f"{side}_basis"] = torch.linalg.eigh(covariance + ridge).eigenvectors
