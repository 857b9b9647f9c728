"""Timestamps, sound, subtitles and everything else that travels beside the video."""

import numpy as np
import pytest
from media import PATTERN, clip, ffmpeg, frame_times, packets, probe, video_stream
from PIL import Image
from programs import CLIENT, run

SUBTITLES = "1\n00:00:00,200 --> 00:00:00,700\n안녕 & hello\n\n"
CHAPTERS = """;FFMETADATA1
title=A film
[CHAPTER]
TIMEBASE=1/1000
START=0
END=400
title=One
[CHAPTER]
TIMEBASE=1/1000
START=400
END=1000
title=Two
"""


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """A Matroska file with some of everything."""
    folder = tmp_path_factory.mktemp("film")
    (folder / "words.srt").write_text(SUBTITLES, encoding="utf-8")
    (folder / "chapters.txt").write_text(CHAPTERS)
    (folder / "font.ttf").write_bytes(b"glyphs")
    Image.new("RGB", (20, 30), "blue").save(folder / "cover.jpg")
    command = f"""
        -f lavfi -t 1 -i {PATTERN} -f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1
        -i words.srt -i chapters.txt -map 0 -map 1 -map 2 -map 3 -map_metadata 4
        -c:a:0 aac -c:a:1 pcm_s16le -c:s srt -disposition:a:0 0 -disposition:a:1 default
        -metadata:s:a:0 language=eng -metadata:s:a:1 language=kor -metadata:s:s language=kor
        -attach font.ttf -metadata:s:4 mimetype=font/ttf
        -attach cover.jpg -metadata:s:5 mimetype=image/jpeg film.mkv"""
    ffmpeg(*command.split(), cwd=folder)
    return folder / "film.mkv"


def chapters(path):
    found = probe(path, "-show_chapters")["chapters"]
    return [(c["tags"]["title"], float(c["start_time"]), float(c["end_time"])) for c in found]


def subtitles(path):
    return ffmpeg("-copyts", "-i", path, "-map", "0:s", "-f", "srt", "-").decode()


def tracks(path):
    def labels(tags):
        return tags.get("language", "und"), tags.get("filename")

    return [(s.get("codec_name"), *labels(s.get("tags", {}))) for s in probe(path)["streams"]]


@pytest.mark.parametrize(
    ("name", "options", "output_name"),
    [
        (
            "uneven.mkv",
            ("-vf", "settb=1/1000,setpts=N*N*17", "-enc_time_base", "1:1000"),
            "out.mp4",
        ),
        ("uneven.mp4", ("-vf", "select='not(between(n,2,5))'"), "out.mkv"),
        ("ntsc.mp4", ("-vf", "fps=30000/1001"), "out.mp4"),
        ("busy.mp4", ("-vf", "noise=alls=60:allf=t"), "out.ogv"),
        ("late.mkv", ("-output_ts_offset", 12.5), "out.mp4"),
    ],
)
def test_every_frame_keeps_its_own_time(daemon, tmp_path, name, options, output_name):
    source = clip(tmp_path / name, *options, "-vsync", "passthrough", seconds=1)
    daemon.client("upscale", source, tmp_path / output_name)
    assert frame_times(tmp_path / output_name) == pytest.approx(frame_times(source), abs=1e-5)


def test_a_fractional_rate_stays_exact(daemon, tmp_path):
    source = clip(tmp_path / "in.mkv", "-vf", "fps=30000/1001")
    daemon.client("upscale", source, tmp_path / "out.y4m")
    assert video_stream(tmp_path / "out.y4m")["r_frame_rate"] == "30000/1001"


@pytest.mark.parametrize("delays", [(0.3, 0), (0, 0.3)])
def test_tracks_that_start_apart_stay_apart(daemon, tmp_path, delays):
    source, output = tmp_path / "in.ts", tmp_path / "out.mp4"
    video = ("-itsoffset", delays[0], "-f", "lavfi", "-t", 1, "-i", PATTERN)
    sound = ("-itsoffset", delays[1], "-f", "lavfi", "-i", "sine=d=1:r=48000")
    ffmpeg(*video, *sound, "-vsync", "passthrough", "-c:v", "libx264", "-c:a", "ac3", source)
    daemon.client("upscale", source, output)
    assert frame_times(output) == pytest.approx(frame_times(source), abs=1e-4)
    assert frame_times(output, "a") == pytest.approx(frame_times(source, "a"), abs=1e-4)


