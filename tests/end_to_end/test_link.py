"""The link's time is told from the device's, and only a slow link is blamed."""

import json
import re
import subprocess
import time

import numpy as np
import pytest
from media import clip, luma, with_grey_chroma, y4m
from programs import CLIENT, run
from slow_link import SlowLink

# A 64x48 frame of 4:2:0, and the four times as much that comes back.
FRAME_MB = 5 * 64 * 48 * 1.5 / 1e6
COMPLAINT = "the link is too slow"


def through(link, source, *options):
    command = (
        "upscale",
        source,
        source.with_name("out.y4m"),
        "--json",
        "--transport=bytes",
        *options,
    )
    result = run(CLIENT, *command, "--address", link.address)
    return json.loads(result.stdout), result.stderr


def test_the_summary_puts_a_slow_links_time_on_the_link(daemon, tmp_path, short_folder):
    source = clip(tmp_path / "in.y4m", seconds=1)
    summary, said = through(SlowLink(short_folder, daemon, 0.2), source, "--exit", 1)

    assert summary["mean_gpu_ms"] < summary["mean_link_ms"]
    # A frame that waits behind another is not counted twice.
    assert 10 * summary["mean_link_ms"] <= 1000 * summary["elapsed_s"]
    assert summary["link_mb_per_s"] == pytest.approx(1000 * FRAME_MB / summary["mean_link_ms"])
    assert summary["link_mb_per_s"] < 0.3
    times = f"{summary['mean_gpu_ms']:.1f} ms on the device, and {summary['mean_link_ms']:.1f} ms"
    assert f"{times} on the link at {summary['link_mb_per_s']:.2f} MB/s" in said
    assert COMPLAINT not in said  # it is not live, so no rate is needed


def test_a_live_stream_on_a_slow_link_gives_both_rates_once(daemon, tmp_path, short_folder):
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=64x48:rate=50", seconds=0.3)
    summary, said = through(SlowLink(short_folder, daemon, 0.2), source, "--live", "--exit", 1)

    [(needed, got)] = re.findall(rf"{COMPLAINT}.* needs ([\d.]+) MB/s and gets ([\d.]+) MB/s", said)
    assert float(needed) == round(50 * FRAME_MB, 1)
    assert 0 < float(got) < 0.3
    rates = {"needed_mb_per_s": float(needed), "got_mb_per_s": float(got)}
    assert summary["slow_link"] == pytest.approx(rates, abs=0.05)
    assert summary["frames"] == 15
    assert summary["late_frames"] > 10
    assert "USB" not in said  # the socket is local


def test_a_slow_link_costs_frames_but_the_picture_goes_on(daemon, tmp_path, short_folder):
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=64x48:rate=50", seconds=4)
    summary, said = through(SlowLink(short_folder, daemon, 0.2), source, "--live")
    assert summary["skipped_frames"] > 100
    assert COMPLAINT in said
    assert len({picture.tobytes() for picture in luma(tmp_path / "out.y4m")[-100:]}) > 1


def test_a_slow_device_is_not_taken_for_a_slow_link(daemon, tmp_path):
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=960x540:rate=500", seconds=0.03)
    summary, _ = through(daemon, source, "--live", "--exit", 5)
    assert summary["late_frames"] > 10
    assert summary["slow_link"] is None


def test_a_slow_source_is_not_taken_for_a_slow_link(daemon):
    header, frame = y4m([with_grey_chroma(np.full((48, 64), 100))]).split(b"\n", 1)
    command = [CLIENT, "upscale", "-", "-", "--live", "--exit", "1", "--address", daemon.address]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as client:
        client.stdin.write(header + b"\n")
        for _ in range(10):
            client.stdin.write(frame)
            time.sleep(0.2)
        said = client.communicate(timeout=120)[1].decode()
    assert "10 frames" in said
    assert COMPLAINT not in said


def test_a_slow_reader_is_not_taken_for_a_slow_link(daemon, tmp_path):
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=320x240:rate=25", seconds=0.6)
    command = [CLIENT, "upscale", source, "-", "--live", "--exit", "1", "--address", daemon.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
        while client.stdout.read(640 * 480 * 3 // 2):
            time.sleep(0.15)
        said = client.stderr.read().decode()
    assert "15 frames" in said
    assert COMPLAINT not in said
