"""What the client refuses before any work, and what it must not refuse."""

import os
import re
import socket
import struct

import pytest
from media import clip, difference, ffmpeg, frame_times, shown
from memory_rig import SIDE, capped, measure, picture, png, restated, write_oversized
from PIL import Image
from programs import BUILD, CLIENT, SAMPLES, run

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


def test_the_size_of_a_track_that_is_only_copied_is_no_obstacle(daemon, tmp_path):
    wide = clip(tmp_path / "wide.mkv", "-c:v", "mjpeg", pattern="color=size=4200x16")
    tracks = ("-map", 0, "-map", 1, "-disposition:0", "default", "-disposition:1", 0, "-c", "copy")
    ffmpeg("-i", clip(tmp_path / "small.mkv"), "-i", wide, *tracks, tmp_path / "in.mkv")
    assert "5 frames" in daemon.client("upscale", tmp_path / "in.mkv", tmp_path / "out.mkv").stderr


def test_a_song_with_a_cover_is_not_a_video(tmp_path):
    inputs = ("-f", "lavfi", "-i", "sine=d=0.2", "-i", SAMPLES / "chelsea.png")
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c:v", "copy", tmp_path / "song.mp3")
    assert "has only sound" in refusal(tmp_path, "song.mp3", "out.mp4")


def test_animated_webp_is_refused_by_name_unless_libav_decodes_it(daemon, tmp_path):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(tmp_path / "in.webp", save_all=True, append_images=[second], duration=100)
    if int(re.search(rb"libavcodec\.so\.(\d+)", CLIENT.read_bytes())[1]) < 63:  # FFmpeg 9
        assert "animated WebP" in refusal(tmp_path, "in.webp", "out.gif")
        return
    daemon.client("upscale", tmp_path / "in.webp", tmp_path / "out.gif")
    assert difference(shown(tmp_path / "out.gif", 1, 1)[:, 0, 0], [(255, 0, 0), (0, 0, 255)]) < 3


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
