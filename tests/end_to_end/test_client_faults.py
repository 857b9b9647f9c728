"""What the client does with bad input, and when things fail under it."""

import os
import re
import resource
import signal
import socket
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from media import PATTERN, clip, ffmpeg, frame_times, probe, with_grey_chroma, y4m
from memory_rig import SIDE, capped, measure, picture, png, restated, write_oversized
from PIL import Image
from programs import BUILD, CLIENT, SAMPLES, Daemon, run

FRAME = with_grey_chroma(np.full((48, 64), 100))
OLDER = b"an older file"


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("video") / "in.mp4")


def refusal(folder, *arguments, status=1, **options):
    """Runs an upscale that must fail with one line and leave `folder` as it was."""
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    result = run(CLIENT, "upscale", *arguments, status=status, cwd=folder, **options)
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before
    [line] = result.stderr.splitlines()
    return line


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_streaming(output, *options):
    """A client in its own process group that has written frames and is waiting for more."""
    command = [CLIENT, "upscale", "-", output, "-y", *options]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    client = subprocess.Popen(command, start_new_session=True, **pipes)
    # More than the pipe and the queues can hold, so most have been through the daemon.
    client.stdin.write(y4m([FRAME] * 400))
    return client


def kept_frames(message, older):
    """Checks that the file which a failure names plays, and that the older output is untouched."""
    count, name = re.search(r"kept the first (\d+) frames in '(.*)'", message).groups()
    assert older.read_bytes() == OLDER
    assert len(frame_times(older.parent / name)) == int(count)
    return int(count)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "cannot read 'gone.mp4': No such file"),
        ("new\nline\033.mp4", None, r"'new\x0aline\x1b.mp4'"),
        (".", None, "is a folder"),
        ("empty.mp4", b"", "'empty.mp4' is empty"),
        ("letter.mp4", b"Dear reader,\n" * 99, "is not a video"),
        ("letter.txt", b"Dear reader,\n" * 999, "is not a video"),
        ("letter.png", b"Dear reader,\n" * 99, "'letter.png'"),
        ("header.y4m", b"YUV4MPEG2 W4 H4 F25:1\n", "has no frames"),
        ("huge.y4m", b"YUV4MPEG2 W4098 H16 F25:1\n", "is 4098×16, and the limit is 4096×2304"),
    ],
)
def test_useless_input_gets_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path, name, "out.mp4")


@pytest.mark.skipif("sanitizer" in BUILD.name, reason="a sanitizer cannot run under a memory cap")
def test_a_frame_over_the_limit_is_refused_before_memory_is_taken(daemon, tmp_path):
    for path in write_oversized(tmp_path):
        said, peak_mb = measure(daemon, path, tmp_path / "out.mp4", status=1, preexec_fn=capped)
        [line] = said.splitlines()
        assert f"is {path.stem}×{path.stem}, and the limit is 4096×2304" in line
        assert peak_mb < 150, path


@pytest.mark.skipif("sanitizer" in BUILD.name, reason="a sanitizer cannot run under a memory cap")
@pytest.mark.parametrize("name", ["in.flv", "in.mpg", "in.mp4"])
def test_an_oversized_video_is_refused_undecoded(daemon, tmp_path, name):
    options = ("-c:v", "libx264", "-preset", "ultrafast")
    source = clip(tmp_path / name, *options, pattern="color=size=8200x8000", seconds=0.08)
    said, peak_mb = measure(daemon, source, tmp_path / "out.mp4", status=1, preexec_fn=capped)
    assert "is 8200×8000, and the limit is 4096×2304" in said
    assert peak_mb < 150


def test_a_tiny_jpeg_that_claims_a_huge_size_is_refused_for_its_size(tmp_path):
    claim = picture("JPEG").replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 9000, 12000), 1)
    (tmp_path / "in.jpg").write_bytes(claim)
    assert "is 12000×9000, and the limit is 4096×2304" in refusal(tmp_path, "in.jpg", "out.png")


