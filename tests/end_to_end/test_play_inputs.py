"""What `ebbscale play` opens in a real mpv: URLs, HLS, playlists, pipes, and what it refuses."""

import json
import os
import signal
import subprocess
import time

import pytest
from media import clip, ffmpeg, frame_times
from PIL import Image
from programs import Daemon, run
from viewer import FPS, HEADLESS, film, number_in, play_command, watch, web_server

DOUBLED = 320
HLS = ("-c:v", "libx264", "-g", 50, "-sc_threshold", 0, "-hls_time", 2)


def play_through(daemon, folder, *arguments, status=0, **settings):
    """Returns the result, and the number and the width of each frame that mpv showed."""
    options = (*HEADLESS, "--vo=image", f"--vo-image-outdir={folder}/seen", "--framedrop=no")
    command = play_command(daemon, *arguments, "--exit", 1, options=options)
    result = run(*command, status=status, errors="replace", **settings)
    pictures = map(Image.open, sorted(folder.glob("seen/*")))
    return result, [(number_in(picture), picture.width) for picture in pictures]


def doubled(seconds, first=0):
    return [(number, DOUBLED) for number in range(first, round(seconds * FPS))]


@pytest.mark.parametrize("segments", ["mpegts", "fmp4"])
def test_hls_plays_through_and_seeks(daemon, short_folder, tmp_path, segments):
    options = ("-hls_segment_type", segments, "-hls_playlist_type", "vod")
    ffmpeg("-i", film(tmp_path / "in.mp4", seconds=7), *HLS, *options, "in.m3u8", cwd=tmp_path)
    with web_server(tmp_path) as (site, _):
        assert play_through(daemon, tmp_path, f"{site}/in.m3u8")[1] == doubled(7)
        with watch(daemon, short_folder, f"{site}/in.m3u8") as mpv:
            begins = mpv["time-pos"]
            for number in (160, 99, 100, 3, 174):
                mpv.seek(begins + number / FPS)
                assert mpv.shows() == (number, DOUBLED)
            assert mpv["audio-codec-name"] == "aac"


def test_only_one_of_the_sizes_that_hls_offers_is_fetched(daemon, tmp_path):
    lines = ["#EXTM3U"]
    for name, size in (("small", "80x48"), ("large", "160x96")):
        film(tmp_path / f"{name}.m3u8", *HLS, "-hls_playlist_type", "vod", seconds=12, size=size)
        lines += [f"#EXT-X-STREAM-INF:BANDWIDTH=9999,RESOLUTION={size}", f"{name}.m3u8"]
    (tmp_path / "all.m3u8").write_text("\n".join(lines) + "\n")
    with web_server(tmp_path) as (site, asked):
        command = play_command(daemon, f"{site}/all.m3u8", options=(*HEADLESS, "--speed=10"))
        summary = json.loads(run(*command).stdout)
    assert (summary["width"], summary["frames"], summary["notes"]) == (DOUBLED, 12 * FPS, [])
    assert asked.count("/large5.ts") == 1
    assert "/small5.ts" not in asked


def test_live_hls_plays_until_it_ends(daemon, short_folder, tmp_path):
    playlist = film(tmp_path / "in.m3u8", *HLS, "-hls_time", 1, "-g", 25, seconds=5)
    whole = playlist.read_text()
    playlist.write_text(whole[: whole.index("in2.ts")] + "in2.ts\n")
    with (
        web_server(tmp_path) as (site, _),
        watch(daemon, short_folder, f"{site}/in.m3u8", options=()) as mpv,
    ):
        assert (mpv["seekable"], mpv.shows()[1]) == (False, DOUBLED)
        (tmp_path / "whole").write_text(whole)
        (tmp_path / "whole").replace(playlist)
        summary = json.loads(mpv.process.communicate(timeout=120)[0])
    assert (summary["frames"], mpv.process.returncode) == (5 * FPS, 0)