def test_opus_in_matroska_does_not_drift(daemon, tmp_path):
    source = clip(tmp_path / "in.mkv", "-c:a", "libopus", sound=True)
    daemon.client("upscale", source, tmp_path / "out.mkv")
    assert frame_times(tmp_path / "out.mkv") == frame_times(source)
    assert packets(tmp_path / "out.mkv", "a") == packets(source, "a")


def test_sound_that_an_mp4_hides_is_not_brought_back(daemon, tmp_path):
    whole, trimmed = clip(tmp_path / "whole.mp4", seconds=2, sound=True), tmp_path / "in.mp4"
    ffmpeg("-ss", 1.5, "-i", whole, "-c", "copy", trimmed)
    daemon.client("upscale", trimmed, tmp_path / "out.mkv")
    times = frame_times(tmp_path / "out.mkv")
    assert len(times) == 5
    assert times[0] - packets(tmp_path / "out.mkv", "a")[0][0] < 0.15


def test_sound_stays_in_step_across_a_join(daemon, tmp_path):
    part = clip(tmp_path / "part.ts", "-c:v", "libx264", "-c:a", "ac3", seconds=0.8, sound=True)
    source, output = tmp_path / "joined.ts", tmp_path / "out.mp4"
    source.write_bytes(part.read_bytes() * 3)
    daemon.client("upscale", source, output)
    video, sound = frame_times(output), packets(output, "a")
    assert np.diff(video) == pytest.approx([0.1] * 23, abs=0.01)
    assert sound[len(sound) * 2 // 3][0] - video[16] == pytest.approx(
        sound[0][0] - video[0], abs=0.002
    )


def test_matroska_keeps_everything(daemon, tmp_path, film):
    output = tmp_path / "out.mkv"
    result = daemon.client("upscale", film, output)
    assert [line.split()[0] for line in result.stderr.splitlines()] == ["using", "wrote", "a"]
    assert tracks(output) == tracks(film)
    for stream in ("a:0", "a:1", "s", "v:1"):
        assert packets(output, stream) == packets(film, stream) != []
    assert chapters(output) == chapters(film) != []
    found = probe(output, "-show_data")
    assert found["format"]["tags"]["title"] == "A film"
    assert [stream["disposition"]["default"] for stream in found["streams"][1:3]] == [0, 1]
    assert "glyphs" in found["streams"][4]["extradata"]
    assert found["streams"][5]["disposition"]["attached_pic"] == 1


def test_mp4_converts_what_it_cannot_hold_and_names_the_rest(daemon, tmp_path, film):
    output, again = tmp_path / "out.mp4", tmp_path / "again.mkv"
    lines = daemon.client("upscale", film, output).stderr.splitlines()

    assert "converting audio track 2 (pcm_s16le, kor) to aac" in lines[1]
    assert "converting subtitle track 3 (subrip, kor) to mov_text" in lines[2]
    assert "leaving out attachment track 4 (font.ttf)" in lines[3]
    assert [track[:2] for track in tracks(output)[1:4]] == [
        ("aac", "eng"),
        ("aac", "kor"),
        ("mov_text", "kor"),
    ]
    assert [data for _, data in packets(output, "a:0")] == [
        data for _, data in packets(film, "a:0")
    ]
    tone = ffmpeg("-i", output, "-map", "0:a:1", "-t", 1, "-f", "f32le", "-")
    assert np.argmax(np.abs(np.fft.rfft(np.frombuffer(tone, np.float32), 44100))) == 880
    assert subtitles(output) == subtitles(film)

    assert "leaving out" not in daemon.client("upscale", output, again).stderr
    assert "안녕 & hello" in subtitles(again)
    assert [title for title, _, _ in chapters(again)] == ["One", "Two"]
    assert packets(again, "v:1")[0][1] == packets(film, "v:1")[0][1]


