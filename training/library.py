"""The clips that training draws on: filmed, halved and compressed once, and kept on disk."""

from pathlib import Path

import numpy as np
from coding import CODECS, compressed, halved, halved_as_in_benchmarks
from footage import FRAMES, SIDE, film_photograph, film_video, subtitled, views_of
from motion import BLOCK, doubled, find_motion
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from sources import Luma, photographs, read_pictures, read_video, video_files

CLIP = np.dtype(
    [
        ("large", np.uint8, (FRAMES, SIDE, SIDE)),
        ("small", np.uint8, (FRAMES, SIDE // 2, SIDE // 2)),
        ("vectors", np.float32, (FRAMES, SIDE // 2 // BLOCK, SIDE // 2 // BLOCK, 2)),
        ("matched", np.bool_, (FRAMES, SIDE // 2 // BLOCK, SIDE // 2 // BLOCK)),
        ("lossless", np.bool_),
        ("photograph", np.bool_),
        ("plain_error", np.float32),  # the rms error of a plain scaler, in codes
        ("finished", np.bool_),
    ],
    align=True,
)
VIDEO_CLIPS, STILL_CLIPS = 3600, 800  # of 2.7 MB each
SUBTITLED_ONE_IN = 11
LOSSLESS_SHARE = 0.3
CODEC_SHARES = {"x264": 0.68, "x264 fast": 0.1, "x265": 0.08, "vp9": 0.07, "av1": 0.07}
FILTERS = {"BICUBIC": 0.8, "LANCZOS": 0.1, "AREA": 0.07, "BILINEAR": 0.03}
# With no codec to hide it, doubt about the filter would be most of the error.
LOSSLESS_FILTERS = {"BICUBIC": 0.94, "LANCZOS": 0.03, "AREA": 0.03}
# Most clean video was shrunk from a master that had been compressed. A network that has not seen
# any takes its smooth areas for damage, and blurs them.
MASTER_CRFS, POOR_MASTER_CRFS = (14, 28), (24, 34)
FRAMES_READ = 400


def video_library(path: Path, pictures: Path, videos: Path) -> NDArray[np.void]:
    """Every other clip is of a photograph. It carries on where it was stopped."""
    clips, files = _opened(path, VIDEO_CLIPS), video_files(videos)
    for number, file in enumerate(files):
        wanted = _unfinished(clips, range(2 * number, len(clips), 2 * len(files)))
        video = [Image.fromarray(luma) for luma in read_video(file, FRAMES_READ if wanted else 0)]
        for index in wanted:
            random = np.random.default_rng(index)
            _fill(clips, index, film_video(video, random), False, random)
    stills = photographs(read_pictures(pictures))
    for index in _unfinished(clips, range(1, len(clips), 2)):
        random = np.random.default_rng(index)
        _fill(clips, index, film_photograph(stills[index // 2 % len(stills)], random), True, random)
    return clips


def still_library(path: Path, pictures: Path) -> NDArray[np.void]:
    """For a model without history or codec: each clip is unrelated views of one photograph."""
    clips, stills = _opened(path, STILL_CLIPS), photographs(read_pictures(pictures))
    for index in _unfinished(clips, range(len(clips))):
        large = views_of(stills[index % len(stills)], np.random.default_rng(index))
        _store(clips[index], large, halved_as_in_benchmarks(large), lossless=True, photograph=True)
    return clips


def _opened(path: Path, count: int) -> NDArray[np.void]:
    if not path.exists():
        np.lib.format.open_memmap(path, "w+", CLIP, (count,))
    return np.asarray(np.load(path, "r+"))


def _unfinished(clips: NDArray[np.void], indices: range) -> list[int]:
    return [index for index in indices if not clips[index]["finished"]]


def _fill(
    clips: NDArray[np.void], index: int, large: Luma, photograph: bool, random: Generator
) -> None:
    clip = clips[index]
    if index // 2 % SUBTITLED_ONE_IN == 0:
        large = subtitled(large, random)
    lossless = random.random() < LOSSLESS_SHARE
    if photograph and random.random() < (0.7 if lossless else 0.2):
        large = compressed(large, CODECS["x264 fast"], int(random.integers(*MASTER_CRFS)))
    elif lossless and index % 3 == 0:
        large = compressed(large, CODECS["x264"], int(random.integers(*POOR_MASTER_CRFS)))
    small = halved(large, _pick(LOSSLESS_FILTERS if lossless else FILTERS, random))
    if not lossless:
        codec = CODECS[_pick(CODEC_SHARES, random)]
        small = compressed(small, codec, int(random.integers(*codec.crf_range, endpoint=True)))
    clip["vectors"][1:], clip["matched"][1:] = find_motion(small[1:], small[:-1])
    _store(clip, large, small, lossless, photograph)


def _store(clip: np.void, large: Luma, small: Luma, lossless: bool, photograph: bool) -> None:
    clip["large"], clip["small"] = large, small
    clip["lossless"], clip["photograph"] = lossless, photograph
    clip["plain_error"] = np.sqrt(np.mean((doubled(small[::4]) - large[::4]) ** 2))
    clip["finished"] = True


def _pick(shares: dict[str, float], random: Generator) -> str:
    return str(random.choice(list(shares), p=list(shares.values())))
