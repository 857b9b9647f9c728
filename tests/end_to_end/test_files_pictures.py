"""Still and animated pictures."""

import numpy as np
import pytest
from media import clip, difference, ffmpeg, frame_times, video_stream
from PIL import Image, ImageCms, ImageOps, ImageSequence
from programs import SAMPLES

ORIENTATION_TAG = 0x112


@pytest.fixture(scope="module")
def photograph():
    return Image.open(SAMPLES / "astronaut.png").convert("RGB").reduce(8).crop((0, 0, 61, 45))


def halved(path, mode="RGB"):
    return ImageOps.exif_transpose(Image.open(path)).convert(mode).reduce(2)


@pytest.mark.parametrize(
    ("name", "output_name", "output_format"),
    [
        ("in.png", "out.png", "PNG"),
        ("in.png", "out.jpg", "JPEG"),
        ("in.jpg", "out.jpg", "JPEG"),
        ("in.jpg", "out.png", "PNG"),
        ("in.jpg", "out.webp", "WEBP"),
        ("in.webp", "out.png", "PNG"),
        ("in.gif", "out.gif", "GIF"),
        ("in.bmp", "out.tiff", "TIFF"),
    ],
)
def test_a_picture_comes_out_with_its_colours(
    daemon, tmp_path, photograph, name, output_name, output_format
):
    source, output = tmp_path / name, tmp_path / output_name
    photograph.save(source)
    daemon.client("upscale", source, output)
    assert (Image.open(output).format, Image.open(output).size) == (output_format, (122, 90))
    before, after = np.asarray(Image.open(source).convert("RGB")), np.asarray(halved(output))
    assert difference(after, before) < 7
    assert after.mean(axis=(0, 1)) == pytest.approx(before.mean(axis=(0, 1)), abs=1.2)


@pytest.mark.parametrize(
    ("mode", "colour"), [("RGB", (200, 30, 90)), ("L", 77), ("LA", (77, 200)), ("I;16", 30000)]
)
def test_a_flat_png_keeps_its_kind_and_its_value(daemon, tmp_path, mode, colour):
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    Image.new(mode, (9, 7), colour).save(source)
    daemon.client("upscale", source, output)
    one_code = 257 if mode == "I;16" else 1
    assert Image.open(output).mode == Image.open(source).mode
    assert np.abs(np.asarray(Image.open(output), int) - colour).max() <= one_code


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "RGBA"), ("a.png", "P"), ("a.webp", "RGBA"), ("a.gif", "RGBA")]
)
def test_alpha_is_kept(daemon, tmp_path, photograph, name, mode):
    picture = photograph.convert("RGBA")
    picture.paste((0, 0, 0, 0), (0, 0, 20, 45))
    source, output = tmp_path / name, tmp_path / f"2x-{name}"
    (picture.quantize() if mode == "P" else picture).save(source)
    assert Image.open(source).convert("RGBA").getpixel((0, 0))[3] == 0
    daemon.client("upscale", source, output)
    alpha = np.asarray(Image.open(output).convert("RGBA"))[..., 3]
    assert set(alpha[:, :36].flat) == {0}
    assert set(alpha[:, 44:].flat) == {255}


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_what_transparency_hides_does_not_darken_an_edge(daemon, tmp_path, name):
    picture = Image.new("RGBA", (24, 24), (0, 0, 0, 0))
    picture.paste((250, 220, 30, 255), (7, 7, 17, 17))
    picture.save(tmp_path / name, lossless=True)
    daemon.client("upscale", tmp_path / name, tmp_path / "out.png")
    pixels = np.asarray(Image.open(tmp_path / "out.png"), int)
    assert np.abs(pixels[pixels[..., 3] > 8][:, :3] - (250, 220, 30)).max() < 8


def test_a_webm_keeps_its_alpha(daemon, tmp_path):
    half_clear = "color=size=32x16,format=yuva420p,geq=lum=99:cb=128:cr=128:a='255*gt(X,15)'"
    source = clip(tmp_path / "in.webm", pattern=half_clear, seconds=0.08)
    daemon.client("upscale", source, tmp_path / "out.webm")
    read = ("-c:v", "libvpx-vp9", "-i", tmp_path / "out.webm", "-pix_fmt", "rgba", "-f", "rawvideo")
    alpha = np.frombuffer(ffmpeg(*read, "-"), np.uint8).reshape(2, 32, 64, 4)[..., 3]
    assert alpha[..., :26].max() < 5
    assert alpha[..., 38:].min() > 250
    lost = daemon.client("upscale", source, tmp_path / "out.mp4").stderr
    assert "leaving out the transparency" in lost


