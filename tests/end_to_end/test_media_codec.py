"""Android's hardware codecs, played by tests/android_libraries/media_codec.cc."""

import json

import pytest
from media import clip, difference, ffmpeg, frame_times, shown, video_stream
from programs import BUILD, preloading
from viewer import FPS, film, watch

PLAIN = ("-c:v", "libx264", "-pix_fmt", "yuv420p")
TAGGED = ("-colorspace", "bt709", "-color_primaries", "bt709", "-vf", "setsar=4/3")


class Phone:
    def __init__(self, folder, daemon):
        self.log, self.daemon = folder / "decoded", daemon

    def env(self, **settings):
        self.log.write_text("")
        library = BUILD / "tests/android_libraries/libbinder_ndk.so"
        return preloading(library, MEDIACODEC_LOG=self.log, **settings)

    def upscale(self, source, output, *options, **settings):
        """Returns the encoder's name."""
        words = ("upscale", source, output, "--json", *options)
        return json.loads(self.daemon.client(*words, env=self.env(**settings)).stdout)["encoder"]

    def frames_decoded(self):
        return len(self.log.read_text())


@pytest.fixture
def phone(tmp_path, daemon):
    return Phone(tmp_path, daemon)


@pytest.mark.parametrize(
    ("options", "in_hardware"),
    [
        (TAGGED, True),
        (("-pix_fmt", "yuvj420p"), True),
        (("-pix_fmt", "yuv420p10le"), False),
        (("-pix_fmt", "yuv444p"), False),
        (("-flags", "+ildct"), False),
        (("-x264-params", "frame-packing=3"), False),
        (("-f", "mpegts"), False),
    ],
)
def test_decoding_in_hardware_changes_nothing(phone, daemon, tmp_path, options, in_hardware):
    source = clip(tmp_path / "in.mp4", *PLAIN, *options, seconds=2)
    ours, theirs = tmp_path / "software.mkv", tmp_path / "hardware.mkv"
    daemon.client("upscale", source, ours, "--codec", "ffv1")
    phone.upscale(source, theirs, "--codec", "ffv1")

    assert phone.frames_decoded() == (2 + 20 if in_hardware else 0)
    assert video_stream(theirs) == video_stream(ours)
    assert ffmpeg("-i", theirs, "-f", "framemd5", "-") == ffmpeg("-i", ours, "-f", "framemd5", "-")


def test_the_hardware_encodes_unless_it_would_lose_something(phone, tmp_path):
    source, output = clip(tmp_path / "in.mp4", *PLAIN, *TAGGED), tmp_path / "out.mp4"
    assert phone.upscale(source, output) == "h264_mediacodec"
    assert frame_times(output) == frame_times(source)
    assert difference(shown(output, 64, 48), shown(source, 64, 48)) < 8

    assert phone.upscale(source, output, "-y", "--crf", 20) == "libx264"
    assert phone.upscale(source, tmp_path / "out.webm") == "libvpx-vp9"
    deep = clip(tmp_path / "deep.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv420p10le")
    assert phone.upscale(deep, output, "-y") == "libx265"


@pytest.mark.parametrize(
    "setting",
    [
        *({"MEDIACODEC_FAULT": fault} for fault in ("refuses", "hangs", "garbles")),
        {"EBBSCALE_NO_MEDIACODEC": 1},
    ],
)
def test_hardware_that_fails_its_trial_is_not_used(phone, daemon, tmp_path, setting):
    source = clip(tmp_path / "in.mp4", *PLAIN)
    daemon.client("upscale", source, tmp_path / "right.mp4")
    assert phone.upscale(source, tmp_path / "out.mp4", **setting) == "libx264"
    assert (tmp_path / "out.mp4").read_bytes() == (tmp_path / "right.mp4").read_bytes()

    named = ("upscale", source, tmp_path / "named.mp4", "--codec", "h264_mediacodec")
    assert "does not work" in daemon.client(*named, env=phone.env(**setting), status=1).stderr


def test_a_viewer_seeks_through_the_hardware(phone, daemon, short_folder, tmp_path):
    source = film(tmp_path / "in.mp4", *PLAIN)
    with watch(daemon, short_folder, source, env=phone.env()) as mpv:
        for number in (600, 30, 251):
            mpv.seek(number / FPS)
            assert mpv.shows() == (number, 320)
    assert phone.frames_decoded() > 5
