"""A live stream beside batch jobs of several kinds, all through the command line."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from media import clip
from programs import Daemon

SECONDS = 15
LIVE = ("160x90", "640x360")
BATCH = {
    "720p video": ("1280x720", "yuv420p", 60),
    "2160p video": ("3840x2160", "yuv420p", 6),
    "4096x2304 pictures, 4:4:4": ("4096x2304", "yuv444p", 1),
}


def upscale(daemon, source, *flags):
    output = source.with_suffix(".out.y4m")
    return json.loads(daemon.client("upscale", source, output, "-y", "--json", *flags).stdout)


def rate(runs):
    return sum(run["frames"] for run in runs) / sum(run["elapsed_s"] for run in runs)


def beside(daemon, live, batch):
    """The live stream's summary, and those of the batch job, which is run again and again."""
    with ThreadPoolExecutor() as pool:
        stream, runs = pool.submit(upscale, daemon, live, "--live"), []
        while not stream.done():
            runs.append(upscale(daemon, batch))
    return stream.result(), runs[:-1] or runs


def main():
    worst = 0
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name, Daemon(Path(name)) as daemon:
        print("| Live, at 30 frames/s | Beside | Late, % | Its share of the device | Batch rate |")
        print("|---|---|---|---|---|")
        for size in LIVE:
            pattern = f"testsrc2=size={size}:rate=30"
            live = clip(Path(name, "live.mkv"), "-y", pattern=pattern, seconds=SECONDS)
            for job, (batch_size, layout, frames) in BATCH.items():
                pattern = f"testsrc2=size={batch_size}:rate=1,format={layout}"
                batch = clip(Path(name, "batch.y4m"), "-y", pattern=pattern, seconds=frames)
                alone = [upscale(daemon, batch) for _ in range(3)][1:]
                summary, runs = beside(daemon, live, batch)
                late = summary["late_frames"] / summary["frames"]
                share = summary["mean_gpu_ms"] * 30 / 1000
                kept = rate(runs) / rate(alone)
                print(f"| {size} | {job} | {100 * late:.1f} | {share:.0%} | {kept:.0%} |")
                print(summary["frames_by_exit"], summary["frames_by_reason"], file=sys.stderr)
                worst = max(worst, late)
    if worst >= 0.02:
        sys.exit("Target missed: under 2% late")


if __name__ == "__main__":
    main()
