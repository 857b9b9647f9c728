"""`ebbscale play` in a real mpv: seeking, tracks, speed and the original."""

import json
import re
import time

import numpy as np
import pytest
from media import LOSSLESS, clip, difference, ffmpeg, shown
from PIL import Image
from viewer import FPS, beep_times, film, listening, watch

DOUBLED = 320
LONG_GOP = ("-c:v", "libx264", "-preset", "veryfast", "-g", 200, "-sc_threshold", 0)


@pytest.fixture(scope="module")
def half_minute(tmp_path_factory):
    return film(tmp_path_factory.mktemp("films") / "film.mp4", *LONG_GOP)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", LONG_GOP),
        ("in.mkv", (*LONG_GOP, "-c:a", "libopus")),
        ("in.ts", (*LONG_GOP, "-c:a", "aac", "-muxdelay", 0, "-output_ts_offset", 5000)),
        ("open.mkv", ("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=60")),
        ("in.avi", ("-c:v", "mpeg4", "-q:v", 3, "-c:a", "pcm_s16le")),
        ("in.y4m", ()),
    ],
)
def test_seeks_both_ways_land_on_the_right_frame(daemon, short_folder, tmp_path, name, options):
    with watch(daemon, short_folder, film(tmp_path / name, *options)) as mpv:
        assert mpv.shows() == (0, DOUBLED)
        assert mpv["duration"] == pytest.approx(30, abs=0.1)
        begins = mpv["time-pos"]
        for number in (511, 199, 200, 201, 749, 0, 59, 333, 333, 1, 2, 3, 4):
            mpv.seek(begins + number / FPS)
            assert mpv.shows() == (number, DOUBLED)
        mpv.restarting("frame-back-step")
        assert mpv.shows() == (3, DOUBLED)
        summary = json.loads(mpv.quit()[0])
    assert (mpv.process.returncode, summary["damage"], summary["width"]) == (0, None, DOUBLED)


def test_a_variable_rate_keeps_each_frames_time(daemon, short_folder, tmp_path):
    some = "select='lt(mod(n,100),50)+not(mod(n,10))'"
    with watch(
        daemon, short_folder, film(tmp_path / "in.mkv", "-vf", some, "-vsync", "vfr")
    ) as mpv:
        begins = mpv["time-pos"]
        for number, sought in ((649, 649), (170, 163), (301, 301)):
            mpv.seek(begins + sought / FPS)
            assert mpv.shows() == (number, DOUBLED)
            assert mpv["time-pos"] == pytest.approx(begins + number / FPS, abs=0.002)


@pytest.mark.parametrize("name", ["in.mp4", "in.ts"])
def test_the_sound_is_in_step_after_each_seek(daemon, short_folder, tmp_path, name):
    source, heard = film(tmp_path / name, *LONG_GOP, "-c:a", "aac"), short_folder / "heard"
    with watch(daemon, short_folder, source, options=("--pause", listening(heard))) as mpv:
        begins = mpv["time-pos"]
        for second in (20.5, 3.5):
            mpv.seek(second)
            mpv["pause"] = False
            mpv.until(lambda at: mpv["time-pos"] > at, second + 1.2)
            drift = [(time.sleep(0.03), mpv["avsync"])[1] for _ in range(9)]
            mpv["pause"] = True
            assert abs(np.median(drift)) < 0.04
            beeps = beep_times(heard) - begins
            assert round(second + 0.5) in beeps.round()
            assert beeps == pytest.approx(beeps.round(), abs=0.015)
            mpv.seek(0, "relative+exact")
            assert mpv.shows()[0] / FPS == pytest.approx(mpv["time-pos"] - begins, abs=0.002)


def test_the_sound_begins_with_the_picture_within_a_long_packet(daemon, short_folder, tmp_path):
    source, heard = film(tmp_path / "in.mkv", "-c:a", "flac"), short_folder / "heard"
    with watch(daemon, short_folder, source, options=("--pause", listening(heard))) as mpv:
        mpv.seek(13.84)  # its packet has 13.824 to 13.92
        mpv["pause"] = False
        mpv.until(lambda: mpv["time-pos"] > 14.2)
    times = np.array(re.findall(r"pts_time:(\S+)", heard.read_text()), float)
    assert times[times > 10].min() < 13.85


def write_lines(path):
    path.write_text(
        "1\n00:00:02,000 --> 00:00:03,000\nearly\n\n2\n00:00:14,000 --> 00:00:22,000\nlong\n\n"
    )
    return path


def test_subtitles_and_sound_beside_the_file_are_in_step_after_start(
    daemon, short_folder, half_minute, tmp_path
):
    source = tmp_path / "film.mkv"
    ffmpeg("-i", half_minute, "-an", "-c", "copy", source)
    ffmpeg("-i", half_minute, "-vn", tmp_path / "film.flac")
    write_lines(tmp_path / "film.srt")
    options = ("--pause", "--audio-file-auto=exact")
    with watch(
        daemon, short_folder, source, "--start", 20, "--duration", 5, options=options
    ) as mpv:
        assert (mpv.shows(), mpv["time-pos"], mpv["duration"]) == ((500, DOUBLED), 20, 25)
        assert mpv["sub-text"] == "long"
        assert mpv["current-tracks/audio/external-filename"] == str(tmp_path / "film.flac")
        mpv["pause"] = False
        mpv.until(lambda: mpv["time-pos"] > 20.5)
        mpv["pause"] = True
        assert mpv["audio-pts"] == pytest.approx(mpv["time-pos"], abs=0.3)
        mpv.seek(2.4)
        assert (mpv.shows(), mpv["sub-text"]) == ((60, DOUBLED), "early")