def test_webm_gets_opus_and_webvtt(daemon, tmp_path, film):
    output = tmp_path / "out.webm"
    result = daemon.client("upscale", film, output)
    assert [track[0] for track in tracks(output)] == ["vp9", "opus", "opus", "webvtt"]
    assert "leaving out cover art" in result.stderr


@pytest.mark.parametrize("samples", ["s16", "s32"])
def test_a_discs_pcm_loses_nothing_in_matroska(daemon, tmp_path, samples):
    sound = ("-c:a", "pcm_bluray", "-af", "volume=0.77", "-sample_fmt", samples, "-ac", 6)
    source = clip(tmp_path / "in.m2ts", "-c:v", "libx264", *sound, sound=True)
    assert "(pcm_bluray) to flac" in daemon.client("upscale", source, tmp_path / "out.mkv").stderr
    before, after = (ffmpeg("-i", p, "-f", "s24le", "-") for p in (source, tmp_path / "out.mkv"))
    assert after[: len(before)] == before


@pytest.mark.parametrize(
    ("name", "codec", "output_name", "written"),
    [
        ("in.flv", "adpcm_swf", "out.mkv", "flac"),
        ("in.avi", "adpcm_ms", "out.mov", "aac"),
        ("in.wmv", "wmav2", "out.mov", "aac"),
        ("in.avi", "pcm_s16le", "out.mov", "pcm_s16le"),
        ("in.avi", "mp3", "out.3gp", "aac"),
    ],
)
def test_older_kinds_of_sound_can_be_heard(daemon, tmp_path, name, codec, output_name, written):
    source = clip(tmp_path / name, "-c:a", codec, "-ar", 44100, sound=True)
    output = tmp_path / output_name
    daemon.client("upscale", source, output)
    assert tracks(output)[1][0] == written
    tone = np.frombuffer(ffmpeg("-i", output, "-f", "f32le", "-"), np.float32)
    assert np.argmax(np.abs(np.fft.rfft(tone, 44100))) == 440


def test_y4m_names_the_sound_that_it_leaves_out(daemon, tmp_path, film):
    result = daemon.client("upscale", film, tmp_path / "out.y4m")
    assert "leaving out audio track 1 (aac, eng)" in result.stderr
    assert "leaving out the chapters" in result.stderr


@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_converted_subtitles_keep_a_line_that_is_not_utf8(daemon, tmp_path, name):
    line = "déjà vu".encode("latin-1")
    (tmp_path / "words.srt").write_bytes(b"1\n00:00:00,100 --> 00:00:00,300\n" + line + b"\n\n")
    clip(tmp_path / "video.mkv")
    ffmpeg("-i", "video.mkv", "-i", "words.srt", "-c", "copy", "in.mkv", cwd=tmp_path)
    daemon.client("upscale", tmp_path / "in.mkv", tmp_path / name)
    assert line in (tmp_path / name).read_bytes()


def test_subtitles_and_chapters_move_with_the_start(daemon, tmp_path, film):
    output = tmp_path / "out.mkv"
    daemon.client("upscale", film, output, "--start", 0.5, "--duration", 0.3)
    origin = frame_times(film)[5]
    [(title, start, end)] = chapters(output)
    assert (title, start, end) == ("Two", 0, pytest.approx(0.8 - origin))
    assert "00:00:00,000 --> 00:00:00,200" in subtitles(output)


@pytest.mark.parametrize("name", ["a b.mp4", "concat:a.mp4", "-y.mp4", "영상.mp4", "%d $(x) '.png"])
def test_a_name_is_only_a_name(daemon, tmp_path, name):
    clip(tmp_path / f"in{name[-4:]}", seconds=0.1).rename(tmp_path / name)
    output = f"{name[:-4]}2{name[-4:]}"
    run(CLIENT, "upscale", "--address", daemon.address, "--", name, output, cwd=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {name, output}
    assert video_stream((tmp_path / output).rename(tmp_path / f"out{name[-4:]}"))["width"] == 128
