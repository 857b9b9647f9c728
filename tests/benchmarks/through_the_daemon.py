"""Times Y4M through the client and the daemon beside `bench`, and reads the daemon's memory."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from media import ffmpeg
from programs import CLIENT, DAEMON, SAMPLES, Daemon, run

SIZE = "960x540"
ROUNDS = 3
FRAMES_BY_EXIT = {1: 280, 2: 280, 5: 100}


def stream_ms(daemon, clip, exit, frames):
    command = [CLIENT, "upscale", clip, "-", "--exit", str(exit), "--address", daemon.address]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - started) / frames


def bench_ms(exit):
    result = run(DAEMON, "bench", "--size", SIZE, "--exit", exit, "--json")
    return json.loads(result.stdout)["median_ms"]


def main():
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        print("| Exit | bench, ms | stream, ms | ratio | frames/s |\n" + "| --- " * 5 + "|")
        for exit, frames in FRAMES_BY_EXIT.items():
            clip = Path(name, f"{exit}.y4m")
            shape = ("-s", SIZE, "-pix_fmt", "yuv420p", "-frames:v", frames)
            ffmpeg("-i", SAMPLES / "cockatoo.mp4", *shape, clip)
            rounds = [
                (bench_ms(exit), stream_ms(daemon, clip, exit, frames)) for _ in range(ROUNDS)
            ]
            alone, streamed = (statistics.median(times) for times in zip(*rounds, strict=True))
            figures = (
                f"{alone:.1f} | {streamed:.1f} | {streamed / alone:.2f} | {1000 / streamed:.1f}"
            )
            print(f"| {exit} | {figures} |", flush=True)
        peak_kb = (
            Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        )
        print(f"\nThe daemon's peak memory: {int(peak_kb) / 1024:.0f} MB")


if __name__ == "__main__":
    main()
