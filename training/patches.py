"""Cuts training batches out of pairs."""

from typing import NamedTuple

import numpy as np
import torch
from network import MARGIN
from pairs import Luma, Pair, plain_error
from torch import Tensor

SIDE = 32  # gradients.cc is written for it
CANDIDATES = 3
UNCHOSEN_SHARE = 0.2  # taken as they come, so that smooth areas are learnt too


class Batch(NamedTuple):
    small: Tensor  # with the margin that the stem reads
    large: Tensor
    plain_error: Tensor  # of the pair that each patch is from, in codes


class Patches:
    def __init__(self, pairs: list[Pair]) -> None:
        self._pairs = [Pair(np.pad(p.small, MARGIN, mode="edge"), p.large) for p in pairs]
        self._plain_errors = torch.tensor([plain_error(pair) for pair in pairs])
        self._cumulative_area = np.cumsum([p.small.size for p in pairs])

    def batch(self, count: int, random: np.random.Generator) -> Batch:
        """A patch is the most detailed of a few crops of one pair, turned and flipped at random."""
        area = self._cumulative_area
        chosen = np.searchsorted(area, random.random(count) * area[-1]).tolist()
        smalls, larges = [], []
        for index, places in zip(
            chosen, random.random((count, CANDIDATES, 2)).tolist(), strict=True
        ):
            crops = [_crop(self._pairs[index], *at) for at in places]
            small, large = crops[0] if random.random() < UNCHOSEN_SHARE else max(crops, key=_detail)
            turn = int(random.integers(8))
            smalls.append(_turned(small, turn))
            larges.append(_turned(large, turn))
        small, large = (torch.from_numpy(np.stack(patches)) / 255 for patches in (smalls, larges))
        return Batch(small, large, self._plain_errors[chosen])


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
