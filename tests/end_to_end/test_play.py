"""`ebbscale play`, through a pipe: into stand-in players that record it, and into ffplay."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from heat_rig import until
from media import (
    LOSSLESS,
    PATTERN,
    clip,
    difference,
    ffmpeg,
    frame_times,
    luma,
    packets,
    probe,
    shown,
    video_stream,
)
from PIL import Image
from programs import CLIENT, run
from slow_link import SlowLink

RECORD = "cat > recording.mkv"
# Few of these fill a pipe.
LARGE = "testsrc2=size=320x240:rate=10"


class Players:
    """A folder of stand-in players, which is all that the client finds on its PATH."""

    def __init__(self, folder, daemon):
        self.folder = folder
        self.address = daemon.address
        self.recording = folder / "recording.mkv"
        self.options = {"env": {**os.environ, "PATH": str(folder / "bin")}, "cwd": folder}
        (folder / "bin").mkdir()

    def install(self, name="ffplay", script=RECORD):
        program = self.folder / "bin" / name
        preamble = f'#!/bin/sh\nPATH=/usr/bin:/bin\nprintf "%s\\n" "$@" > {name}.words\n'
        program.write_text(f"{preamble}echo $$ > pid\necho chatter\n{script}\n")
        program.chmod(0o755)

    def words(self, name):
        return (self.folder / f"{name}.words").read_text().splitlines()

    def running(self):
        return os.path.exists(f"/proc/{(self.folder / 'pid').read_text().strip()}")

    def play(self, *arguments, status=0):
        command = (CLIENT, "play", *arguments, "--address", self.address)
        return run(*command, status=status, **self.options)

    def start(self, *arguments):
        command = [CLIENT, "play", *map(str, arguments), "--json", "--address", self.address]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes, **self.options)


@pytest.fixture
def players(tmp_path, daemon):
    return Players(tmp_path, daemon)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("steady.mp4", ()),
        ("uneven.mkv", ("-vf", "settb=1/1000,setpts=N*N*11", "-enc_time_base:v", "1:1000")),
        ("late.ts", ("-c:v", "libx264", "-c:a", "ac3")),
    ],
)
def test_the_player_gets_every_timestamp_and_the_sound(players, tmp_path, name, options):
    source = clip(tmp_path / name, *options, "-vsync", "passthrough", seconds=1, sound=True)
    players.install()

    summary = json.loads(players.play(source, "--json", "--exit", 2).stdout)

    recording, times = players.recording, frame_times(source)
    assert (summary["player"], summary["frames"]) == ("ffplay", 10)
    assert summary["elapsed_s"] >= times[-1] - times[0]
    assert (video_stream(recording)["width"], video_stream(recording)["height"]) == (128, 96)
    assert frame_times(recording) == pytest.approx(times, abs=0.001)
    assert difference(shown(recording, 16, 12), shown(source, 16, 12)) < 2
    heard, sound = packets(recording, "a"), packets(source, "a")
    assert [data for _, data in heard] == [data for _, data in sound]
    assert [at for at, _ in heard[1:]] == pytest.approx([at for at, _ in sound[1:]], abs=0.001)


def test_sound_that_the_file_keeps_late_comes_with_its_frame(players, tmp_path):
    source = clip(tmp_path / "in.mov", "-chunk_duration", 900_000, "-bf", 0, seconds=2, sound=True)

    def worst_lag_s(path):
        found = probe(path, "-show_packets")["packets"]
        times = np.array([float(packet.get("dts_time", 0)) for packet in found])
        return (np.maximum.accumulate(times) - times).max()

    players.install()
    players.play(source)
    assert worst_lag_s(source) > 0.5
    assert worst_lag_s(players.recording) < 0.25


def test_frames_do_not_wait_for_a_subtitle_that_is_far_off(players, tmp_path):
    (tmp_path / "words.srt").write_text("1\n00:01:00,000 --> 00:01:01,000\nhello\n\n")
    source = tmp_path / "in.mkv"
    slides = "testsrc2=size=64x48:rate=1/60"
    ffmpeg("-f", "lavfi", "-t", 120, "-i", slides, "-i", tmp_path / "words.srt", source)
    players.install()
    with players.start(source) as client:
        recording, so_far = players.recording, tmp_path / "so far.mkv"
        until(lambda: recording.exists() and recording.stat().st_size > 128 * 96 * 1.5, bool)
        so_far.write_bytes(recording.read_bytes())  # the next frame goes out as it stops
        client.terminate()
    assert len(frame_times(so_far)) == 1
    assert probe(so_far)["streams"][1]["codec_type"] == "subtitle"


def test_a_skipped_frame_repeats_the_last_picture_at_its_own_time(players, tmp_path):
    counting = "color=size=16x16:rate=1000,geq=lum=20+10*N:cb=128:cr=128,scale=1280:720"
    source = clip(tmp_path / "in.mkv", *LOSSLESS, pattern=counting, seconds=0.012)
    players.install()

    summary = json.loads(players.play(source, "--json").stdout)

    numbers = [round((picture.mean() - 20) / 10) for picture in luma(players.recording)]
    repeats = [n for n, number in enumerate(numbers) if number != n]
    assert frame_times(players.recording) == frame_times(source)
    assert [numbers[n] for n in repeats] == [numbers[n - 1] for n in repeats]
    assert len(repeats) == summary["skipped_frames"] > 0


def test_the_exit_gives_way_to_the_frame_rate(players, tmp_path):
    players.install(script="cat > /dev/null")
    fast = clip(tmp_path / "in.y4m", pattern="testsrc2=size=640x360:rate=250", seconds=0.3)
    *shallower, deepest = json.loads(players.play(fast, "--json").stdout)["frames_by_exit"]
    assert sum(shallower) > deepest


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_shape_and_way_up_reach_the_player(players, tmp_path, degrees):
    source = tmp_path / "turned.mp4"
    upright = clip(tmp_path / "in.mp4", "-vf", "setsar=4/3", seconds=0.2)
    ffmpeg("-i", upright, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", source)
    players.install()
    players.play(source)
    shape = video_stream(players.recording)["display_aspect_ratio"]
    assert shape == ("9:16" if degrees == 90 else "16:9")
    assert difference(shown(players.recording, 8, 8), shown(source, 8, 8)) < 3


def test_hdr_reaches_the_player(players, tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    encoder = ("-c:v", "libx265", "-x265-params", f"master-display={display}:max-cll=1000,400")
    tags = ("-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", "smpte2084")
    players.install()
    players.play(clip(tmp_path / "in.mp4", "-pix_fmt", "yuv420p10le", *tags, *encoder, seconds=0.2))
    stream = video_stream(players.recording)
    kept = [stream[key] for key in ("pix_fmt", "color_space", "color_primaries", "color_transfer")]
    assert kept == ["yuv420p10le", "bt2020nc", "bt2020", "smpte2084"]
    data = {key: value for side in stream["side_data_list"] for key, value in side.items()}
    assert (data["max_luminance"], data["max_content"]) == ("1000/1", 1000)


def test_a_pause_stops_the_clock_and_is_not_the_links_fault(players, tmp_path):
    players.install(script=f"sleep 4; date +%s.%N > resumed; {RECORD}")
    result = players.play(clip(tmp_path / "in.mp4", pattern=LARGE, seconds=7), "--exit", 1)
    # The pipe and the queues hold seven frames. The other 63 are not rushed through.
    assert time.time() - float((tmp_path / "resumed").read_text()) > 4.8
    assert len(frame_times(players.recording)) == 70
    assert "too slow" not in result.stderr


def test_closing_the_player_ends_it_well(players, tmp_path):
    players.install(script="head -c 1000000 > /dev/null")
    result = players.play(clip(tmp_path / "in.mp4", pattern=LARGE, seconds=3), "--json")
    assert 0 < json.loads(result.stdout)["frames"] < 30
    assert "played" in result.stderr


@pytest.mark.parametrize("seconds", [0.1, 3])
def test_a_signal_closes_a_player_that_is_paused(players, tmp_path, seconds):
    players.install(script="head -c 10000 > /dev/null; touch paused; exec sleep 600")
    with players.start(clip(tmp_path / "in.mp4", pattern=LARGE, seconds=seconds)) as client:
        until((tmp_path / "paused").exists, bool)
        time.sleep(0.5)
        client.send_signal(signal.SIGTERM)
        assert client.wait(timeout=120) == 0
    assert not players.running()


def test_a_player_that_fails_is_named(players, tmp_path):
    players.install(script="exit 2")
    assert "ffplay failed with status 2" in players.play(clip(tmp_path / "in.mp4"), status=1).stderr


def test_no_daemon_leaves_no_player(players, tmp_path):
    players.install(script="exec sleep 600")
    players.address = "unix:nothing"
    # The player shares stderr, so this would not return while it ran.
    assert "cannot reach" in players.play(clip(tmp_path / "in.mp4"), status=1).stderr


def test_the_player_is_mpv_or_ffplay_or_the_one_named(players, tmp_path):
    source = clip(tmp_path / "in.mp4", seconds=0.1).rename(tmp_path / "$(x) ${y}.mp4")
    [line] = players.play(source, status=1).stderr.splitlines()
    assert "cannot find mpv or ffplay" in line
    assert "cannot run the player 'vlc'" in players.play(source, "--player", "vlc", status=1).stderr

    for name, options in (("ffplay", ()), ("vlc", ("--player", "vlc"))):
        players.install(name)
        result = players.play("--player-option=--one word", source, "--json", *options)
        assert json.loads(result.stdout)["player"] == name
        assert players.words(name)[-2:] == ["--one word", "-"]
    assert {source.name, "-autoexit"} <= set(players.words("ffplay"))

    # This one runs no script, so it is started again with the pipe.
    players.install("mpv")
    assert json.loads(players.play(source, "--json").stdout)["player"] == "mpv"
    assert players.words("mpv")[-2:] == [f"--force-media-title={source.name}", "-"]
    assert frame_times(players.recording) == frame_times(source)


def test_several_inputs_get_a_player_each(players, tmp_path):
    sources = [clip(tmp_path / f"{n}.mp4", seconds=n / 10) for n in (2, 3)]
    players.install(script="cat > recording-$4.mkv")
    assert json.loads(players.play(*sources, "--json").stdout)["frames"] == 5
    assert [len(frame_times(tmp_path / f"recording-{n}.mp4.mkv")) for n in (2, 3)] == [2, 3]
    assert "cannot read 'typo.mp4'" in players.play(*sources, "typo.mp4", status=1).stderr


@pytest.mark.parametrize(("rate", "channels"), [(48000, 2), (44100, 1), (22050, 6), (48000, 8)])
def test_a_transport_streams_aac_reaches_the_player(players, tmp_path, rate, channels):
    sound = ("-c:a", "aac", "-ar", rate, "-ac", channels)
    source = clip(tmp_path / "in.ts", "-c:v", "libx264", *sound, sound=True)
    players.install()
    players.play(source)
    heard, sound = (ffmpeg("-i", path, "-f", "s16le", "-") for path in (players.recording, source))
    assert heard == sound


def test_a_pictures_window_stays_open(players, tmp_path):
    Image.new("RGB", (9, 7), (200, 30, 90)).save(tmp_path / "in.png")
    players.install()
    players.play(tmp_path / "in.png")
    assert "-autoexit" not in players.words("ffplay")
    assert shown(players.recording, 2, 2)[0, 0, 0] == pytest.approx([200, 30, 90], abs=2)


def test_a_slow_link_is_named(players, daemon, tmp_path, short_folder):
    players.install()
    players.address = SlowLink(short_folder, daemon, 0.2).address
    source = clip(tmp_path / "in.mp4", pattern=f"{PATTERN},fps=50", seconds=0.2)
    assert (
        "needs 1.2 MB/s and gets 0."
        in players.play(source, "--exit", 1, "--transport=bytes").stderr
    )


def test_ffplay_decodes_every_frame_and_ends(daemon, tmp_path):
    words = ("-loglevel", "info", "-vf", "showinfo", "-noframedrop")
    result = daemon.client(
        *("play", clip(tmp_path / "in.mp4", sound=True), "--player", "ffplay"),
        *(f"--player-option={word}" for word in words),
        env={**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
    )
    assert result.stderr.count("s:128x96") == 5
    assert "Audio: aac" in result.stderr