@pytest.mark.skipif("sanitizer" in BUILD.name, reason="a sanitizer cannot run under a memory cap")
@pytest.mark.parametrize(("kind", "name"), [("gif", "out.mkv"), ("png", "out.mp4")])
def test_a_huge_cover_is_kept_without_being_decoded(daemon, tmp_path, video, kind, name):
    art = png(SIDE) if kind == "png" else restated(picture("GIF"), "<HH", SIDE)
    cover, source = tmp_path / f"cover.{kind}", tmp_path / "in.mkv"
    cover.write_bytes(art)
    ffmpeg("-i", video, "-attach", cover, "-metadata:s:t", f"mimetype=image/{kind}", source)
    _, peak_mb = measure(daemon, source, tmp_path / name, preexec_fn=capped)
    assert peak_mb < 150
    assert art in (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "size", "layout"),
    [
        ("in.mp4", "4096x2304", "yuv420p"),
        ("in.mp4", "2304x4096", "yuv420p"),
        ("in.flv", "2304x4096", "yuv444p10le"),
    ],
)
def test_a_frame_at_the_limit_is_decoded(tmp_path, name, size, layout):
    options = ("-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", layout)
    clip(tmp_path / name, *options, pattern=f"color=size={size}", seconds=0.04)
    assert "cannot reach a daemon" in refusal(tmp_path, name, "out.y4m", "--address", "unix:x")


def test_a_song_with_a_cover_is_not_a_video(tmp_path):
    inputs = ("-f", "lavfi", "-i", "sine=d=0.2", "-i", SAMPLES / "chelsea.png")
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c:v", "copy", tmp_path / "song.mp3")
    assert "has only sound" in refusal(tmp_path, "song.mp3", "out.mp4")


def test_animated_webp_is_refused_by_name(tmp_path):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(tmp_path / "in.webp", save_all=True, append_images=[second])
    assert "animated WebP" in refusal(tmp_path, "in.webp", "out.gif")


def test_a_tiff_with_jpeg_compression_is_refused_by_name(tmp_path):
    Image.new("RGB", (16, 16), "red").save(tmp_path / "in.tiff", compression="jpeg")
    assert "TIFF with JPEG compression" in refusal(tmp_path, "in.tiff", "out.png")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out.xyz"], "end its name in .mp4"),
        (["out.mp3"], "end its name in .mp4"),
        (["out.png"], "holds one picture"),
        (["out.mp4", "--codec", "nothing"], "no video encoder 'nothing'"),
        (["out.webm", "--codec", "h264"], "cannot hold h264"),
        (["out.y4m", "--crf", 20], "--crf means nothing"),
        (["out.mp4", "--start", "soon"], "--start cannot be 'soon'"),
        (["out.mp4", "--exit", 0], "--exit"),
        (["out.mp4", "--exit", 6], "model video has 5 exits"),
        (["out.mp4", "--model", "best"], "no model 'best'; choose video, clean"),
        (["-", "--json"], "cannot both go to stdout"),
        ([], "OUT is required"),
        ([""], "name is empty"),
    ],
)
def test_wrong_usage_is_status_two(daemon, tmp_path, video, arguments, cause):
    assert cause in refusal(tmp_path, video, *arguments, "--address", daemon.address, status=2)


def test_a_start_past_the_end_is_refused(tmp_path, video):
    assert "no frames in the part" in refusal(tmp_path, video, "out.mp4", "--start", 60)


def test_only_y_replaces_a_file_and_never_the_input(daemon, tmp_path, video):
    output = tmp_path / "out.mp4"
    output.write_bytes(OLDER)
    output.chmod(0o600)
    (tmp_path / "link.mp4").symlink_to(video)
    assert "add -y" in refusal(tmp_path, video, "out.mp4")
    assert "is the input" in refusal(tmp_path, video, "link.mp4", "-y")
    assert "No such file" in refusal(tmp_path, video, "nowhere/out.mp4")
    daemon.client("upscale", video, output, "-y")
    assert len(frame_times(output)) == 5
    assert output.stat().st_mode & 0o777 == 0o600


def test_an_address_with_no_daemon_is_not_replaced_by_another(tmp_path, video):
    assert "cannot reach a daemon at unix:x" in refusal(
        tmp_path, video, "o.mp4", "--address", "unix:x"
    )


def test_a_broken_model_gets_one_line(tmp_path, video):
    (tmp_path / "broken.onnx").write_bytes(b"not a model")
    assert "broken.onnx" in refusal(tmp_path, video, "out.mp4", "--model", "broken.onnx")


def test_no_opencl_gets_one_line(tmp_path, video):
    environment = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path)}
    assert "OpenCL" in refusal(tmp_path, video, "out.mp4", env=environment)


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


def test_the_size_of_a_track_that_is_only_copied_is_no_obstacle(daemon, tmp_path):
    wide = clip(tmp_path / "wide.mkv", "-c:v", "mjpeg", pattern="color=size=4200x16")
    tracks = ("-map", 0, "-map", 1, "-disposition:0", "default", "-disposition:1", 0, "-c", "copy")
    ffmpeg("-i", clip(tmp_path / "small.mkv"), "-i", wide, *tracks, tmp_path / "in.mkv")
    assert "5 frames" in daemon.client("upscale", tmp_path / "in.mkv", tmp_path / "out.mkv").stderr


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
    for data, status, frames in ((whole + b"junk", 0, 5), (whole[:-1], 0, 5), (whole[:-20], 1, 4)):
        source.write_bytes(data)
        daemon.client("upscale", source, output, "-y", status=status)
        assert len(frame_times(output)) == frames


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


