"""Scores a branch's exits on whole validation clips or pictures, as `ebbscale eval` does."""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import av
import numpy as np
import torch
from coding import CODECS, compressed, halved, halved_as_in_benchmarks
from motion import Motion, find_motion, move
from network import Branch
from sources import Luma, read_pictures, read_video, video_files
from streams import from_phases, network_inputs

FRAMES = 48
MOST_ROWS = 720
CRFS = (0, 23, 28)


class Pair(NamedTuple):
    small: Luma
    large: Luma
    motion: Motion
    border: int  # the pixels on each side that are not scored


def _pair(small: Luma, large: Luma, border: int) -> Pair:
    motion = find_motion(small, np.roll(small, 1, axis=0))
    motion.matched[0] = False
    return Pair(small, large, motion, border)


def _lanczos(clip: Luma, width: int, height: int) -> Luma:
    frames = (av.VideoFrame.from_ndarray(luma, format="gray") for luma in clip)
    return np.stack(
        [f.reformat(width, height, interpolation="LANCZOS").to_ndarray() for f in frames]
    )


def clip_pairs(folder: Path) -> list[Pair]:
    """Each clip at each of CRFS."""
    pairs = []
    for file in video_files(folder):
        large = np.stack(list(read_video(file, FRAMES)))
        shrink = min(1, MOST_ROWS / large.shape[1])
        height, width = (int(side * shrink) // 4 * 4 for side in large.shape[1:])
        large = _lanczos(large, width, height) if shrink < 1 else large[:, :height, :width]
        clean = halved(large)
        pairs += [
            _pair(compressed(clean, CODECS["x264"], crf) if crf else clean, large, 8)
            for crf in CRFS
        ]
    return pairs


def picture_pairs(folder: Path) -> list[Pair]:
    even = [
        np.asarray(p)[None, : p.height // 2 * 2, : p.width // 2 * 2] for p in read_pictures(folder)
    ]
    return [_pair(halved_as_in_benchmarks(large), large, 2) for large in even]


def psnr_by_exit(branch: Branch, pairs: list[Pair]) -> list[float]:
    heads = range(len(branch.heads))
    return [fmean(_psnr(_play(branch, head, pair), pair) for pair in pairs) for head in heads]


def _psnr(pictures: Luma, pair: Pair) -> float:
    inside = slice(pair.border, -pair.border)
    errors = (pictures.astype(np.float32) - pair.large)[:, inside, inside]
    return float(np.mean(10 * np.log10(255**2 / np.mean(errors**2, (1, 2)).clip(0.01))))


def _play(branch: Branch, head: int, pair: Pair) -> Luma:
    outputs = np.zeros_like(pair.large)
    for time in range(len(outputs)):
        now, before, moved = [time], [time - 1], None
        if branch.shape.history:
            motion = Motion(pair.motion.vectors[now], pair.motion.matched[now])
            moved = move(pair.small[now], pair.small[before], outputs[before], motion)
        with torch.no_grad():
            outputs[now] = from_phases(
                branch(*network_inputs(pair.small[now], moved), torch.float32)[head]
            )
    return outputs
