"""Cuts training batches out of pairs."""

import numpy as np
import torch
from network import MARGIN
from pairs import Luma, Pair
from torch import Tensor

SIDE = 32
CANDIDATES = 3
UNCHOSEN_SHARE = 0.2  # taken as they come, so that smooth areas are learnt too


class Patches:
    def __init__(self, pairs: list[Pair], *, favour_sharp_pairs: bool) -> None:
        """A patch is the most detailed of a few crops: from any pairs, or else all from one."""
        self._favour_sharp_pairs = favour_sharp_pairs
        self._pairs = [Pair(np.pad(p.small, MARGIN, mode="edge"), p.large) for p in pairs]
        self._cumulative_area = np.cumsum([p.small.size for p in pairs])

    def batch(self, count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Small patches, with the margin that the stem reads, and their large pictures."""
        draws = random.random((count, CANDIDATES, 3))
        if not self._favour_sharp_pairs:
            draws[:, 1:, 0] = draws[:, :1, 0]
        chosen = np.searchsorted(self._cumulative_area, draws[..., 0] * self._cumulative_area[-1])
        smalls, larges = [], []
        for indices, places in zip(chosen.tolist(), draws[..., 1:].tolist(), strict=True):
            crops = [_crop(self._pairs[i], *at) for i, at in zip(indices, places, strict=True)]
            small, large = crops[0] if random.random() < UNCHOSEN_SHARE else max(crops, key=_detail)
            turn = int(random.integers(8))
            smalls.append(_turned(small, turn))
            larges.append(_turned(large, turn))
        return torch.from_numpy(np.stack(smalls)) / 255, torch.from_numpy(np.stack(larges)) / 255


def _crop(pair: Pair, down: float, across: float) -> Pair:
    span = SIDE + 2 * MARGIN
    y = int(down * (pair.small.shape[0] - span + 1))
    x = int(across * (pair.small.shape[1] - span + 1))
    large = pair.large[2 * y : 2 * (y + SIDE), 2 * x : 2 * (x + SIDE)]
    return Pair(pair.small[y : y + span, x : x + span], large)


def _detail(pair: Pair) -> float:
    steps = np.subtract(pair.small[1:, 1:], pair.small[:-1, :-1], dtype=np.float32).ravel()
    return float(steps @ steps)


def _turned(picture: Luma, turn: int) -> Luma:
    flipped = picture[:: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return flipped.T if turn & 4 else flipped