def test_a_closed_pipe_ends_it_quietly(daemon):
    command = [CLIENT, "upscale", "-", "-", "--address", daemon.address]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as client:
        client.stdin.write(y4m([FRAME]))
        assert client.stdout.read(9) == b"YUV4MPEG2"
        client.stdout.close()
        with suppress(BrokenPipeError):  # the first frame may have met the closed pipe already
            client.stdin.write(y4m([FRAME]).split(b"\n", 1)[1])
        assert client.wait(timeout=120) == 0  # with stdin still open
        assert len(client.stderr.readlines()) == 1


def test_a_file_size_limit_leaves_a_playable_part(daemon, tmp_path):
    output = tmp_path / "out.mp4"
    output.write_bytes(OLDER)
    noise = np.random.default_rng(1).integers(0, 256, (60, 48, 64))
    result = daemon.client(
        *("upscale", "-", output, "-y"),
        input=y4m([with_grey_chroma(frame) for frame in noise]),
        text=False,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert b"File too large" in result.stderr
    assert 0 < kept_frames(result.stderr.decode(), output) < 60


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.y4m"])
def test_a_full_disk_leaves_a_playable_part(daemon, tmp_path, name):
    (tmp_path / "disk").mkdir()
    private = ("unshare", "--mount", *(() if os.geteuid() == 0 else ("--map-root-user",)))
    mount = "mount -t tmpfs -o size=200k small disk"
    if subprocess.call([*private, *mount.split()], cwd=tmp_path) != 0:
        pytest.skip("needs a mount namespace of its own")
    (tmp_path / name).write_bytes(OLDER)
    noise = f"{PATTERN},noise=alls=99:allf=t"
    source = clip(tmp_path / "in.mp4", pattern=noise, seconds=9, sound=True)
    script = f'{mount} && cp {name} disk && cd disk || exit; "$@"; status=$?; cp * ..; exit $status'
    command = (CLIENT, "upscale", source, name, "-y", "--exit", 1, "--address", daemon.address)

    said = run(*private, "sh", "-c", script, "sh", *command, status=1, cwd=tmp_path).stderr

    assert f"cannot write '{name}': No space left on device" in said
    assert 0 < kept_frames(said, tmp_path / name) < 90


def test_ctrl_c_leaves_a_playable_part_and_no_daemon(tmp_path):
    output = tmp_path / "out.mp4"
    output.write_bytes(OLDER)
    with start_streaming(output) as client:
        [private_daemon] = children(client)
        os.killpg(client.pid, signal.SIGINT)
        assert client.wait(timeout=120) == 1
        message = client.stderr.read().decode()
    assert "interrupted" in message
    assert kept_frames(message, output) > 100
    assert not is_running(private_daemon)


def test_a_private_daemon_dies_with_a_killed_client(tmp_path):
    with start_streaming(tmp_path / "out.mp4") as client:
        [private_daemon] = children(client)
        client.kill()
    wait_until(lambda: not is_running(private_daemon))
    assert not (tmp_path / "out.mp4").exists()


def test_a_lost_daemon_leaves_a_playable_part(tmp_path, short_folder):
    output = tmp_path / "out.mkv"
    output.write_bytes(OLDER)
    with (
        Daemon(short_folder) as doomed,
        start_streaming(output, "--address", doomed.address) as client,
    ):
        doomed.process.kill()
        doomed.process.wait()
        message = client.communicate(y4m([FRAME]).split(b"\n", 1)[1], timeout=120)[1].decode()
    assert client.returncode == 1
    assert "lost the connection" in message
    assert kept_frames(message, output) > 100


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to listen as another user")
def test_another_users_socket_is_sent_nothing(tmp_path, short_folder, video):
    with socket.socket(socket.AF_UNIX) as squatter:
        squatter.bind(str(short_folder / "socket"))
        os.seteuid(65534)
        try:
            squatter.listen()  # a socket's owner is whoever called this
        finally:
            os.seteuid(0)
        line = refusal(tmp_path, video, "out.mp4", "--address", f"unix:{short_folder}/socket")
        assert "served by user 65534" in line
        with squatter.accept()[0] as connection:
            assert connection.recv(1) == b""