def test_every_alpha_value_comes_back_exactly(daemon, tmp_path):
    pixels = np.full((4, 256 * 8, 4), 255, np.uint8)
    pixels[..., 3] = np.repeat(np.arange(256), 8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    daemon.client("upscale", tmp_path / "in.png", tmp_path / "out.png")
    middles = np.asarray(Image.open(tmp_path / "out.png"))[4, 8::16]
    assert middles[:, 3].tolist() == list(range(256))
    assert middles[:, :3].min() >= 254


def test_a_one_bit_picture_is_not_dithered_back_to_one_bit(daemon, tmp_path, photograph):
    photograph.convert("1").save(tmp_path / "in.png")
    daemon.client("upscale", tmp_path / "in.png", tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").mode == "L"


def test_lost_alpha_is_named(daemon, tmp_path):
    for alpha, named in ((100, True), (255, False)):
        Image.new("RGBA", (8, 8), (1, 2, 3, alpha)).save(tmp_path / "in.png")
        result = daemon.client("upscale", tmp_path / "in.png", tmp_path / "out.jpg", "-y")
        assert ("leaving out the transparency" in result.stderr) == named


@pytest.mark.parametrize(
    ("suffix", "orientation"),
    [*(("jpg", n) for n in range(2, 9)), ("png", 6), ("webp", 8), ("tiff", 3)],
)
def test_exif_orientation_is_honoured(daemon, tmp_path, photograph, suffix, orientation):
    source, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    photograph.save(source, exif=exif)
    daemon.client("upscale", source, output)
    assert difference(halved(output), ImageOps.exif_transpose(Image.open(source))) < 7


def test_an_animated_png_is_turned_too(daemon, tmp_path, photograph):
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    photograph.save(source, exif=exif, save_all=True, append_images=[photograph.rotate(180)])
    daemon.client("upscale", source, output)
    assert difference(halved(output), photograph.rotate(-90, expand=True)) < 7


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_colour_profile_is_kept(daemon, tmp_path, photograph, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photograph.save(tmp_path / f"in.{suffix}", icc_profile=profile)
    daemon.client("upscale", tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}")
    assert Image.open(tmp_path / f"out.{suffix}").info["icc_profile"] == profile


@pytest.mark.parametrize("name", ["in.jpg", "in.JFIF"])
def test_a_second_picture_inside_a_jpeg_is_not_a_frame(daemon, tmp_path, photograph, name):
    source = tmp_path / name
    photograph.save(source, "MPO", save_all=True, append_images=[Image.new("L", (16, 16))])
    daemon.client("upscale", source, tmp_path / "out.jpg")
    assert difference(halved(tmp_path / "out.jpg"), photograph) < 12


@pytest.mark.parametrize("mode", ["RGB", "I;16B"])  # one for each byte order
@pytest.mark.parametrize(("later", "named"), [(0, False), (2, True), ("thumbnail", False)])
def test_a_tiffs_later_pages_are_named(daemon, tmp_path, mode, later, named):
    source, page = tmp_path / "in.tiff", Image.new(mode, (15, 9))
    reduced = {"tiffinfo": {254: 1}} if later == "thumbnail" else {}
    page.save(source, save_all=True, append_images=[page] * (1 if reduced else later), **reduced)
    said = daemon.client("upscale", source, tmp_path / "out.png").stderr
    assert ("several pages" in said) == named
    assert Image.open(tmp_path / "out.png").size == (30, 18)


def test_an_animated_png_with_a_large_profile_stays_animated(daemon, tmp_path):
    first, second = (Image.new("RGB", (15, 9), colour) for colour in ("red", "navy"))
    profile = np.random.default_rng(1).bytes(3000)
    first.save(
        tmp_path / "in.png",
        save_all=True,
        append_images=[second],
        duration=100,
        icc_profile=profile,
    )
    daemon.client("upscale", tmp_path / "in.png", tmp_path / "out.png")
    animation = Image.open(tmp_path / "out.png")
    animation.seek(1)
    assert difference(animation.convert("RGB").reduce(2), second) <= 1


@pytest.mark.parametrize("rate", [50, 60, 240])
def test_a_fast_video_keeps_its_length_as_a_gif(daemon, tmp_path, rate):
    source = clip(tmp_path / "in.mp4", pattern=f"testsrc2=size=16x16:rate={rate}", seconds=0.2)
    said = daemon.client("upscale", source, tmp_path / "out.gif", "--exit", 1).stderr
    frames = ImageSequence.Iterator(Image.open(tmp_path / "out.gif"))
    lengths_ms = [frame.info["duration"] for frame in frames]
    assert min(lengths_ms) == 20
    assert sum(lengths_ms) == pytest.approx(200, abs=20)
    assert ("leaving out some frames" in said) == (rate > 50)


def test_an_animated_gif_keeps_its_frames_and_their_lengths(daemon, tmp_path):
    source, output = tmp_path / "in.gif", tmp_path / "out.gif"
    first, *rest = (Image.new("RGB", (15, 9), colour) for colour in ("red", "lime", "navy"))
    first.save(source, save_all=True, append_images=rest, duration=[50, 200, 700], loop=0)

    daemon.client("upscale", source, output)
    daemon.client("upscale", source, tmp_path / "out.mp4")

    animation = Image.open(output)
    for frame, (length, picture) in enumerate(zip([50, 200, 700], [first, *rest], strict=True)):
        animation.seek(frame)
        assert difference(animation.convert("RGB").reduce(2), picture) <= 1
        assert animation.info["duration"] == length
    assert video_stream(tmp_path / "out.mp4")["pix_fmt"] == "yuv420p"
    assert frame_times(tmp_path / "out.mp4") == pytest.approx([0, 0.05, 0.25])
