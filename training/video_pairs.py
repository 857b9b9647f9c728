"""Makes pairs whose small picture has been through a real video codec."""

from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from pairs import Luma, Pair, limited_range, to_codes
from PIL import Image

SIDE = 384  # of the large frames
FRAMES = 10
FRAMES_KEPT = 3
LOSSLESS_SHARE = 0.22
FILTERS = {"BICUBIC": 0.65, "LANCZOS": 0.15, "AREA": 0.15, "BILINEAR": 0.05}
CODEC_SPEEDS = {"veryfast": 0.25, "medium": 0.75}
CRF_RANGE = (16, 33)
# Video is mostly softer than a photograph that has been shrunk, so most clips are magnified.
ZOOM_RANGE = (0.8, 2.6)


def video_pairs(picture: Image.Image, random: np.random.Generator) -> Iterator[Pair]:
    """Films the picture with a moving camera, halves and compresses the clip, and keeps frames."""
    lossless = random.random() < LOSSLESS_SHARE
    larges = _film(picture, FRAMES_KEPT if lossless else FRAMES, random)
    scaler = _pick(FILTERS, random)
    smalls = [_halve(large, scaler) for large in larges]
    if not lossless:
        smalls = _through_h264(smalls, random.uniform(*CRF_RANGE), _pick(CODEC_SPEEDS, random))
    for index in random.choice(len(larges), FRAMES_KEPT, replace=False):
        yield Pair(smalls[index], larges[index])


def _pick(shares: dict[str, float], random: np.random.Generator) -> str:
    return str(random.choice(list(shares), p=list(shares.values())))


def _film(picture: Image.Image, frames: int, random: np.random.Generator) -> list[Luma]:
    zoom = np.exp(random.uniform(*np.log(ZOOM_RANGE)))
    first_view = min(SIDE / zoom, 0.92 * min(picture.size))
    views = np.linspace(first_view, first_view * random.uniform(0.93, 1), frames)
    room = np.array(picture.size) - first_view
    start = random.uniform(0, room)
    end = np.clip(start + random.normal(0, random.choice([2, 8, 24]), 2), 0, room)
    contrast = min(1, random.uniform(0.4, 1.5))
    black = random.uniform(0, 128 * (1 - contrast))
    limited = random.random() < 0.75
    grain = random.choice([0, 0, 0, 0.5, 1])
    source = picture.convert("F")
    clip = []
    for view, (x, y) in zip(views, np.linspace(start, end, frames), strict=True):
        box = (x, y, min(x + view, picture.width), min(y + view, picture.height))
        values = np.asarray(source.resize((SIDE, SIDE), Image.Resampling.LANCZOS, box))
        values = (black + contrast * values).clip(0, 255)
        if grain:
            values += grain * random.standard_normal(values.shape, np.float32)
        clip.append(to_codes(limited_range(values) if limited else values))
    return clip


def _halve(large: Luma, scaler: str) -> Luma:
    frame = av.VideoFrame.from_ndarray(large, format="gray")
    return frame.reformat(SIDE // 2, SIDE // 2, interpolation=scaler).to_ndarray().copy()


def _through_h264(clip: list[Luma], crf: float, speed: str) -> list[Luma]:
    height, width = clip[0].shape
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, 25), Fraction(25)
    encoder.options = {"crf": f"{crf:.1f}", "preset": speed, "threads": "1"}
    chroma = np.full((height // 2, width), 128, np.uint8)
    packets = []
    for index, luma in enumerate(clip):
        frame = av.VideoFrame.from_ndarray(np.vstack([luma, chroma]), format="yuv420p")
        frame.pts = index
        packets += encoder.encode(frame)
    packets += encoder.encode(None)
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    decoded = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    return [frame.to_ndarray()[:height].copy() for frame in decoded]