def test_a_url_seeks_and_flips_whatever_the_proxy(daemon, short_folder, tmp_path):
    film(tmp_path / "in.mp4")
    with web_server(tmp_path) as (site, _), web_server(short_folder) as (proxy, proxied):
        site = site.replace("127.0.0.1", "localhost")
        env = {**os.environ, "http_proxy": proxy, "no_proxy": "localhost"}
        with watch(daemon, short_folder, f"{site}/in.mp4", env=env) as mpv:
            for number in (700, 30):
                mpv.seek(number / FPS)
                assert mpv.shows() == (number, DOUBLED)
            mpv("keypress", "c")
            mpv.until(lambda: mpv["video-out-params/w"] == 160 and mpv.shows() == (30, 160))
    assert proxied == []


def test_a_playlist_on_the_network_cannot_name_a_file(daemon, tmp_path):
    private = film(tmp_path / "private.ts", seconds=1)
    lines = (
        "#EXTM3U",
        "#EXT-X-TARGETDURATION:1",
        "#EXTINF:1,",
        f"file:{private}",
        "#EXT-X-ENDLIST",
    )
    (tmp_path / "in.m3u8").write_text("\n".join(lines) + "\n")
    with web_server(tmp_path) as (site, _):
        result = daemon.client("play", f"{site}/in.m3u8", "--player", "cat", status=1)
    assert result.stdout == ""
    assert "cannot read 'http" in result.stderr


@pytest.mark.parametrize("how", ["names", "playlist", "folder"])
def test_several_files_play_through_in_order(daemon, tmp_path, how):
    folder = tmp_path / "films"
    folder.mkdir()
    first = film(folder / "a $(b) %41.mp4", seconds=0.4)
    second = film(folder / "b.mkv", seconds=0.6, size="80x48")
    second = second.rename(folder / os.fsdecode(b"b \xe9.mkv"))
    (tmp_path / "list.m3u").write_bytes(b"#EXTM3U\n" + bytes(first) + b"\n" + bytes(second) + b"\n")
    inputs = {"names": (first, second), "playlist": (tmp_path / "list.m3u",), "folder": (folder,)}

    result, seen = play_through(daemon, tmp_path, *inputs[how])

    assert seen == doubled(0.4) + [(number, 160) for number in range(15)]
    assert (json.loads(result.stdout)["frames"], json.loads(result.stdout)["notes"]) == (25, [])


def test_a_pipe_plays_from_start(daemon, tmp_path):
    with subprocess.Popen(
        ["cat", film(tmp_path / "in.y4m", seconds=1)], stdout=subprocess.PIPE
    ) as cat:
        assert play_through(daemon, tmp_path, "-", "--start", 0.4, stdin=cat.stdout)[1] == doubled(
            1, 10
        )


def test_a_pipe_seeks_in_what_has_been_read(daemon, short_folder, tmp_path):
    with (
        film(tmp_path / "in.y4m", seconds=6).open() as source,
        watch(daemon, short_folder, "-", options=(), stdin=source) as mpv,
    ):
        mpv.until(lambda: mpv["time-pos"] > 1)
        mpv["pause"] = True
        mpv.seek(0.2)
        assert mpv.shows() == (5, DOUBLED)


def test_mpv_quits_while_an_input_is_silent(daemon, short_folder, tmp_path):
    os.mkfifo(tmp_path / "silent")
    with watch(
        daemon, short_folder, film(tmp_path / "in.mp4", seconds=1), tmp_path / "silent"
    ) as mpv:
        mpv("playlist-next")
        mpv.until(lambda: mpv["filename"] == "silent")
        mpv.restarting("playlist-prev")
        assert mpv.shows() == (0, DOUBLED)
        mpv("playlist-next")
        mpv.until(lambda: mpv["filename"] == "silent")
        assert json.loads(mpv.quit()[0])["notes"] == []
    assert mpv.process.returncode == 0


def test_a_folders_other_files_are_no_failure(daemon, tmp_path):
    folder = tmp_path / "films"
    folder.mkdir()
    film(folder / "a.mp4", seconds=0.2)
    (folder / "a.srt").write_text("1\n00:00:02,000 --> 00:00:03,000\nwords\n\n")
    (folder / "a.nfo").write_text("About the film")
    result, seen = play_through(daemon, tmp_path, folder)
    assert seen == doubled(0.2)
    assert "as it is" not in result.stderr


