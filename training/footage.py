"""Films short, square clips of a photograph or of a video: the truth that training aims at."""

import string

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from sources import Luma, limited_range, to_codes

SIDE = 256
FRAMES = 32
# Video is mostly softer than a photograph that has been shrunk, so most photographs are magnified,
# and many are blurred as by a lens and by motion. Blurs are in the photograph's pixels.
PHOTOGRAPH_ZOOMS = (0.75, 2.4)
DEFOCUS_RANGE = (0.4, 2.5)
LONGEST_STREAK = 8
# Shrinking a video much would make it sharper than video is.
VIDEO_ZOOMS = (0.55, 1.4)
# In the clip's pixels a frame. A network that has seen few still cameras does badly on them.
CAMERA_SPEEDS = (0, 0, 0, 0.15, 0.5, 1.5, 4)


def film_photograph(picture: Image.Image, random: Generator) -> Luma:
    scene = _blurred(picture, random) if random.random() < 0.35 else picture
    zoom = _log_uniform(PHOTOGRAPH_ZOOMS, random)
    clip = _film([scene] * FRAMES, zoom, random.choice(CAMERA_SPEEDS), 3, random).astype(np.float32)
    if random.random() < 0.7:
        subject = _film([scene] * FRAMES, zoom, random.choice(CAMERA_SPEEDS[3:]), 3, random)
        clip = _with_subject(clip, subject, random)
    contrast = min(1, random.uniform(0.4, 1.5))
    clip = random.uniform(0, 128 * (1 - contrast)) + contrast * clip
    clip += random.choice([0, 0, 0, 0.5, 1]) * random.standard_normal(clip.shape, np.float32)
    return _finished(limited_range(clip) if random.random() < 0.75 else clip, random)


def film_video(video: list[Image.Image], random: Generator) -> Luma:
    """Forwards or backwards, turning round at its ends."""
    times = random.integers(2 * len(video)) + random.choice([1, 1, 1, 2]) * np.arange(FRAMES)
    there_and_back = video + video[-2:0:-1]
    frames = [there_and_back[time % len(there_and_back)] for time in times]
    if random.random() < (0.5 if min(video[0].size) <= 720 else 0.15):
        clip = _film(frames, 1, 0, 1, random)
    else:
        speed = random.choice(CAMERA_SPEEDS) if random.random() < 0.6 else 0
        clip = _film(frames, _log_uniform(VIDEO_ZOOMS, random), speed, 1, random)
    return _finished(clip.astype(np.float32), random)


def views_of(picture: Image.Image, random: Generator) -> Luma:
    """Unrelated crops, at one of three sizes and in either luma range."""
    view = min(SIDE / random.choice([1, 1, 0.75, 1.2]), *picture.size)
    corners = np.floor(random.uniform(0, np.subtract(picture.size, view), (FRAMES, 2)))
    boxes = [(x, y, x + view, y + view) for x, y in corners]
    clip = np.stack(
        [np.asarray(picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS, box)) for box in boxes]
    )
    return _turned(
        to_codes(limited_range(clip.astype(np.float32))) if random.random() < 0.75 else clip, random
    )


