"""`ebbscale play` in Termux: the intent goes to a stand-in for `am`, and its URL to a real mpv."""

import contextlib
import http.client
import json
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from heat_rig import until
from media import ffmpeg, frame_times, packets
from programs import run
from viewer import FPS, Mpv, film, play_command, start

DOUBLED = 320


class Termux:
    def __init__(self, folder, daemon):
        self.folder, self.daemon = folder, daemon
        self.env = {**os.environ, "PATH": str(folder), "TERMUX_VERSION": "0.118.3"}

    def install_am(self, script='echo "Starting: Intent"'):
        program = self.folder / "am"
        record = f'cd {self.folder}; printf "%s\\n" "$@" > new; /bin/mv new words'
        program.write_text(f"#!/bin/sh\n{record}\n{script}\n")
        program.chmod(0o755)

    @contextlib.contextmanager
    def play(self, *arguments):
        """Yields the client, and the words that `am` was given."""
        self.install_am()
        with start(play_command(self.daemon, *arguments), env=self.env) as client:
            try:
                until(lambda: (self.folder / "words").exists() or client.poll() is not None, bool)
                yield client, (self.folder / "words").read_text().splitlines()
            finally:
                client.terminate()

    def app(self, url, *options):
        """mpv with none of our settings, as mpv-android has it."""
        cache = ("--demuxer-max-bytes=64MiB", "--demuxer-max-back-bytes=64MiB")
        return Mpv(self.folder, start(["mpv", *Mpv.options(self.folder), *cache, *options, url]))


@pytest.fixture
def termux(short_folder, daemon):
    return Termux(short_folder, daemon)


def test_one_url_carries_picture_sound_and_subtitles_and_seeks(termux, tmp_path):
    (tmp_path / "words.srt").write_text(
        "1\n00:00:02,000 --> 00:00:03,000\nearly\n\n2\n00:00:20,000 --> 00:00:22,000\nlate\n\n"
    )
    source = film(
        tmp_path / "$(a) b.mkv", "-i", tmp_path / "words.srt", "-c:a", "flac", "-c:s", "srt"
    )
    with termux.play(source, "--start", 20.4) as (client, words):
        url = words[4]
        assert words == [
            *("start", "-a", "android.intent.action.VIEW", "-d", url),
            *("-n", "is.xyz.mpv/.MPVActivity", "--es", "title", source.name),
            *("--ei", "position", "20400"),
        ]
        with termux.app(url, "--pause", "--start=20.4", "--sid=1") as mpv:
            assert (mpv.shows(), mpv["sub-text"]) == ((510, DOUBLED), "late")
            assert (mpv["audio-codec-name"], mpv["duration"]) == ("flac", 30)
            for number, line in ((60, "early"), (700, ""), (58, "early"), (520, "late")):
                mpv.seek(number / FPS)
                assert (mpv.shows(), mpv["sub-text"] or "") == ((number, DOUBLED), line)
            mpv.seek(29)
            mpv["pause"] = False
            assert "rror" not in mpv.process.communicate(timeout=120)[0]
        summary = json.loads(client.communicate(timeout=120)[0])
    assert (client.returncode, summary["player"]) == (0, "mpv-android")


def test_a_change_of_track_just_after_a_seek_plays_on(termux, tmp_path):
    source = film(tmp_path / "in.mkv", "-map", 0, "-map", 1, "-map", 1)
    with (
        termux.play(source) as (_, words),
        termux.app(words[4], "--pause", "--cache-secs=1") as mpv,
    ):
        for second, track in ((20, 2), (10, 1)):
            mpv.seek(second)
            mpv.until(lambda: mpv["demuxer-cache-idle"])
            mpv["aid"], mpv["pause"] = track, False
            mpv.until(lambda at: mpv["time-pos"] > at, second + 2)
            mpv["pause"] = True
            assert mpv.shows()[0] / FPS == pytest.approx(second + 2, abs=1)


def test_several_files_are_a_playlist(termux, tmp_path):
    sources = film(tmp_path / "a.mp4"), film(tmp_path / "b.ts", "-c:a", "aac", size="80x48")
    with termux.play(*sources) as (_, words), termux.app(words[4], "--pause") as mpv:
        assert (mpv["media-title"], mpv.shows()) == ("a.mp4", (0, DOUBLED))
        mpv.restarting("playlist-next")
        assert (mpv["media-title"], mpv.shows()) == ("b.ts", (0, 160))
        mpv.restarting("playlist-prev")
        assert mpv.shows() == (0, DOUBLED)


def fetch(url, path=None, method="GET", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    connection.request(method, path or parts.path, headers=headers)
    return connection.getresponse()


def test_a_plain_request_gets_a_plain_file(termux, tmp_path):
    source, got = film(tmp_path / "in.mkv", "-c:a", "flac", seconds=1), tmp_path / "got.mkv"
    with termux.play(source) as (_, words):
        for _ in range(2):
            got.write_bytes(fetch(words[4]).read())
            assert frame_times(got) == frame_times(source)
            assert packets(got, "a") == packets(source, "a")
        sought = ffmpeg("-ss", 0.6, "-i", words[4], "-f", "rawvideo", "-pix_fmt", "gray", "-")
        assert len(sought) == 10 * DOUBLED * 192


def test_of_two_quick_requests_the_later_is_fed(termux, tmp_path):
    with termux.play(film(tmp_path / "in.mp4", seconds=1)) as (_, words):
        for _ in range(60):
            with fetch(words[4], Range="bytes=0-"), fetch(words[4], Range="bytes=0-") as later:
                assert b"\x1f\x43\xb6\x75" in later.read(4096), "no cluster"


def test_only_loopback_and_the_secret_path_are_served(termux, tmp_path):
    with termux.play(film(tmp_path / "in.mp4", seconds=1)) as (_, words):
        url = words[4]
        port, secret = urlsplit(url).port, urlsplit(url).path.split("/")[1]
        listening = [
            line.split()[1]
            for table in ("tcp", "tcp6")
            for line in Path(f"/proc/net/{table}").read_text().splitlines()
            if line.split()[3] == "0A" and line.split()[1].endswith(f":{port:04X}")
        ]
        assert (listening, len(secret)) == ([f"0100007F:{port:04X}"], 64)

        wrong = ("/", "/0.mkv", f"/{secret[:-1]}/0.mkv", f"/{secret[:-1]}x/0.mkv", f"/{secret}")
        unknown = ("", "1.mkv", "-1.mkv", "00.mkv", "9" * 30 + ".mkv", f"..{tmp_path}/in.mp4")
        for path in (*wrong, *(f"/{secret}/{name}" for name in unknown)):
            assert fetch(url, path).status == 404
        assert fetch(url, method="POST").status == 405
        for ranges in ("9-3", "-5", "123456789-", "9" * 30 + "-"):
            assert fetch(url, Range=f"bytes={ranges}").status in (404, 416)
        with socket.create_connection(("127.0.0.1", port)) as stranger:
            stranger.sendall(bytes(range(256)))
            assert fetch(url, Range="bytes=0-3").read() == b"\x1a\x45\xdf\xa3"


def test_a_missing_app_or_am_is_named(termux, tmp_path):
    command = play_command(termux.daemon, film(tmp_path / "in.mp4", seconds=1))
    assert "pkg install termux-am" in run(*command, status=1, env=termux.env).stderr
    termux.install_am("echo 'Error: Activity class {is.xyz.mpv} does not exist.' >&2")
    assert "install that app" in run(*command, status=1, env=termux.env).stderr
