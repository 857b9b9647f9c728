"""Halves clips, and puts them through real video codecs."""

import os
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from PIL import Image
from sources import Luma, luma_of, to_codes

os.environ["SVT_LOG"] = "1"  # or SVT-AV1 prints its settings for every clip


@dataclass(frozen=True)
class Codec:
    encoder: str
    decoder: str
    crf_range: tuple[int, int]  # from hardly damaged to plainly damaged
    options: dict[str, str]


CODECS = {
    "x264": Codec("libx264", "h264", (18, 31), {}),
    "x264 fast": Codec("libx264", "h264", (17, 29), {"preset": "veryfast"}),
    "x265": Codec("libx265", "hevc", (19, 31), {"x265-params": "log-level=none:pools=none"}),
    "vp9": Codec("libvpx-vp9", "vp9", (24, 46), {"cpu-used": "4", "b": "0"}),
    "av1": Codec("libsvtav1", "libdav1d", (26, 48), {"preset": "9", "svtav1-params": "lp=1"}),
}


def halved(clip: Luma, scaler: str = "BICUBIC") -> Luma:
    reformatter = av.video.reformatter.VideoReformatter()
    height, width = (side // 2 for side in clip.shape[1:])
    frames = (av.VideoFrame.from_ndarray(luma, format="gray") for luma in clip)
    return np.stack(
        [reformatter.reformat(f, width, height, interpolation=scaler).to_ndarray() for f in frames]
    )


def halved_as_in_benchmarks(clip: Luma) -> Luma:
    """By MATLAB's bicubic filter."""
    size = (clip.shape[2] // 2, clip.shape[1] // 2)
    pictures = (Image.fromarray(luma).convert("F") for luma in clip)
    return to_codes(
        np.stack([np.asarray(p.resize(size, Image.Resampling.BICUBIC)) for p in pictures])
    )


def compressed(clip: Luma, codec: Codec, crf: int) -> Luma:
    encoder = av.CodecContext.create(codec.encoder, "w")
    encoder.height, encoder.width = clip.shape[1:]
    encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
    encoder.time_base, encoder.framerate = Fraction(1, 25), Fraction(25)
    encoder.options = {"crf": str(crf), **codec.options}
    chroma = np.full((encoder.height // 2, encoder.width), 128, np.uint8)
    packets = []
    for index, luma in enumerate(clip):
        frame = av.VideoFrame.from_ndarray(np.vstack([luma, chroma]), format="yuv420p")
        frame.pts = index
        packets += encoder.encode(frame)
    packets += encoder.encode(None)
    decoder = av.CodecContext.create(codec.decoder, "r")
    decoder.thread_count = 1
    return np.stack([luma_of(frame) for p in [*packets, None] for frame in decoder.decode(p)])
