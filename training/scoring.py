"""Scores a network's exits on whole pictures."""

import numpy as np
import torch
from network import MARGIN, Network, wanted_detail
from pairs import Pair


def psnr_by_exit(network: Network, pairs: list[Pair]) -> list[float]:
    """Mean PSNR, with the output rounded to 8 bits and 2 pixels dropped at each border."""
    with torch.no_grad():
        return np.mean([_score(network, pair) for pair in pairs], axis=0).tolist()


def _score(network: Network, pair: Pair) -> list[float]:
    height, width = pair.small.shape[0] // 8 * 8, pair.small.shape[1] // 16 * 16  # for the layer
    small = np.pad(pair.small[:height, :width], MARGIN, mode="edge")
    luma = torch.tensor(small)[None] / 255
    wanted = wanted_detail(luma, torch.tensor(pair.large[: 2 * height, : 2 * width])[None] / 255)
    base = luma[:, MARGIN:-MARGIN, MARGIN:-MARGIN, None]
    scores = []
    for detail in network(luma):
        error = (base + detail).clamp(0, 1).mul(255).round() / 255 - (base + wanted)
        scores.append(-10 * error[:, 1:-1, 1:-1].square().mean().add(1e-8).log10().item())
    return scores
