"""Times Y4M through the client and the daemon beside `bench`, and reads the daemon's memory."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from heat_rig import until
from media import ffmpeg
from programs import CLIENT, DAEMON, SAMPLES, Daemon, run

SIZE = "960x540"
ROUNDS = 3
FRAMES = 280
EXITS = (1, 2, 5)


def stream_ms(daemon, clip, exit):
    """A frame's share of the client's whole run, its start included."""
    command = [CLIENT, "upscale", clip, "-", "--exit", str(exit), "--address", daemon.address]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - started) / FRAMES


def bench_ms(exit):
    result = run(DAEMON, "bench", "--size", SIZE, "--exit", exit, "--json", "--seconds", 1)
    return json.loads(result.stdout)["median_ms"]


def main():
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        clip = Path(name, "clip.y4m")
        shape = ("-s", SIZE, "-pix_fmt", "yuv420p", "-frames:v", FRAMES)
        ffmpeg("-i", SAMPLES / "cockatoo.mp4", *shape, clip)
        until(daemon.status, lambda status: status["has_launch_table"])
        print("| Exit | bench, ms | stream, ms | ratio | frames/s |\n" + "| --- " * 5 + "|")
        for exit in EXITS:
            rounds = [(bench_ms(exit), stream_ms(daemon, clip, exit)) for _ in range(ROUNDS)]
            alone, streamed = (statistics.median(times) for times in zip(*rounds, strict=True))
            ratio = statistics.median(streamed / alone for alone, streamed in rounds)
            print(
                f"| {exit} | {alone:.1f} | {streamed:.1f} | {ratio:.2f} | {1000 / streamed:.1f} |"
            )
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        peak_kb = int(status.split("VmHWM:")[1].split()[0])
        print(f"\nThe daemon's peak memory: {peak_kb / 1024:.0f} MB")


if __name__ == "__main__":
    main()
