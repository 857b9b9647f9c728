"""Ties the weights so that turning the input by a quarter turns the output with it.

The 16 channels are four groups, each one feature at four orientations. Every patch then teaches all
four, which a network this small, trained this briefly, gains more from than from free weights.
"""

import functools

import torch
from network import CHANNELS, STEM_SIDE, Branch, Network
from torch import Tensor

TURNS = 4


def tie_weights(network: Network) -> None:
    for name, parameter in network.named_parameters():
        _average(parameter.data, name.rpartition(".")[2])


def tie_gradients(branch: Branch) -> None:
    for name, parameter in branch.named_parameters():
        _average(parameter.grad, name)


def _average(values: Tensor, name: str) -> None:
    rows = values.flatten(1)
    rows.copy_(rows[:, _orbits(name)].mean(1))


@functools.cache
def _orbits(name: str) -> Tensor:
    """For each number of turns, where each value of one layer's parameter comes from."""
    return torch.stack([_turned(name, turns) for turns in range(TURNS)])


def _turned(name: str, turns: int) -> Tensor:
    def square(side: int) -> Tensor:
        return torch.arange(side * side).view(side, side).rot90(turns).flatten()

    channels = torch.arange(CHANNELS).view(-1, TURNS).roll(turns, 1).flatten()
    axes = {
        "stem": [channels, square(STEM_SIDE)],
        "trunk": [channels, channels, square(3)],
        "heads": [square(2), channels, square(3)],
        "bias": [channels],
        "slope": [channels],
    }[name]
    return functools.reduce(
        lambda outer, inner: (outer[:, None] * len(inner) + inner).flatten(), axes
    )
