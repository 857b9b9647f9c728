"""Reads the luma of photographs and videos."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Luma = NDArray[np.uint8]
SMALLEST_SIDE = 256
PICTURE_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".webp",
    ".avif",
    ".tif",
    ".tiff",
    ".bmp",
    ".pgm",
    ".ppm",
}


def to_codes(values: NDArray[np.floating]) -> Luma:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def limited_range(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return 16 + values * (219 / 255)


def read_pictures(folder: Path) -> list[Image.Image]:
    """Every picture in and below the folder that is big enough to cut patches from."""
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in PICTURE_SUFFIXES)
    pictures = [_luma(Image.open(file)) for file in files]
    usable = [picture for picture in pictures if min(picture.size) >= SMALLEST_SIDE]
    if not usable:
        raise SystemExit(f"{folder} holds no picture of at least {SMALLEST_SIDE} pixels a side")
    return usable


def _luma(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        return Image.fromarray(to_codes(np.asarray(picture) / 257))
    return picture.convert("L")


def photographs(pictures: list[Image.Image]) -> list[Image.Image]:
    """Without a stray drawing or two, whose hard edges would take much of a small network."""
    kept = [picture for picture in pictures if not _is_drawing(picture)]
    return kept if len(kept) > len(pictures) / 2 else pictures


def _is_drawing(picture: Image.Image) -> bool:
    """Charts, text and logos: mostly runs of one value."""
    values = np.asarray(picture)
    return bool(np.mean(values[:, 1:] == values[:, :-1]) >= 0.6)


def video_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if file.is_file())
    if not files:
        raise SystemExit(f"{folder} holds no video")
    return files


def read_video(file: Path, most: int) -> Iterator[Luma]:
    """The first frames, in their own range."""
    with av.open(str(file)) as container:
        for frame in itertools.islice(container.decode(video=0), most):
            yield luma_of(frame)


def luma_of(frame: av.VideoFrame) -> Luma:
    plane = frame.reformat(format="yuv420p").planes[0]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width].copy()
