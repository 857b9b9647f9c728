"""Scores every exit on real clips, halved and compressed, against Lanczos, through the daemon."""

import argparse
import tempfile
from pathlib import Path

import api
import numpy as np
from media import ffmpeg, psnr, video_stream
from programs import SAMPLES, Daemon

ENCODINGS = {"lossless": ("-qp", 0), "CRF 23": ("-crf", 23), "CRF 28": ("-crf", 28)}
SCORED_EVERY = 7  # shares no factor with x264's runs of B frames


def luma_frames(path, width, height, frames):
    """Every scored frame's luma, scaled by Lanczos if it is not already this size."""
    chosen = f"select='lt(n,{frames})*not(mod(n,{SCORED_EVERY}))',extractplanes=y"
    scaled = f"{chosen},scale={width}:{height}:flags=lanczos+accurate_rnd"
    output = ("-vsync", "passthrough", "-f", "rawvideo", "-pix_fmt", "gray", "-")
    data = ffmpeg("-i", f"file:{path}", "-vf", scaled, *output)
    return np.frombuffer(data, np.uint8).reshape(-1, height, width)


def mean_psnr(pictures, originals):
    pairs = zip(pictures, originals, strict=True)
    return np.mean([psnr(a[2:-2, 2:-2], b[2:-2, 2:-2]) for a, b in pairs])


def gains(daemon, clip, encoding, frames, small):
    """Lanczos's PSNR; then the gain of each exit of `video`, and of the last of `clean`."""
    stream = video_stream(clip)
    width, height = stream["width"], stream["height"]
    halved = ("-vf", "scale=iw/2:ih/2", "-pix_fmt", "yuv420p", "-frames:v", frames, "-an")
    ffmpeg("-y", "-i", f"file:{clip}", *halved, "-vsync", "passthrough", *encoding, small)
    originals = luma_frames(clip, width, height, frames)
    lanczos = mean_psnr(luma_frames(small, width, height, frames), originals)
    inputs = luma_frames(small, width // 2, height // 2, frames)
    row = [lanczos]
    for model, exit in [*(("video", n) for n in range(1, 6)), ("clean", 5)]:
        pictures = [api.upscale(daemon, luma, model=model, exit=exit) for luma in inputs]
        row.append(mean_psnr(pictures, originals) - lanczos)
    return row


def print_row(encoding, clip, row):
    print(f"| {encoding} | {clip} | {row[0]:.2f} |", *(f"{gain:+.2f} |" for gain in row[1:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path, help="scored besides Debian's cockatoo.mp4")
    parser.add_argument("--frames", type=int, default=120, help="encoded, from the start")
    arguments = parser.parse_args()
    print("| Input | Clip | Lanczos, dB | Exit 1 | 2 | 3 | 4 | 5 | `clean`, exit 5 |")
    print("| --- " * 9 + "|")
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        for label, encoding in ENCODINGS.items():
            rows = []
            for clip in [*arguments.clips, SAMPLES / "cockatoo.mp4"]:
                rows.append(gains(daemon, clip, encoding, arguments.frames, Path(name, "half.mp4")))
                print_row(label, clip.stem, rows[-1])
            print_row(label, "**mean**", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
