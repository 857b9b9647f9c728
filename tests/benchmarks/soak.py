"""Many short streams by every transport, with clients killed. Prints what the daemon holds."""

import argparse
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from heat_rig import Api, until
from programs import CLIENT, Daemon, preloading

SIZES = [(32, 24), (48, 20), (17, 33), (64, 36)]
FRAMES = 120  # of a stream; enough to make up for those that are killed
KILLED_SHARE = 0.25
PARTS = 5


def write_clip(folder, width, height):
    frame = b"FRAME\n" + np.random.default_rng(1).bytes(width * height)
    path = folder / f"{width}.y4m"
    path.write_bytes(f"YUV4MPEG2 W{width} H{height} F30:1 Cmono\n".encode() + frame * FRAMES)
    return path


def run_client(daemon, clips, seed):
    dice = random.Random(seed)
    deadline = dice.choice([[], ["--deadline-ms", "500"], ["--exit", "1"]])
    command = [CLIENT, "upscale", dice.choice(clips), "-", "--address", daemon.address, *deadline]
    command += ["--transport", dice.choice(["auto", "bytes", "packed"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as client:
        if dice.random() < KILLED_SHARE:
            client.stdout.read(dice.randrange(200_000))
            client.kill()
        client.stdout.read()
    assert client.returncode in (0, -9)
    return client.returncode != 0


def holdings(daemon, telemetry, count_file):
    """Once the daemon has been idle for long enough to give its frame memory back."""
    frames = until(telemetry.status, lambda status: status.streams == 0).frames
    time.sleep(7)
    process = Path(f"/proc/{daemon.process.pid}")
    resident_kb = int((process / "status").read_text().split("VmRSS:")[1].split()[0])
    counts = [len(list((process / kind).iterdir())) for kind in ("fd", "task")]
    return frames, f"{resident_kb / 1024:.1f}", *counts, np.fromfile(count_file, np.int64)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--streams", type=int, default=1000, help="after a tenth as many to warm up"
    )
    total = parser.parse_args().streams
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clips = [write_clip(folder, *size) for size in SIZES]
        (count_file := folder / "count").write_bytes(bytes(8))
        env = preloading("counting_driver", DRIVER_COUNT=count_file)
        with Daemon(folder, env=env) as daemon, ThreadPoolExecutor(4) as pool:
            telemetry, done, killed = Api(daemon), 0, 0
            until(telemetry.status, lambda status: status.launch.has_table)
            print("| Streams | Killed | Frames | MB | Descriptors | Threads | OpenCL objects |")
            print("| --- " * 7 + "|")
            for count in [total // 10] + [total // PARTS] * PARTS:
                seeds = range(done, done := done + count)
                killed += sum(pool.map(lambda seed: run_client(daemon, clips, seed), seeds))
                row = (done, killed, *holdings(daemon, telemetry, count_file))
                print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
