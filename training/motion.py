"""The moved pictures that a model with history takes, in NumPy. docs/models.md has the contract.

Pictures are stacks, [count, height, width], of codes. The tests hold the daemon to this.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Codes = NDArray[np.integer]
Floats = NDArray[np.float32]

BLOCK = 8
RIM = 2  # a block is matched over a window that is this much larger on every side
WINDOW = BLOCK + 2 * RIM
LEVELS = 3
TOP_REACH = 4
MARGIN = 32
LENGTH_COST = 2  # added to a difference for each pixel of a vector's length
STIFFNESS = 3600  # keeps the fraction near zero where the window has no gradient to go by
SNAP = 0.025
NOISE = 2 * WINDOW**2
TAPS = 6


class Motion(NamedTuple):
    vectors: Floats  # [count, rows, columns, (y, x)]: from a block to its place in the last frame
    matched: NDArray[np.bool_]  # [count, rows, columns]; the other blocks have no history


def find_motion(frames: Codes, last_frames: Codes) -> Motion:
    """Both are 8-bit."""
    vectors = None
    for level in reversed(range(LEVELS)):
        search = _Search(frames, last_frames, level)
        vectors, difference = search.best(vectors)
    assert vectors is not None
    detail = search.detail()
    lost = difference > detail + NOISE
    # Smooth blocks match anything, so those with detail decide whether the scene has changed.
    voters = detail > NOISE
    doubted = voters & (3 * difference > 2 * detail)
    cut = 2 * (doubted | lost).sum((1, 2)) > (voters | lost).sum((1, 2))
    matched = (detail > 0) & ~lost & ~cut[:, None, None]
    return Motion((vectors + search.fractions(vectors)).astype(np.float32), matched)


class _Search:
    """One level of the pyramid."""

    def __init__(self, frames: Codes, last_frames: Codes, level: int) -> None:
        self._now, self._last = _shrunk(frames, level), _shrunk(last_frames, level)
        self._shape = (len(frames), *(-(-side // (BLOCK << level)) for side in frames.shape[1:]))
        self._corners = np.moveaxis(np.indices(self._shape[1:]), 0, -1) * BLOCK + (MARGIN >> level)
        self._zero = np.zeros((*self._shape, 2), int)
        self._blocks = self._windows(self._now, self._zero)

    def _windows(self, pictures: Codes, vectors: Codes, rim: int = RIM) -> Codes:
        return _cut(pictures, self._corners + vectors - rim, BLOCK + 2 * rim)

    def _difference(self, pictures: Codes, vectors: Codes) -> Codes:
        return np.abs(self._windows(pictures, vectors) - self._blocks).sum((3, 4), np.int32)

    def _cheapest(self, candidates: list[Codes]) -> tuple[Codes, Codes]:
        """The first wins a tie."""
        vectors = np.stack(candidates)
        differences = np.stack([self._difference(self._last, each) for each in candidates])
        best = np.argmin(differences + LENGTH_COST * np.abs(vectors).sum(-1), axis=0)
        index = (best, *np.indices(self._shape))
        return vectors[index], differences[index]

    def best(self, parents: Codes | None) -> tuple[Codes, Codes]:
        centre, reach = self._zero, TOP_REACH
        if parents is not None:
            rows, columns = np.indices(self._shape[1:])
            next_rows = (rows // 2 + rows % 2 * 2 - 1).clip(0, parents.shape[1] - 1)
            next_columns = (columns // 2 + columns % 2 * 2 - 1).clip(0, parents.shape[2] - 1)
            near = [(rows // 2, columns // 2), (rows // 2, next_columns), (next_rows, columns // 2)]
            centre, _ = self._cheapest([self._zero, *(2 * parents[:, y, x] for y, x in near)])
            reach = 1
        steps = range(-reach, reach + 1)
        return self._cheapest([centre + np.array([y, x]) for y in steps for x in steps])

    def detail(self) -> Codes:
        down, across = (
            self._difference(self._now, self._zero + step) for step in np.eye(2, dtype=int)
        )
        return down + across

    def fractions(self, vectors: Codes) -> Floats:
        """One Lucas-Kanade step. Smoothing by (1 4 1) makes its derivatives good to 4th order."""
        now = self._windows(self._now, self._zero, RIM + 1).astype(np.float32)
        last = self._windows(self._last, vectors, RIM + 1).astype(np.float32)
        both = now + last
        dy = _smoothed(both[..., 2:, :] - both[..., :-2, :], -1)
        dx = _smoothed(both[..., 2:] - both[..., :-2], -2)
        dt = _smoothed(_smoothed(now - last, -1), -2) * (2 / 3)
        pairs = ((dy, dy), (dx, dx), (dx, dy), (dy, dt), (dx, dt))
        yy, xx, xy, yt, xt = (np.einsum("...ij,...ij", a, b) for a, b in pairs)
        stiffness = STIFFNESS + (xx + yy) / 256
        yy, xx = yy + stiffness, xx + stiffness
        step = np.stack([xx * yt - xy * xt, yy * xt - xy * yt], -1) / (xx * yy - xy * xy)[..., None]
        return step.clip(-1, 1) * (np.abs(step) / SNAP - 1).clip(0, 1)


def _smoothed(values: Floats, axis: int) -> Floats:
    threes = sliding_window_view(values, 3, axis)
    return threes[..., 0] + 4 * threes[..., 1] + threes[..., 2]


def _shrunk(frames: Codes, level: int) -> Codes:
    """Means of squares of the frames, whose edges are repeated."""
    side = 1 << level
    margins = [(MARGIN, MARGIN + -size % MARGIN) for size in frames.shape[1:]]
    padded = np.pad(frames, [(0, 0), *margins], "edge").astype(np.int16)
    total = np.add.reduce(
        [padded[:, y::side, x::side] for y in range(side) for x in range(side)], dtype=np.int16
    )
    return (total + side * side // 2) >> (2 * level)


def _cut(pictures: Codes, corners: Codes, side: int) -> Codes:
    """[count, rows, columns, side, side] squares."""
    each = np.arange(len(pictures))[:, None, None]
    return sliding_window_view(pictures, (side, side), (1, 2))[
        each, corners[..., 0], corners[..., 1]
    ]


def _taps(fraction: Floats) -> Floats:
    """[..., TAPS]: Lagrange's polynomial through the samples at -2 to 3."""
    nodes = range(1 - TAPS // 2, 1 + TAPS // 2)
    return np.stack(
        [math.prod((fraction - k) / (node - k) for k in nodes if k != node) for node in nodes], -1
    )


def _band(fraction: Floats, side: int) -> Floats:
    """[..., side, side + TAPS - 1]: the matrix that moves a line of samples by the fraction."""
    taps = np.zeros((*fraction.shape, 2 * side + TAPS - 2), np.float32)
    taps[..., side - 1 : side - 1 + TAPS] = _taps(fraction)
    return np.ascontiguousarray(sliding_window_view(taps, side + TAPS - 1, -1)[..., ::-1, :])


def _sampled(pictures: Codes, corners: Codes, fractions: Floats, side: int) -> Floats:
    """[count, rows, columns, side, side] squares at any place, with the edges repeated."""
    span = side + TAPS - 1
    padded = np.pad(pictures, [(0, 0), (span, span), (span, span)], "edge")
    first = (corners + 1 - TAPS // 2).clip(-span, pictures.shape[1:]) + span
    down, across = np.moveaxis(_band(fractions, side), -3, 0)
    return down @ _cut(padded, first, span).astype(np.float32) @ across.swapaxes(-1, -2).copy()


def doubled(frames: Codes) -> Floats:
    """By the filter that moves pictures: what a block without history has for a last output."""
    return _doubler(frames.shape[1]) @ frames.astype(np.float32) @ _doubler(frames.shape[2]).T


@functools.cache
def _doubler(size: int) -> Floats:
    places = np.arange(2 * size) / 2 - 0.25
    sources = np.floor(places).astype(int)[:, None] + np.arange(TAPS) + 1 - TAPS // 2
    matrix = np.zeros((2 * size, size), np.float32)
    np.add.at(
        matrix,
        (np.arange(2 * size)[:, None], sources.clip(0, size - 1)),
        _taps((places % 1).astype(np.float32)),
    )
    return matrix


class Moved(NamedTuple):
    input: Floats
    output: Floats


def move(
    frames: Codes,
    last_frames: Codes,
    last_outputs: Codes,
    motion: Motion,
    inset: Codes | None = None,
) -> Moved:
    """Training moves patches, whose corners lie `inset`, as (y, x), into their first block."""
    count, rows, columns = motion.matched.shape
    inset = np.zeros((count, 2), int) if inset is None else inset
    blocks = np.moveaxis(np.indices((rows, columns)), 0, -1) * BLOCK - inset[:, None, None]

    def one(last: Codes, fresh: Floats, scale: int) -> Floats:
        side = scale * BLOCK
        shifts = scale * motion.vectors
        whole = np.floor(shifts)
        squares = _sampled(last, scale * blocks + whole.astype(int), shifts - whole, side)
        squares[~motion.matched] = np.nan
        mosaic = squares.swapaxes(2, 3).reshape(count, rows * side, columns * side)
        views = sliding_window_view(mosaic, last.shape[1:], (1, 2))
        pictures = views[np.arange(count), scale * inset[:, 0], scale * inset[:, 1]]
        return np.where(np.isnan(pictures), fresh, pictures)

    return Moved(
        one(last_frames, frames.astype(np.float32), 1), one(last_outputs, doubled(frames), 2)
    )
