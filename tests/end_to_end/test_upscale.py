"""`ebbscale upscale` and `status` on ordinary input."""

import contextlib
import json
import os
import pty
import subprocess

import numpy as np
import pytest
from media import (
    LOSSLESS,
    clip,
    difference,
    ffmpeg,
    frame_times,
    luma,
    packets,
    probe,
    psnr,
    shown,
    video_stream,
)
from PIL import Image
from programs import CLIENT, ROOT, SAMPLES, run


def test_a_real_clip_beats_lanczos_and_keeps_its_frames_and_sound(daemon, tmp_path):
    original, small, large = (tmp_path / name for name in ("original.mkv", "small.mkv", "2x.mkv"))
    part = ("-i", SAMPLES / "cockatoo.mp4", "-t", 0.5, "-vf", "crop=640:360", "-pix_fmt", "yuv420p")
    ffmpeg(*part, *LOSSLESS, "-c:a", "copy", original)
    ffmpeg("-i", original, "-vf", "scale=320:180:flags=bicubic", *LOSSLESS, "-c:a", "copy", small)

    daemon.client("upscale", small, large, "--codec", "ffv1")

    truth, ours = luma(original), luma(large)
    lanczos = luma(small, "scale=640:360:flags=lanczos")
    assert len(ours) == len(truth) == 10
    assert psnr(ours, truth) > psnr(lanczos, truth)
    assert packets(large, "a") == packets(small, "a") != []


def test_the_summary_and_status_count_frames_by_exit(daemon, tmp_path):
    before = daemon.status()
    source, output = clip(tmp_path / "in.mp4"), tmp_path / "out.mp4"

    result = daemon.client("upscale", source, output, "--exit", 2, "--json")

    summary = json.loads(result.stdout)
    assert (summary["width"], summary["height"], summary["model"]) == (128, 96, "video")
    assert summary["frames_by_exit"] == [0, 5, 0, 0, 0]
    assert f"using the daemon at {daemon.address}" in result.stderr
    assert "5 at exit 2" in result.stderr
    assert "\r" not in result.stderr
    assert b"crf=18.0" in output.read_bytes()
    after = daemon.status()
    assert after["frames"] == before["frames"] + 5
    assert after["frames_by_exit"][1] == before["frames_by_exit"][1] + 5


def test_status_has_null_for_readings_that_the_machine_lacks(daemon):
    status = daemon.status()
    for key in ("gpu_temp_c", "skin_temp_c", "slope_c_per_s", "headroom", "gpu_mhz"):
        assert status[key] is None
    assert {"throttled", "late_frames", "exit_reason"} <= status.keys()
    assert status["simulated"] is False
    assert f"policy    {status['policy']}\n" in daemon.client("status").stdout


def test_a_terminal_gets_a_progress_bar(daemon, tmp_path):
    screen, terminal = pty.openpty()
    command = [CLIENT, "upscale", clip(tmp_path / "in.mp4"), tmp_path / "out.mp4", "--exit", "3"]
    with subprocess.Popen([*command, "--address", daemon.address], stderr=terminal):
        os.close(terminal)
        text = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                text += chunk
    os.close(screen)
    for part in (b"[#", b"20%", b"left", b"frames/s", b"exit 3/5"):
        assert part in text


@pytest.mark.parametrize(
    ("name", "options", "codec"),
    [
        ("out.mov", (), "h264"),
        ("out.ts", (), "h264"),
        ("out.avi", (), "h264"),
        ("out.webm", (), "vp9"),
        ("out.mp4", ("--codec", "hevc"), "hevc"),
        ("out.mkv", ("--codec", "mpeg4"), "mpeg4"),
    ],
)
def test_the_name_and_codec_choose_the_format(daemon, tmp_path, name, options, codec):
    source, output = clip(tmp_path / "in.mp4", sound=True), tmp_path / name
    daemon.client("upscale", source, output, *options)
    video, sound = probe(output)["streams"]
    assert (video["codec_name"], sound["codec_type"]) == (codec, "audio")
    assert difference(shown(output, 16, 12), shown(source, 16, 12)) < 3


def test_crf_reaches_the_encoder(daemon, tmp_path):
    daemon.client("upscale", clip(tmp_path / "in.mp4"), tmp_path / "out.mp4", "--crf", 30.5)
    assert b"crf=30.5" in (tmp_path / "out.mp4").read_bytes()


@pytest.mark.parametrize(
    ("name", "layout"),
    [("in.mp4", "yuv420p"), ("in.mkv", "yuv420p"), ("in.ts", "yuv420p"), ("in.mkv", "yuv444p")],
)
def test_start_and_duration_cut_between_key_frames(daemon, tmp_path, name, layout):
    counting = "color=size=32x32:rate=10,geq=lum=16+2*N:cb=128:cr=128"
    encoding = ("-c:v", "libx264", "-crf", 5, "-g", 15, "-pix_fmt", layout, "-c:a", "aac")
    source = clip(tmp_path / name, *encoding, pattern=counting, seconds=9, sound=True)
    output = tmp_path / "out.mkv"

    daemon.client("upscale", source, output, "--start", "0:07", "--duration", 0.5, "--crf", 0)

    numbers = (luma(output).mean(axis=(1, 2)) - 16) / 2
    assert numbers.round().tolist() == [70, 71, 72, 73, 74]
    assert frame_times(output) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    sound = packets(output, "a")
    assert sound[0][0] < 0.03
    assert 0.43 < sound[-1][0] < 0.5


def test_a_lossless_picture_gets_the_clean_model(daemon, tmp_path):
    def model_for(name, *options):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
        command = ("upscale", tmp_path / name, tmp_path / "out.png", "-y", "--json", *options)
        return json.loads(daemon.client(*command).stdout)["model"]

    assert model_for("in.png") == "clean"
    assert model_for("in.jpg") == "video"
    assert model_for("in.png", "--model", "video") == "video"


def test_a_private_daemon_gives_the_same_picture_and_leaves_nothing(daemon, tmp_path, short_folder):
    source = tmp_path / "in.png"
    Image.open(SAMPLES / "astronaut.png").crop((200, 80, 264, 128)).save(source)
    daemon.client("upscale", source, tmp_path / "shared.png", "--model", "video")
    environment = {**os.environ, "TMPDIR": str(short_folder)}

    for name, model in (("named.png", "video"), ("file.png", ROOT / "models/video.onnx")):
        result = run(CLIENT, "upscale", source, tmp_path / name, "--model", model, env=environment)
        assert "using a private daemon" in result.stderr
        assert np.array_equal(Image.open(tmp_path / name), Image.open(tmp_path / "shared.png"))
        assert list(short_folder.iterdir()) == []


def test_one_frame_of_a_video_can_be_saved_as_a_picture(daemon, tmp_path):
    source, output = clip(tmp_path / "in.mp4"), tmp_path / "out.png"
    daemon.client("upscale", source, output, "--start", 0.3, "--duration", 0.1)
    assert video_stream(output)["pix_fmt"] == "rgb24"
    distances = [difference(shown(output, 32, 24)[0], frame) for frame in shown(source, 32, 24)]
    assert np.argmin(distances) == 3
