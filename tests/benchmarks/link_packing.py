"""Measures packed luma on clips: the rate that the link must carry, and each end's CPU time."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from media import ffmpeg
from programs import BUILD, ROOT, Daemon, run

WIDTH, HEIGHT, RATE = 960, 540, 30
EXITS = (1, 3, 5)
TIMES = ("daemon_ms", "client_ms", "chroma_ms")


def shrink(clip, small, arguments):
    layout = "yuv420p" if arguments.depth == 8 else f"yuv420p{arguments.depth}le"
    shape = ("-an", "-s", f"{WIDTH}x{HEIGHT}", "-pix_fmt", layout, "-frames:v", arguments.frames)
    ffmpeg("-i", clip, *shape, "-c:v", "libx264", "-crf", arguments.crf, "-y", small)


def decoded(clip):
    raw = clip.with_suffix(".yuv")
    ffmpeg("-i", clip, "-fps_mode", "passthrough", "-y", raw)
    return raw


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="each is scaled to 960x540")
    parser.add_argument("--crf", type=int, default=23, help="of x264 after that; 0 for no loss")
    parser.add_argument("--depth", type=int, default=8, choices=[8, 10])
    parser.add_argument("--frames", type=int, default=60, help="from each clip's start")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        program, small, large = (Path(name, file) for file in ("program", "1.mp4", "2.y4m"))
        sources = (Path(__file__).with_suffix(".cc"), BUILD / "proto/libebbscale_pixels.a")
        run("c++", "-std=c++20", "-O2", "-I", ROOT, *sources, "-o", program)
        columns = ["Clip", *(f"Exit {exit}, MB/s" for exit in EXITS), "Daemon, ms", "Client, ms"]
        columns += ["Chroma, ms", "Chroma unlike the kernels'"]
        print(f"| {' | '.join(columns)} |\n" + "| --- " * len(columns) + "|")
        for clip in arguments.clips:
            shrink(clip, small, arguments)
            frames, results = decoded(small), []
            for exit in EXITS:
                daemon.client("upscale", small, large, "--exit", exit, "-y")
                output = run(program, WIDTH, HEIGHT, arguments.depth, frames, decoded(large)).stdout
                results.append(json.loads(output))
            cells = [f"{result['bytes'] * RATE / 1e6:.1f}" for result in results]
            cells += [f"{statistics.median(each[key] for each in results):.2f}" for key in TIMES]
            print(f"| {clip.stem} | {' | '.join(cells)} | {results[0]['unequal']:.4%} |")


if __name__ == "__main__":
    main()
