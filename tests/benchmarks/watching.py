"""`ebbscale play` in a real mpv: how soon the picture is back after a seek, beside mpv alone; how
far the sound strays; and the client's memory over an hour's film with 100 seeks."""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from media import ffmpeg
from programs import SAMPLES, Daemon
from viewer import BEEPS, FPS, Mpv, numbered, start, watch

SLOWEST_SEEK_S = 0.5
MOST_DRIFT_S = 0.04
MOST_GROWTH = 1.05
HOUR_S = 3600
WATCHED_S = 4


def write_film(folder, width, height, minutes):
    """Real footage with grain, and the frame's number along the top: ten seconds with one key
    frame, x264's longest by default, over and over."""
    footage = ("-stream_loop", -1, "-i", SAMPLES / "cockatoo.mp4")
    numbers = ("-f", "lavfi", "-i", numbered(f"{width}x{height // 8}"))
    chain = f"[0:v]scale={width}:{height},setsar=1,fps={FPS},noise=alls=6:allf=t[v];[v][1]overlay"
    coding = ("-preset", "veryfast", "-sc_threshold", 0, "-pix_fmt", "yuv420p", "-t", 10)
    piece, film = folder / "piece.mp4", folder / f"{height}p.mkv"
    ffmpeg(*footage, *numbers, "-filter_complex", chain, "-an", *coding, "-y", piece)
    sound = ("-f", "lavfi", "-t", 60 * minutes, "-i", BEEPS)
    repeated = ("-stream_loop", 6 * minutes - 1, "-i", piece)
    ffmpeg(*repeated, *sound, "-c:v", "copy", "-c:a", "flac", "-y", film)
    return film


def seek_s(mpv, number):
    """Seeks exactly, and checks the frame."""
    began = time.perf_counter()
    mpv.seek(number / FPS)
    taken = time.perf_counter() - began
    if mpv["pause"]:
        assert mpv.shows(strip=1 / 8)[0] == number % (10 * FPS)
    return taken


def seeks_s(mpv, paused):
    mpv["pause"] = paused
    dice = random.Random(1)
    return [(time.sleep(0.5), seek_s(mpv, dice.randrange(55 * FPS)))[1] for _ in range(20)]


def seeks_hold(daemon, folder):
    print("| Film | Paused, ms | Playing, ms | mpv alone, playing, ms |\n" + "| --- " * 4 + "|")
    slowest = 0
    for width, height in ((640, 360), (960, 540), (1280, 720), (1920, 1080)):
        film = write_film(folder, width, height, 1)
        with watch(daemon, folder, film) as mpv:
            times = [seeks_s(mpv, paused) for paused in (True, False)]
        slowest = max(slowest, np.max(times))
        with Mpv(folder, start(["mpv", *Mpv.options(folder), film])) as mpv:
            times.append(seeks_s(mpv, paused=False))
        cells = (f"{1000 * np.median(each):.0f}, at most {1000 * max(each):.0f}" for each in times)
        print(f"| {height}p | {' | '.join(cells)} |", flush=True)
    return slowest <= SLOWEST_SEEK_S


def resident_mb(process):
    return (
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


def hour_holds(daemon, folder):
    film, dice = write_film(folder, 960, 540, HOUR_S // 60), random.Random(2)
    memory, drift, stalls = [], [], 0
    with watch(daemon, folder, film, options=()) as mpv:
        for _ in range(100):
            number = dice.randrange(int(HOUR_S - WATCHED_S - 10) * FPS)
            seek_s(mpv, number)
            while (at := mpv["time-pos"] - number / FPS) < WATCHED_S:
                time.sleep(0.1)
                if at > 0.2:
                    drift.append(abs(mpv["avsync"]))
                    stalls += mpv["paused-for-cache"]
            memory.append(resident_mb(mpv.process))
        summary = json.loads(mpv.quit()[0])
    early, late = np.median(memory[10:30]), np.median(memory[-20:])
    print(f"\nAn hour of 540p, with {WATCHED_S:g} s watched after each of 100 seeks:")
    print(f"client {early:.1f} MB after seeks 11 to 30, {late:.1f} MB after the last 20,", end=" ")
    print(f"at most {max(memory):.1f} MB; sound at most {1000 * max(drift):.1f} ms off")
    print(f"stalled for {stalls / 10:.1f} s; frames by exit {summary['frames_by_exit']},", end=" ")
    print(f"{summary['late_frames']} late")
    return late / early <= MOST_GROWTH and max(drift) <= MOST_DRIFT_S


def play_through_holds(daemon, folder):
    """Every frame of an hour, small and fast."""
    memory, options = [], ("--speed=30", "--keep-open")
    with watch(daemon, folder, write_film(folder, 160, 96, HOUR_S // 60), options=options) as mpv:
        for at in (HOUR_S / 10, HOUR_S - 10):
            while mpv["time-pos"] < at:
                time.sleep(0.1)
            memory.append(resident_mb(mpv.process))
    print(f"\nAn hour of 96p, played through: client {memory[0]:.1f} MB, then {memory[1]:.1f} MB")
    return memory[1] / memory[0] <= MOST_GROWTH


def main():
    parts = {"seeks": seeks_hold, "hour": hour_holds, "through": play_through_holds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        held = [parts[part](daemon, Path(name)) for part in ([only] if only else parts)]
    sys.exit(0 if all(held) else "a target was missed")


if __name__ == "__main__":
    main()
