"""Makes pairs whose small picture has been through a real video codec."""

from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from numpy.typing import NDArray
from pairs import Luma, Pair, limited_range, to_codes
from PIL import Image

SIDE = 384  # of the large frames
FRAMES = 12
FRAMES_KEPT = 3
FILTERS = {"BICUBIC": 0.7, "LANCZOS": 0.14, "AREA": 0.12, "BILINEAR": 0.04}
# With no codec to hide it, doubt about the filter would be most of the error.
LOSSLESS_FILTERS = {"BICUBIC": 0.9, "LANCZOS": 0.05, "AREA": 0.05}
CODEC_SPEEDS = {"veryfast": 0.25, "medium": 0.75}
CRF_RANGE = (17, 32)
# Most clean video was shrunk from a master that had been compressed. A network that has not seen
# any takes its smooth areas for damage, and blurs them.
MASTER_CRF_RANGE = (14, 30)
COMPRESSED_MASTER_SHARE = 0.75
# Video is mostly softer than a photograph that has been shrunk, so most clips are magnified, and
# many are blurred as by a lens and by motion. These are in the photograph's pixels.
ZOOM_RANGE = (0.9, 3.0)
DEFOCUS_RANGE = (0.4, 2.5)
LONGEST_STREAK = 8
BLURRED_SHARE = 0.4


def video_pairs(
    picture: Image.Image, lossless: bool, random: np.random.Generator
) -> Iterator[Pair]:
    """Films the picture, halves and compresses the clip, and keeps some of its frames."""
    larges = _film(picture, FRAMES // 2 if lossless else FRAMES, random)
    if lossless and random.random() < COMPRESSED_MASTER_SHARE:
        larges = _through_h264(larges, random.uniform(*MASTER_CRF_RANGE), "veryfast")
    scaler = _pick(LOSSLESS_FILTERS if lossless else FILTERS, random)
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
    views = np.linspace(first_view, first_view * random.uniform(0.88, 1), frames)
    room = np.array(picture.size) - first_view
    start = random.uniform(0, room)
    end = np.clip(start + random.normal(0, random.choice([4, 16, 40]), 2), 0, room)
    contrast = min(1, random.uniform(0.4, 1.5))
    black = random.uniform(0, 128 * (1 - contrast))
    limited = random.random() < 0.75
    grain = random.choice([0, 0, 0, 0.5, 1])
    source = _blurred(picture, random) if random.random() < BLURRED_SHARE else picture.convert("F")
    wander = np.cumsum(random.normal(0, 5, (frames, 2)) + random.normal(0, 5, 2), axis=0)
    subjects = random.uniform(0, SIDE, 2) + wander
    clip = []
    for view, (x, y), at in zip(views, np.linspace(start, end, frames), subjects, strict=True):
        box = (x, y, min(x + view, picture.width), min(y + view, picture.height))
        values = np.asarray(source.resize((SIDE, SIDE), Image.Resampling.LANCZOS, box))
        values = (black + contrast * _with_subject(values, at)).clip(0, 255)
        if grain:
            values += grain * random.standard_normal(values.shape, np.float32)
        clip.append(to_codes(limited_range(values) if limited else values))
    return clip


def _blurred(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """Streaked by motion; and out of focus everywhere, or on one side of a line."""
    values = np.asarray(picture, np.float32)
    down, across = np.fft.fftfreq(picture.height)[:, None], np.fft.rfftfreq(picture.width)
    streak = random.uniform(-1, 1, 2) * LONGEST_STREAK * random.choice([0, 0.4, 1])
    spectrum = np.fft.rfft2(values) * np.sinc(down * streak[0] + across * streak[1])
    sigma = np.exp(random.uniform(*np.log(DEFOCUS_RANGE)))
    lens = np.exp(-2 * (np.pi * sigma) ** 2 * (down**2 + across**2))
    near, far = (np.fft.irfft2(s, values.shape) for s in (spectrum, spectrum * lens))
    focus = np.clip((np.arange(picture.width) / picture.width - random.uniform(0, 2)) * 8, 0, 1)
    return Image.fromarray((far + focus * (near - far)).astype(np.float32))


def _with_subject(scene: NDArray[np.float32], centre: NDArray[np.floating]) -> NDArray[np.float32]:
    """A disc of the scene, turned over, that moves by itself. A codec predicts a pan too well."""
    down, across = (np.arange(SIDE, dtype=np.float32) - float(at) for at in centre)
    cover = ((SIDE / 3 - np.hypot(down[:, None], across)) / 6).clip(0, 1)
    subject = np.roll(scene.T, tuple(centre.astype(int)), axis=(0, 1))
    return scene + cover * (subject - scene)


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
