"""Training batches, cut from many clips that all play at once.

A stream is a patch that follows the motion of its clip. Each step takes a few streams one frame on,
and keeps what the network made of them as their history. So the network meets its own recent
output, as it will in the daemon, with no gradient through time and no frame computed twice.
"""

from typing import NamedTuple

import numpy as np
import torch
from motion import BLOCK, Codes, Motion, Moved, move
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from sources import to_codes
from torch import Tensor

SIDE = 48
STREAMS = 512
# Some streams stop on a frame for this long, so that a still scene is learnt to its end.
HOLD_SHARE, HOLD_FRAMES = 0.04, 60
CUT_SHARE = 0.01


class Inputs(NamedTuple):
    luma: Tensor
    moved: Tensor  # the moved output's four phases, then the moved input


class Batch(NamedTuple):
    inputs: Inputs
    truth: Tensor  # as phases
    clips: Codes


def to_phases(pictures: NDArray[np.generic]) -> Tensor:
    return torch.pixel_unshuffle(torch.from_numpy(pictures)[:, None], 2)


def from_phases(phases: Tensor) -> Codes:
    return to_codes(torch.pixel_shuffle(255 * phases.detach().contiguous(), 2)[:, 0].numpy())


def network_inputs(frames: Codes, moved: Moved | None) -> Inputs:
    luma = torch.from_numpy(frames)[:, None] / 255
    if moved is None:
        return Inputs(luma, luma)
    both = torch.cat([to_phases(moved.output), torch.from_numpy(moved.input)[:, None]], 1)
    return Inputs(luma, (both / 255).to(memory_format=torch.channels_last))


class Streams:
    def __init__(
        self,
        clips: NDArray[np.void],
        shares: NDArray[np.floating],
        history: bool,
        random: Generator,
    ) -> None:
        self._clips, self._history, self._random = clips, history, random
        self._shares = np.cumsum(shares, dtype=float) / shares.sum(dtype=float)
        self._small = sliding_window_view(clips["small"], (SIDE, SIDE), (2, 3))
        self._large = sliding_window_view(clips["large"], (2 * SIDE, 2 * SIDE), (2, 3))
        self._frames, self._room = self._small.shape[1], self._small.shape[2] - 1
        self._clip, self._time, self._hold_at, self._hold_for = np.zeros((4, STREAMS), int)
        self._corner = np.zeros((STREAMS, 2), int)
        self._last_input = np.zeros((STREAMS, SIDE, SIDE), np.uint8)
        self._last_output = np.zeros((STREAMS, 2 * SIDE, 2 * SIDE), np.uint8)
        self._fresh = np.ones(STREAMS, bool)
        self._chosen = np.arange(0)
        for stream in range(STREAMS):
            self._start(stream, int(random.integers(self._frames)))

    def _start(self, stream: int, time: int) -> None:
        """At the most detailed of a few places; or anywhere, so that smooth ones are learnt too."""
        random = self._random
        clip = np.searchsorted(self._shares, random.random())
        corners = random.integers(self._room + 1, size=(random.choice([1, 2, 3]), 2))
        patches = self._small[clip, time, corners[:, 0], corners[:, 1]].astype(np.int16)
        detail = np.abs(patches[:, 1:, 1:] - patches[:, :-1, :-1]).sum((1, 2))
        self._clip[stream], self._time[stream] = clip, time
        self._corner[stream], self._fresh[stream] = corners[detail.argmax()], True
        self._hold_at[stream] = random.choice([0, int(random.integers(self._frames))])
        self._hold_for[stream] = HOLD_FRAMES * (random.random() < HOLD_SHARE)

    def next(self, count: int) -> Batch:
        chosen = self._chosen = self._random.choice(STREAMS, count, replace=False)
        holding = (self._time == self._hold_at)[chosen] & (self._hold_for[chosen] > 0)
        self._hold_for[chosen] -= holding
        self._time[chosen] += ~holding & ~self._fresh[chosen]
        for stream in chosen[(self._time[chosen] == self._frames) | (not self._history)]:
            self._start(stream, 0 if self._history else int(self._random.integers(self._frames)))
        motion = self._follow(holding) if self._history else None
        clip, time, (y, x) = self._clip[chosen], self._time[chosen], self._corner[chosen].T
        frames, moved = self._small[clip, time, y, x], None
        if motion:
            last = self._last_input[chosen], self._last_output[chosen]
            moved = move(frames, *last, motion, self._corner[chosen] % BLOCK)
            self._last_input[chosen] = frames
        truth = to_phases(self._large[clip, time, 2 * y, 2 * x]) / 255
        return Batch(
            network_inputs(frames, moved), truth.to(memory_format=torch.channels_last), clip
        )

    def _follow(self, holding: NDArray[np.bool_]) -> Motion:
        """Moves the chosen patches with their content, and returns the motion that is left."""
        chosen = self._chosen
        moving = ~(holding | self._fresh[chosen])[:, None]
        drift = np.median(self._motion().vectors.reshape(len(chosen), -1, 2), 1).round() * moving
        corner = (self._corner[chosen] - drift.astype(int)).clip(0, self._room)
        shift, self._corner[chosen] = corner - self._corner[chosen], corner
        vectors, matched = self._motion()
        vectors = (vectors + shift[:, None, None]) * moving[:, None, None]
        forgotten = self._fresh[chosen] | (self._random.random(len(chosen)) < CUT_SHARE)
        return Motion(
            vectors.astype(np.float32),
            (matched | holding[:, None, None]) & ~forgotten[:, None, None],
        )

    def _motion(self) -> Motion:
        chosen, last = self._chosen, self._clips["matched"].shape[-1] - 1
        blocks = (self._corner[chosen, :, None] // BLOCK + np.arange(SIDE // BLOCK + 1)).clip(
            0, last
        )
        clip, time = self._clip[chosen, None, None], self._time[chosen, None, None]
        at = (clip, time, blocks[:, 0, :, None], blocks[:, 1, None])
        return Motion(self._clips["vectors"][at], self._clips["matched"][at])

    def remember(self, exits: list[Tensor]) -> None:
        """Keeps one exit's output for each stream of the last batch."""
        if self._history:
            own = torch.stack(exits)[self._chosen % len(exits), np.arange(len(self._chosen))]
            self._last_output[self._chosen] = from_phases(own)
            self._fresh[self._chosen] = False
