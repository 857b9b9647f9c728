"""Times a stream through each interface, beside `bench`: at every exit, and in other formats."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import api
import library
import numpy as np
from heat_rig import until
from media import ffmpeg
from programs import BUILD, CLIENT, DAEMON, SAMPLES, Daemon, run

MOST_RATIO = 1.15
# libav's name, the API's layout and depth, and GStreamer's name. Only the CLI converts RGB itself.
FORMATS = {
    "4:2:0": ("yuv420p", 2, 8, "i420"),
    "10 bit": ("yuv420p10le", 2, 10, "i420-10le"),
    "4:4:4": ("yuv444p", 4, 8, "y444"),
    "RGB": ("rgb24", None, 8, None),
}
OTHERS = [
    ("4:2:0", 432, 240),
    ("10 bit", 1280, 720),
    ("4:4:4", 1280, 720),
    ("RGB", 1280, 720),
    ("4:2:0", 3840, 2160),
]
CLIP_PIXELS = 150e6
CLIP_FPS = 20
RUN_SECONDS = 1.5


class Clip:
    def __init__(self, folder, name, width, height):
        self.size = width, height
        pixels, self.layout, self.depth, self.gstreamer = FORMATS[name]
        self.count = int(CLIP_PIXELS / width / height)
        self.file, self.raw = folder / ("clip.y4m" if self.layout else "clip.nut"), folder / "raw"
        shape = ("-s", f"{width}x{height}", "-pix_fmt", pixels, "-frames:v", self.count)
        codec = ("-strict", "-1") if self.layout else ("-c:v", "rawvideo")
        ffmpeg(
            "-y",
            "-stream_loop",
            -1,
            "-i",
            SAMPLES / "cockatoo.mp4",
            "-an",
            *shape,
            *codec,
            self.file,
        )
        ffmpeg("-y", "-i", self.file, "-f", "rawvideo", self.raw)
        self.frames = np.memmap(self.raw, np.uint8, "r").reshape(self.count, -1)

    def planes(self, frame):
        width, height = self.size
        luma, *chroma = np.split(
            frame, [n := width * height * -(-self.depth // 8), (len(frame) + n) // 2]
        )
        rows = height // 2 if self.layout == library.YUV420 else height
        return luma.reshape(height, -1), *(plane.reshape(rows, -1) for plane in chroma)


def seconds(*command, **options):
    started = time.perf_counter()
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run([str(word) for word in command], check=True, **quiet, **options)
    return time.perf_counter() - started


def by_cli(daemon, clip, exit, transport="auto"):
    """Like the element's, its time leaves out the program's start and its first frame."""
    command = (CLIENT, "upscale", clip.file, "-", "--exit", exit, "--address", daemon.address)
    command += ("--transport", transport)
    whole, first = (seconds(*command, "--duration", n / CLIP_FPS) for n in (clip.count, 1))
    return (whole - first) / (clip.count - 1)


def by_element(daemon, clip, exit):
    def pipeline(count):
        words = (
            f"filesrc location={clip.raw} blocksize={clip.frames.shape[1]} num-buffers={count} ! "
            f"rawvideoparse width={clip.size[0]} height={clip.size[1]} format={clip.gstreamer} ! "
            f"queue ! ebbscale address={daemon.address} exit={exit} ! fakesink"
        )
        env = {**os.environ, "GST_PLUGIN_PATH": str(BUILD / "lib/gstreamer-1.0")}
        return seconds("gst-launch-1.0", *words.split(), env=env)

    first = min(pipeline(1), pipeline(1))
    return (pipeline(clip.count) - first) / (clip.count - 1)


def by_library(daemon, clip, exit):
    frames = [clip.planes(frame) for frame in clip.frames[: clip.count]]
    with library.Stream(
        daemon.address, *clip.size, clip.layout, bit_depth=clip.depth, exit=exit
    ) as stream:
        started = time.perf_counter()
        for number, planes in enumerate(frames):
            stream.submit(*planes)
            if number > 0:
                library.release(stream.receive())
        library.release(stream.receive())
        return (time.perf_counter() - started) / clip.count


def by_python(daemon, clip, exit):
    def requests():
        yield api.settings(*clip.size, layout=clip.layout, bit_depth=clip.depth, exit=exit)
        yield from (api.frame(frame.tobytes()) for frame in clip.frames[: clip.count])

    with api.connect(daemon) as channel:
        started = time.perf_counter()
        count = sum(1 for _ in api.services.UpscalerStub(channel).Upscale(requests()))
        return (time.perf_counter() - started) / count


def by_bench(_, clip, exit):
    size = "{}x{}".format(*clip.size)
    result = run(DAEMON, "bench", "--size", size, "--exit", exit, "--json", "--seconds", 0.5)
    return json.loads(result.stdout)["median_ms"] / 1000


WAYS = {
    "bench, ms": by_bench,
    "Library": by_library,
    "CLI": by_cli,
    "Element": by_element,
    "CLI, bytes": lambda *case: by_cli(*case, "bytes"),
    "Python": by_python,
}


def row(label, daemon, clip, exit, rounds):
    """Prints bench's time, and returns each other way's as a multiple of it."""
    ways = [name for name in WAYS if clip.layout or name.startswith(("bench", "CLI"))]
    clip.count = min(len(clip.frames), round(RUN_SECONDS / by_bench(daemon, clip, exit)))
    times = [[WAYS[name](daemon, clip, exit) for name in ways] for _ in range(rounds)]
    ratios = dict(zip(ways, np.median([np.divide(t, t[0]) for t in times], axis=0), strict=True))
    cells = [f"{ratios[name]:.2f}" if name in ratios else "" for name in list(WAYS)[1:]]
    bench_ms = 1000 * statistics.median(t[0] for t in times)
    print(f"| {label} | {exit} | {bench_ms:.1f} |", " | ".join(cells), "|", flush=True)
    return ratios


def first_start(folder, clip):
    env = {**os.environ, "XDG_STATE_HOME": f"{folder}/state", "POCL_CACHE_DIR": f"{folder}/pocl"}
    model = BUILD / "share/ebbscale/models/video.onnx"
    command = (CLIENT, "upscale", clip.file, "-", "--duration", 0.001, "--model", model)
    cold, warm = seconds(*command, env=env), seconds(*command, env=env)
    print(f"\nOne frame with a private daemon: {cold:.1f} s the first time, and then {warm:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--exits", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--only-540p", action="store_true")
    options, worst = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as name, Daemon(folder := Path(name)) as daemon:
        until(daemon.status, lambda status: status["has_launch_table"])
        print("| Input | Exit |", " | ".join(WAYS), "|\n" + "| --- " * (len(WAYS) + 2) + "|")
        clip = Clip(folder, "4:2:0", 960, 540)
        for exit in options.exits:
            ratios = row("960×540", daemon, clip, exit, options.rounds)
            worst = max(worst, ratios["Library"], ratios["CLI"])
        if not options.only_540p:
            for kind, width, height in OTHERS:
                other = Clip(folder, kind, width, height)
                row(f"{width}×{height}, {kind}", daemon, other, 2, options.rounds)
            first_start(folder, Clip(folder, "4:2:0", 960, 540))
    print(f"The library's and the CLI's worst at 960×540: {worst:.2f} (target {MOST_RATIO})")
    return worst > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
