"""Makes pairs of small and large luma pictures from folders of ordinary pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Luma = NDArray[np.uint8]
SMALLEST_SIDE = 256
SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".pgm", ".ppm"}


class Pair(NamedTuple):
    small: Luma
    large: Luma


def read_pictures(folder: Path) -> list[Image.Image]:
    """Every picture in and below the folder that is big enough to cut patches from."""
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES)
    pictures = [_luma(Image.open(file)) for file in files]
    usable = [picture for picture in pictures if min(picture.size) >= SMALLEST_SIDE]
    if not usable:
        raise SystemExit(f"{folder} holds no picture of at least {SMALLEST_SIDE} pixels a side")
    return usable


def _luma(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        return Image.fromarray(to_codes(np.asarray(picture) / 257))
    return picture.convert("L")


def to_codes(values: NDArray[np.floating]) -> Luma:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def limited_range(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return 16 + values * (219 / 255)


def halved(large: Luma) -> Pair:
    """By MATLAB's bicubic filter, as the published benchmarks are."""
    height, width = (side // 2 for side in large.shape)
    large = large[: 2 * height, : 2 * width]
    small = Image.fromarray(large).convert("F").resize((width, height), Image.Resampling.BICUBIC)
    return Pair(to_codes(np.asarray(small)), large)


def plain_error(pair: Pair) -> float:
    """The rms error of Lanczos, in codes."""
    scaled = Image.fromarray(pair.small).resize(pair.large.shape[::-1], Image.Resampling.LANCZOS)
    return float(np.sqrt(np.mean((np.asarray(scaled, np.float32) - pair.large) ** 2)))


def photographs(pictures: list[Image.Image]) -> list[Image.Image]:
    """Without a stray drawing or two, whose hard edges would take much of a small network."""
    kept = [picture for picture in pictures if not is_drawing(picture)]
    return kept if len(kept) > len(pictures) / 2 else pictures


def is_drawing(picture: Image.Image) -> bool:
    """Charts, text and logos: mostly runs of one value."""
    values = np.asarray(picture)
    return bool(np.mean(values[:, 1:] == values[:, :-1]) >= 0.6)


def clean_pairs(picture: Image.Image) -> Iterator[Pair]:
    """The picture at both luma ranges and both phases of the halving, and at two other sizes."""
    values = np.asarray(picture, np.float32)
    yield halved(to_codes(values))
    yield halved(to_codes(limited_range(values[1:, 1:])))
    for scale in (0.75, 1.2):
        size = (round(picture.width * scale), round(picture.height * scale))
        resized = picture.convert("F").resize(size, Image.Resampling.LANCZOS)
        yield halved(to_codes(limited_range(np.asarray(resized))))