def test_an_mpv_without_lua_gets_a_pipe(daemon, tmp_path):
    player = tmp_path / "mpv"
    player.write_text('#!/bin/bash\nexec mpv "${@/#--script=*/--no-osc}"\n')
    player.chmod(0o755)
    source = film(tmp_path / "in.mp4", seconds=1)
    summary = json.loads(
        run(*play_command(daemon, source, "--player", player, options=HEADLESS)).stdout
    )
    assert (summary["frames"], summary["width"]) == (FPS, DOUBLED)
    assert "no Lua" in summary["notes"][0]


def test_a_pictures_window_stays_open(daemon, short_folder, tmp_path):
    Image.new("RGB", (90, 70), (200, 30, 90)).save(tmp_path / "in.png")
    with watch(daemon, short_folder, tmp_path / "in.png", options=()) as mpv:
        mpv.until(lambda: mpv["eof-reached"] and mpv["pause"])
        assert mpv.picture().convert("RGB").getpixel((179, 139)) == pytest.approx(
            (200, 30, 90), abs=2
        )


def test_an_input_that_is_refused_and_is_all_there_is_ends_the_run(daemon, tmp_path):
    wide = clip(tmp_path / "wide.mkv", "-c:v", "ffv1", pattern="color=size=4200x16")
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)))
    ffmpeg("-f", "lavfi", "-i", "sine=duration=600", tmp_path / "song.flac")
    for name, cause in (
        (wide, "4200×16"),
        ("junk.mp4", "not a video"),
        ("song.flac", "only sound"),
    ):
        result, seen = play_through(daemon, tmp_path, tmp_path / name, status=1)
        assert cause in result.stderr.splitlines()[-1]
        assert seen == []
    assert (
        "no frames"
        in play_through(daemon, tmp_path, clip(tmp_path / "in.mp4"), "--start", 9, status=1)[
            0
        ].stderr
    )


def test_among_others_it_is_played_as_it_is_or_passed_over(daemon, tmp_path):
    wide = film(tmp_path / "wide.mp4", seconds=0.2, size="4200x16")
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)))
    good = film(tmp_path / "in.mp4", seconds=0.2)

    result, seen = play_through(daemon, tmp_path, wide, tmp_path / "junk.mp4", good, status=1)

    assert seen == [(number, 4200) for number in range(5)] + doubled(0.2)
    as_it_is, passed_over = json.loads(result.stdout)["notes"]
    assert as_it_is.endswith("playing it as it is")
    assert passed_over.endswith("passing over it")
    assert "junk.mp4" in result.stderr.splitlines()[-1]


def test_a_file_that_is_cut_short_plays_and_is_named(daemon, tmp_path):
    source = film(tmp_path / "in.mkv", "-c:v", "ffv1", seconds=2)
    os.truncate(source, source.stat().st_size // 2)
    result, seen = play_through(daemon, tmp_path, source, status=1)
    assert 0 < len(seen) == len(frame_times(source)) < 2 * FPS
    assert "damaged or truncated" in result.stderr


def test_a_lost_daemon_closes_mpv_and_is_named(short_folder, tmp_path):
    with (
        Daemon(short_folder) as own,
        watch(own, short_folder, film(tmp_path / "in.mp4"), options=()) as mpv,
    ):
        own.process.kill()
        # mpv shares stderr, so this would not return while it ran.
        assert "lost the connection" in mpv.process.communicate(timeout=20)[1]
        assert mpv.process.returncode == 1


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_a_signal_closes_mpv(daemon, short_folder, tmp_path, number, status):
    with watch(daemon, short_folder, film(tmp_path / "in.mp4")) as mpv:
        time.sleep(0.3)
        mpv.process.send_signal(number)
        mpv.process.communicate(timeout=20)
        assert mpv.process.returncode == status