def subtitled(clip: Luma, random: Generator) -> Luma:
    """Under lines of text that stay put, and change once. One vector a block cannot follow both."""
    change, size = random.integers(FRAMES), int(random.integers(13, 44))
    ink, outline = (
        (235, size // 12) if random.random() < 0.8 else (int(random.integers(16, 236)), 0)
    )
    result = clip.copy()
    for part in (result[:change], result[change:]):
        sheet = Image.new("LA", (SIDE, SIDE), (16, 0))
        for y in range(int(random.integers(size)), SIDE, 2 * size + 24):
            words = "".join(
                random.choice(
                    list(string.ascii_lowercase * 3 + string.ascii_uppercase + " " * 18), 40
                )
            )
            ImageDraw.Draw(sheet).text(
                (0, y),
                words,
                (ink, 255),
                font_size=size,
                stroke_width=outline,
                stroke_fill=(16, 255),
            )
        text, cover = np.moveaxis(np.asarray(sheet, np.float32), -1, 0)
        part[:] = to_codes(part + cover / 255 * (text - part))
    return result


def _log_uniform(bounds: tuple[float, float], random: Generator) -> float:
    return float(np.exp(random.uniform(*np.log(bounds))))


def _film(
    frames: list[Image.Image], zoom: float, speed: float, places: int, random: Generator
) -> Luma:
    """A camera that drifts, shakes and zooms, in proportion to its speed.

    It mostly starts at the most detailed of that many places.
    """
    size = np.array(frames[0].size)
    view = min(SIDE / zoom, size.min())
    starts = 2 * np.floor(
        random.uniform(0, size - view, (random.choice([1, places, places]), 2)) / 2
    )
    start = max(starts, key=lambda at: _detail(frames[0].crop((*at, *(at + view)))))
    shake = np.cumsum(random.normal(0, random.choice([0.05, 0.3]), (FRAMES, 2)), axis=0)
    path = start + np.cumsum(random.normal(0, 1, 2) + shake, axis=0) * speed / zoom
    views = view * (1 - np.linspace(0, random.uniform(0, 0.04) * speed, FRAMES))
    clip = []
    for frame, corner, side in zip(frames, path, views, strict=True):
        room = size - side + 1e-9
        x, y = np.abs((corner + room) % (2 * room) - room).round(6)  # it bounces off the edges
        box = (x, y, min(x + side, size[0]), min(y + side, size[1]))
        clip.append(np.asarray(frame.resize((SIDE, SIDE), Image.Resampling.LANCZOS, box)))
    return np.stack(clip)


def _detail(picture: Image.Image) -> float:
    return float(np.abs(np.diff(np.asarray(picture, np.float32)[::4], 2)).mean())


def _blurred(picture: Image.Image, random: Generator) -> Image.Image:
    """Streaked by motion; and out of focus everywhere, or on one side of a line."""
    values = np.asarray(picture, np.float32)
    down, across = np.fft.fftfreq(picture.height)[:, None], np.fft.rfftfreq(picture.width)
    streak = random.uniform(-1, 1, 2) * LONGEST_STREAK * random.choice([0, 0.4, 1])
    spectrum = np.fft.rfft2(values) * np.sinc(down * streak[0] + across * streak[1])
    lens = np.exp(-2 * (np.pi * _log_uniform(DEFOCUS_RANGE, random)) ** 2 * (down**2 + across**2))
    near, far = (np.fft.irfft2(s, values.shape) for s in (spectrum, spectrum * lens))
    focus = np.clip((np.arange(picture.width) / picture.width - random.uniform(0, 2)) * 8, 0, 1)
    return Image.fromarray(to_codes(far + focus * (near - far)))


def _with_subject(
    clip: NDArray[np.float32], subject: Luma, random: Generator
) -> NDArray[np.float32]:
    """A disc that moves by itself, and so hides and uncovers the scene."""
    steps = random.normal(0, 1, 2) + random.normal(0, 0.5, (FRAMES, 2))
    centres = random.uniform(0, SIDE, 2) + np.cumsum(steps * random.choice([1, 3, 8]), axis=0)
    down, across = (
        np.arange(SIDE, dtype=np.float32) - centres.T[..., None].astype(np.float32) % SIDE
    )
    distance = np.sqrt(down[:, :, None] ** 2 + across[:, None] ** 2)
    cover = ((SIDE * random.uniform(0.1, 0.4) - distance) / random.uniform(2, 8)).clip(0, 1)
    return clip + cover * (subject.swapaxes(1, 2) - clip)


def _finished(clip: NDArray[np.floating], random: Generator) -> Luma:
    """Now and then faded in or out; and turned and flipped."""
    if random.random() < 0.06:
        fade = np.linspace(random.uniform(1, 1.5), random.uniform(-0.2, 0.7), FRAMES).clip(0, 1)
        clip = 16 + (clip - 16) * fade[:: random.choice([1, -1]), None, None]
    return _turned(to_codes(clip), random)


def _turned(clip: Luma, random: Generator) -> Luma:
    flipped = clip[:, :: random.choice([1, -1]), :: random.choice([1, -1])]
    return np.ascontiguousarray(flipped.swapaxes(1, 2) if random.random() < 0.5 else flipped)
