"""Cut and damaged files are told from whole ones, and give what frames they have."""

import os
import re

import pytest
from media import PATTERN, clip, ffmpeg, frame_times, probe
from PIL import Image
from programs import SAMPLES


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", ("-movflags", "faststart")),
        ("in.mkv", ()),
        ("in.y4m", ()),
        ("in.avi", ()),
        ("in.ts", ("-c:v", "libx264")),
        ("in.m2ts", ("-c:v", "libx264")),
        ("in.ogv", ("-q:v", 8, "-page_duration", 100_000)),
        ("in.flv", ()),
        ("in.mpg", ("-c:v", "libx264")),
        ("in.webm", ("-c:v", "libvpx", "-b:v", "1M")),
        ("in.mp4", ("-movflags", "frag_keyframe+empty_moov", "-g", 10)),
    ],
)
def test_a_truncated_video_gives_its_readable_frames(daemon, tmp_path, name, options):
    source = clip(tmp_path / name, *options, pattern=f"{PATTERN},noise=alls=60:allf=t", seconds=4)
    output = tmp_path / "out.mp4"
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3 | 1])
    result = daemon.client("upscale", source, output, status=1)
    readable = int(probe(source, "-count_frames")["streams"][0]["nb_read_frames"])
    assert 10 < len(frame_times(output)) == readable < 40
    broke_at = float(re.search(r"truncated near 0:([\d.]+)", result.stderr)[1])
    assert broke_at == pytest.approx(readable / 10, abs=0.35)


def test_an_mp4_cut_between_two_frames_is_still_truncated(daemon, tmp_path):
    source = clip(tmp_path / "in.mp4", "-movflags", "faststart", "-bf", 0)
    os.truncate(source, int(probe(source, "-show_packets")["packets"][3]["pos"]))
    assert "near 0:00.30" in daemon.client("upscale", source, tmp_path / "out.mp4", status=1).stderr


@pytest.mark.parametrize(
    ("name", "options", "mark", "kept_bytes"),
    [
        ("in.ogv", ("-g", 5), b"OggS", 0),
        ("in.ogv", ("-g", 5), b"OggS", 30),
        ("in.flv", ("-c:v", "libx264"), b"\0\0\0\x27\x01", 0),
        ("in.avi", (), b"00dc", 0),
        ("in.mp4", ("-movflags", "frag_keyframe+empty_moov", "-g", 5), b"moof", 8),
        ("in.wmv", (), b"\x82\0\0", 0),
        ("in.mxf", (), b"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x03", 30),
    ],
)
def test_a_cut_that_spoils_no_frame_is_still_seen(
    daemon, tmp_path, name, options, mark, kept_bytes
):
    source = clip(tmp_path / name, "-r", 25, *options, seconds=2, sound=True)
    command = ("upscale", source, tmp_path / "out.y4m", "-y", "--exit", 1)
    whole = source.read_bytes()
    for data in (whole, whole + b"TAG" + bytes(125)):
        source.write_bytes(data)
        daemon.client(*command)
    source.write_bytes(whole[: whole.index(mark, len(whole) // 2) + kept_bytes])
    assert re.search(r"truncated near 0:0[01]\.", daemon.client(*command, status=1).stderr)


@pytest.mark.parametrize("name", ["in.mpg", "in.vob"])
def test_an_mpeg_file_cut_in_its_sound_is_truncated(daemon, tmp_path, name):
    source = tmp_path / name
    ffmpeg(
        "-f", "lavfi", "-t", 0.2, "-i", PATTERN, "-f", "lavfi", "-i", "sine=d=3", "-r", 25, source
    )
    command = ("upscale", source, tmp_path / "out.mkv", "-y")
    daemon.client(*command)
    os.truncate(source, source.stat().st_size - 5000)
    assert "the file is cut short" in daemon.client(*command, status=1).stderr


@pytest.mark.parametrize("kind", ["avi", "flv", "asf", "vob", "ogv", "ismv"])
def test_a_file_that_was_written_to_a_pipe_is_whole(daemon, tmp_path, kind):
    source = tmp_path / "in"
    source.write_bytes(ffmpeg("-f", "lavfi", "-t", 0.5, "-i", PATTERN, "-q:v", 8, "-f", kind, "-"))
    assert "5 frames" in daemon.client("upscale", source, tmp_path / "out.y4m").stderr


@pytest.mark.parametrize("name", ["in.ts", "in.m2ts"])
@pytest.mark.parametrize(
    "junk", [bytes(100), bytes(4096), b"\xff" * 1000, b"TAG" + bytes(125)], ids=len
)
def test_a_transport_stream_may_end_in_padding(daemon, tmp_path, name, junk):
    source = clip(tmp_path / name, "-c:v", "libx264", "-c:a", "ac3", sound=True)
    source.write_bytes(source.read_bytes() + junk)
    assert "5 frames" in daemon.client("upscale", source, tmp_path / "out.mkv").stderr


def test_an_avi_may_lack_its_last_byte_of_padding(daemon, tmp_path):
    source = clip(tmp_path / "in.avi")
    source.write_bytes(source.read_bytes() + b"JUNK\5\0\0\0" + b"12345")
    assert "5 frames" in daemon.client("upscale", source, tmp_path / "out.mp4").stderr


def test_two_ogg_files_joined_are_whole(daemon, tmp_path):
    source = clip(tmp_path / "in.ogv", "-q:v", 8)
    source.write_bytes(source.read_bytes() + clip(tmp_path / "more.ogv", "-q:v", 8).read_bytes())
    assert "10 frames" in daemon.client("upscale", source, tmp_path / "out.mp4").stderr


def test_frames_after_damage_are_kept_too(daemon, tmp_path):
    source, output = clip(tmp_path / "in.mp4", "-g", 10, seconds=3), tmp_path / "out.mp4"
    packet = probe(source, "-show_packets")["packets"][10]
    data = bytearray(source.read_bytes())
    middle = int(packet["pos"]) + int(packet["size"]) // 2
    data[middle : middle + 64] = bytes(64)
    source.write_bytes(data)
    result = daemon.client("upscale", source, output, status=1)
    assert "is damaged or truncated near 0:0" in result.stderr
    assert frame_times(output)[-1] == pytest.approx(2.9)


def test_a_gif_is_truncated_only_if_a_frame_is_cut(daemon, tmp_path):
    source, output = clip(tmp_path / "in.gif"), tmp_path / "out.mp4"
    whole = source.read_bytes()
    for data, status, frames in (
        (whole + b"junk", 0, [5]),
        (whole[:-1], 0, [5]),
        (whole[:-20], 1, [4, 5]),
    ):
        source.write_bytes(data)
        daemon.client("upscale", source, output, "-y", status=status)
        assert len(frame_times(output)) in frames  # newer FFmpegs show what there is of a cut frame


def test_a_truncated_jpeg_is_not_passed_off_as_whole(daemon, tmp_path):
    source = tmp_path / "in.jpg"
    Image.open(SAMPLES / "astronaut.png").reduce(4).save(source)
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    assert "truncated" in daemon.client("upscale", source, tmp_path / "out.png", status=1).stderr


def test_a_recording_that_begins_between_key_frames_is_not_damaged(daemon, tmp_path):
    source = clip(tmp_path / "in.ts", "-c:v", "libx264", "-g", 10, seconds=3)
    source.write_bytes(source.read_bytes()[188 * 15 :])
    daemon.client("upscale", source, tmp_path / "out.mp4")
    assert len(frame_times(tmp_path / "out.mp4")) == 20
