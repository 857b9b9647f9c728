"""Scores a network's exits on whole pictures."""

import numpy as np
import torch
from network import MARGIN, Network
from pairs import Pair


def psnr_by_exit(network: Network, pairs: list[Pair]) -> list[float]:
    """Mean PSNR, with the output rounded to 8 bits and 2 pixels dropped at each border."""
    with torch.no_grad():
        return np.mean([_score(network, pair) for pair in pairs], axis=0).tolist()


def _score(network: Network, pair: Pair) -> list[float]:
    luma = torch.tensor(np.pad(pair.small, MARGIN, mode="edge"))[None, None] / 255
    errors = torch.cat(network(luma)).clamp(0, 1).mul(255).round() - torch.tensor(pair.large)
    squares = errors[:, 0, 2:-2, 2:-2].square().mean((1, 2)).add(1e-3)
    return (10 * (255**2 / squares).log10()).tolist()