@pytest.mark.parametrize(("name", "codec"), [("in.mkv", "srt"), ("in.mp4", "mov_text")])
def test_a_subtitle_that_is_showing_comes_once_after_a_seek(
    daemon, short_folder, half_minute, tmp_path, name, codec
):
    lines, source = write_lines(tmp_path / "words.srt"), tmp_path / name
    ffmpeg("-i", half_minute, "-i", lines, "-c", "copy", "-c:s", codec, source)
    with watch(daemon, short_folder, source, options=("--pause", "--sid=1")) as mpv:
        for second, line in ((20, "long"), (2.4, "early"), (15, "long"), (2.8, "early"), (8, "")):
            mpv.seek(second)
            assert (mpv["sub-text"] or "") == line


@pytest.mark.parametrize(("name", "begins"), [("in.mp4", 0), ("in.mkv", 100)])
def test_one_key_flips_to_the_original_and_back(daemon, short_folder, half_minute, name, begins):
    source = short_folder / name
    ffmpeg("-i", half_minute, "-an", "-c", "copy", "-output_ts_offset", begins, source)
    with watch(daemon, short_folder, source) as mpv:
        mpv.seek(12.04)
        for width in (DOUBLED // 2, DOUBLED) * 2:
            time.sleep(0.3)  # for that long after a seek, mpv puts off the next
            mpv("keypress", "c")
            mpv.until(lambda w: mpv["video-out-params/w"] == w and not mpv["seeking"], width)
            mpv.until(lambda w: mpv.shows()[1] == w, width)
            assert mpv.shows() == (301, width)


def test_a_file_that_is_deleted_plays_on(daemon, short_folder, tmp_path):
    with watch(daemon, short_folder, film(tmp_path / "in.mp4", seconds=4)) as mpv:
        (tmp_path / "in.mp4").unlink()
        for number in (80, 2, 90, 0):
            mpv.seek(number / FPS)
            assert mpv.shows() == (number, DOUBLED)


def test_the_users_own_cache_setting_holds(daemon, short_folder, half_minute):
    with watch(daemon, short_folder, half_minute, options=("--pause", "--cache-secs=5")) as mpv:
        assert mpv["cache-secs"] == 5


def test_another_sound_track_repeats_nothing(daemon, short_folder, half_minute, tmp_path):
    source = tmp_path / "in.mkv"
    ffmpeg("-i", half_minute, "-map", 0, "-map", "0:a", "-c", "copy", source)
    with watch(daemon, short_folder, source, "--start", 10, options=()) as mpv:
        mpv["aid"] = 2
        times = [mpv["time-pos"]]
        mpv.until(lambda: times.append(mpv["time-pos"]) or times[-1] > 15)
        assert np.diff(times).min() > -0.1
        assert mpv["current-tracks/audio/id"] == 2


def test_the_exit_gives_way_to_the_players_speed(daemon, short_folder, tmp_path):
    source = film(tmp_path / "in.mp4", "-preset", "ultrafast", seconds=12, size="640x360")
    with watch(daemon, short_folder, source, options=("--pause", "--speed=0.01")) as mpv:
        mpv.until(lambda: mpv["demuxer-cache-idle"])
        deepest_before = daemon.status()["frames_by_exit"][-1]
        assert daemon.status()["reason_code"] == "deepest"
        mpv["speed"], mpv["pause"] = 20, False
        summary = json.loads(mpv.process.communicate(timeout=120)[0])
    assert summary["frames"] == 12 * FPS
    assert summary["frames_by_exit"][-1] >= 3 * FPS
    assert daemon.status()["frames_by_exit"][-1] - deepest_before < FPS


def test_a_pause_stops_the_work(daemon, short_folder, half_minute):
    with watch(daemon, short_folder, half_minute) as mpv:
        mpv.until(lambda: mpv["demuxer-cache-idle"])
        time.sleep(2)
        summary = json.loads(mpv.quit()[0])
    # mpv keeps three seconds, and the socket a few megabytes.
    assert 3 * FPS <= summary["frames"] < 8 * FPS


@pytest.mark.parametrize("layout", ["yuv420p", "yuv444p10le", "gray"])
def test_mpv_shows_every_frame_and_plays_the_sound(daemon, tmp_path, layout):
    source = clip(tmp_path / "in.mkv", *LOSSLESS, "-pix_fmt", layout, "-c:a", "flac", sound=True)
    words = ("--no-config", "--vo=image", "--vo-image-format=png", "--ao=pcm", "--framedrop=no")
    options = [f"--player-option={word}" for word in (*words, "--ao-pcm-file=heard.wav")]

    daemon.client("play", source, "--exit", 1, "--player", "mpv", *options, cwd=tmp_path)

    seen = [
        Image.open(picture).convert("RGB").reduce(8) for picture in sorted(tmp_path.glob("*.png"))
    ]
    assert difference(seen, shown(source, 16, 12)) < 3
    heard, sound = (
        ffmpeg("-i", path, "-f", "s16le", "-") for path in (tmp_path / "heard.wav", source)
    )
    assert heard == sound
