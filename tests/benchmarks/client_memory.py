"""The client's peak memory for a video and for one ten times as long, and how soon it refuses a
frame that is over the limit."""

import sys
import tempfile
import time
from pathlib import Path

from media import ffmpeg
from memory_rig import capped, measure, write_oversized
from programs import Daemon

SHORT_S = 20
MOST_GROWTH = 1.05
SLOWEST_REFUSAL_S = 1
# What is in the file, the output's extension, and whether the video lasts as long as the sound.
CASES = (
    ("video alone", "mp4", True),
    ("sound and sparse subtitles", "mkv", True),
    ("sound and sparse subtitles", "mp4", True),
    ("sound that outlasts the video", "mkv", False),
    ("sound that outlasts the video", "webm", False),
)


def write_parts(folder):
    """Two seconds of video, two of sound, and one subtitle."""
    ffmpeg("-f", "lavfi", "-t", 2, "-i", "testsrc2=size=160x96:rate=2", folder / "video.mkv")
    sound = ("-ac", 2, "-c:a", "libopus", "-b:a", "500k", "-vbr", "off")
    ffmpeg("-f", "lavfi", "-t", 2, "-i", "anoisesrc", *sound, folder / "sound.mka")
    (folder / "words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nThe only line.\n\n")


def write_film(folder, seconds, with_tracks, whole_video):
    repeated = ("-stream_loop", seconds // 2 - 1)
    video = (*(repeated if whole_video else ()), "-i", "video.mkv")
    tracks = (*repeated, "-i", "sound.mka", "-i", "words.srt") if with_tracks else ()
    ffmpeg(*video, *tracks, "-c", "copy", "-y", "in.mkv", cwd=folder)


def growth_holds(daemon, folder):
    print(f"| Input | Output | {SHORT_S} s, MB | {10 * SHORT_S} s, MB | Ratio |")
    print("| --- " * 5 + "|")
    write_parts(folder)
    worst = 0
    for name, extension, whole_video in CASES:
        peaks_mb = []
        for seconds in (SHORT_S, 10 * SHORT_S):
            write_film(folder, seconds, "sound" in name, whole_video)
            files = (folder / "in.mkv", folder / f"out.{extension}", "-y")
            peaks_mb.append(measure(daemon, *files, "--exit=1")[1])
        short, long = peaks_mb
        worst = max(worst, long / short)
        print(
            f"| {name} | {extension} | {short:.1f} | {long:.1f} | {long / short:.2f} |", flush=True
        )
    return worst <= MOST_GROWTH


def refusals_hold(daemon, folder):
    peaks_mb, times_s = [], []
    for path in write_oversized(folder):
        started = time.perf_counter()
        peaks_mb.append(measure(daemon, path, folder / "no.mp4", status=1, preexec_fn=capped)[1])
        times_s.append(time.perf_counter() - started)
    print(f"\n{len(times_s)} oversized inputs, under a 2 GB cap:", end=" ")
    print(f"refused within {max(times_s):.2f} s and {max(peaks_mb):.0f} MB")
    return max(times_s) <= SLOWEST_REFUSAL_S


def main():
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        held = [growth_holds(daemon, Path(name)), refusals_hold(daemon, Path(name))]
    sys.exit(0 if all(held) else "a target was missed")


if __name__ == "__main__":
    main()
