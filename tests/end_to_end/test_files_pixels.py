"""Sizes, depths, layouts and colours come out as they went in."""

import numpy as np
import pytest
from media import (
    LOSSLESS,
    clip,
    decoded,
    difference,
    ffmpeg,
    pipe_through,
    probe,
    shown,
    video_stream,
    with_grey_chroma,
    y4m,
    y4m_frames,
)
from programs import SAMPLES

COLOUR_TAGS = ("color_range", "color_space", "color_primaries", "color_transfer")


def waves(width, height, scale=1):
    """A smooth picture, sampled at the centres of `scale` times as many pixels."""
    y, x = (np.mgrid[: height * scale, : width * scale] + 0.5) / scale
    return 128 + 40 * np.sin(x / 9) + 40 * np.cos(y / 7)


@pytest.mark.parametrize(("width", "height"), [(853, 481), (720, 362), (1, 1), (3, 50)])
def test_awkward_sizes_are_doubled_with_no_junk_or_seam(daemon, width, height):
    frame = with_grey_chroma(waves(width, height).round())
    _, [[luma, u, v]] = y4m_frames(pipe_through(daemon, y4m([frame])))
    assert luma.shape == (2 * height, 2 * width)
    assert np.abs(luma - waves(width, height, 2)).max() < 5
    assert set(u.flat) == set(v.flat) == {128}


def test_one_pixel_becomes_a_video_of_four(daemon, tmp_path):
    data = y4m([with_grey_chroma(np.full((1, 1), 90))])
    daemon.client("upscale", "-", tmp_path / "out.mp4", input=data, text=False)
    stream = video_stream(tmp_path / "out.mp4")
    assert (stream["width"], stream["height"], stream["nb_frames"]) == (2, 2, "1")


def test_flat_stays_flat_and_a_checkerboard_does_not_wrap(daemon):
    levels = [0, 16, 128, 235, 255]
    board = np.indices((24, 40)).sum(axis=0) % 2 * 255
    step = np.tile(np.repeat([0, 255], 20), (24, 1))
    pictures = [np.full((24, 40), level) for level in levels] + [board, step]
    _, frames = y4m_frames(pipe_through(daemon, y4m([with_grey_chroma(p) for p in pictures])))
    *flats, board, step = (frame[0].astype(int) for frame in frames)
    for level, flat in zip(levels, flats, strict=True):
        assert np.abs(flat - level).max() <= 1
    assert board[::4, 2::4].mean() >= board[::4, ::4].mean()
    assert step[:, :39].max() < 64
    assert step[:, 41:].min() > 192


@pytest.mark.parametrize(
    ("matrix", "primaries", "levels"),
    [("bt709", "bt709", "tv"), ("bt709", "bt709", "pc"), ("smpte170m", "smpte170m", "pc")],
)
def test_colour_tags_are_kept(daemon, tmp_path, matrix, primaries, levels):
    tags = ("-colorspace", matrix, "-color_primaries", primaries, "-color_trc", primaries)
    source = clip(tmp_path / "in.mp4", *tags, "-color_range", levels)
    output = tmp_path / "out.mp4"
    daemon.client("upscale", source, output)
    stream = video_stream(output)
    assert [stream[tag] for tag in COLOUR_TAGS] == [levels, matrix, primaries, primaries]
    assert difference(shown(output, 16, 12), shown(source, 16, 12)) < 2


@pytest.mark.parametrize(
    ("size", "matrix"), [("720x480", "smpte170m"), ("16x576", "bt470bg"), ("1280x16", None)]
)
def test_untagged_video_gets_the_matrix_that_players_assumed(daemon, tmp_path, size, matrix):
    source = clip(tmp_path / "in.mp4", pattern=f"color=red:size={size}", seconds=0.04)
    daemon.client("upscale", source, tmp_path / "out.mp4", "--exit", 1)
    assert video_stream(tmp_path / "out.mp4").get("color_space") == matrix


@pytest.mark.parametrize("how", ["out.mpg", "out.vob", "out.ogv", "out.webm --codec vp8"])
def test_a_codec_without_colour_tags_gets_the_colours_that_players_assume(daemon, tmp_path, how):
    name, *options = how.split()
    tags = ("-colorspace", "bt709", "-color_range", "pc")
    source = clip(tmp_path / "in.mkv", *tags, *LOSSLESS, pattern="smptebars=64x48", seconds=0.04)
    daemon.client("upscale", source, tmp_path / name, *options)
    assert difference(shown(tmp_path / name, 8, 6), shown(source, 8, 6)) < 3


@pytest.mark.parametrize("primaries", ["bt470bg", "bt470m"])
def test_theora_gets_the_matrix_that_its_primaries_imply(daemon, tmp_path, primaries):
    tags = ("-colorspace", "bt470bg", "-color_primaries", primaries)
    source = clip(tmp_path / "in.mkv", *tags, *LOSSLESS, pattern="smptebars=64x576", seconds=0.04)
    daemon.client("upscale", source, tmp_path / "out.ogv", "--exit", 1)
    assert difference(shown(tmp_path / "out.ogv", 8, 6), shown(source, 8, 6)) < 3


@pytest.mark.parametrize(
    ("size", "warned"), [("640x16", True), ("320x16", False), ("1280x16", False)]
)
def test_y4m_says_when_players_will_guess_another_matrix(daemon, tmp_path, size, warned):
    source = clip(tmp_path / "in.mp4", pattern=f"color=red:size={size}", seconds=0.04)
    said = daemon.client("upscale", source, tmp_path / "out.y4m", "--exit", 1).stderr
    assert ("take this size for bt709; tell its reader that it is bt601" in said) == warned


@pytest.mark.parametrize(
    ("layout", "name", "written"),
    [
        ("gbrp12le", "out.mp4", "yuv420p12le"),
        ("gbrp16le", "out.mp4", "yuv420p10le"),
        ("gray10le", "out.webm", "yuv420p10le"),
    ],
)
def test_deep_rgb_and_grey_keep_their_depth_as_420(daemon, tmp_path, layout, name, written):
    source = clip(tmp_path / "in.mkv", "-pix_fmt", layout, *LOSSLESS, seconds=0.1)
    daemon.client("upscale", source, tmp_path / name)
    assert video_stream(tmp_path / name)["pix_fmt"] == written
    assert difference(shown(tmp_path / name, 8, 6), shown(source, 8, 6)) < 3


@pytest.mark.parametrize("depth", [10, 12])
def test_a_deep_ramp_has_no_eight_bit_steps(daemon, depth):
    middle = 1 << (depth - 1)
    ramp = np.tile(np.arange(middle, middle + 64, dtype=np.uint16), (16, 1))
    chroma = np.full((8, 32), middle, np.uint16)
    data = pipe_through(daemon, y4m([[ramp, chroma, chroma]], f"C420p{depth}"))
    words, [[luma, _, _]] = y4m_frames(data, np.uint16)
    assert f"C420p{depth}" in words
    assert len(np.unique(luma)) > 48
    assert abs(luma.mean() - ramp.mean()) < 1 << (depth - 8)


@pytest.mark.parametrize(
    ("layout", "transfer", "name", "options", "codec"),
    [
        ("yuv420p10le", "smpte2084", "out.mp4", (), "hevc"),
        ("yuv420p12le", "arib-std-b67", "out.mkv", (), "hevc"),
        ("yuv420p10le", "smpte2084", "out.mp4", ("--codec", "h264"), "h264"),
    ],
)
def test_hdr_keeps_depth_transfer_and_mastering_data(
    daemon, tmp_path, layout, transfer, name, options, codec
):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    encoder = ("-c:v", "libx265", "-x265-params", f"master-display={display}:max-cll=1000,400")
    tags = ("-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer)
    source = clip(tmp_path / "in.mp4", "-pix_fmt", layout, *tags, *encoder, seconds=0.2)
    output = tmp_path / name

    daemon.client("upscale", source, output, *options)

    found = probe(output, "-show_frames")
    stream = found["streams"][0]
    assert (stream["codec_name"], stream["pix_fmt"]) == (codec, layout)
    assert [stream[tag] for tag in COLOUR_TAGS] == ["tv", "bt2020nc", "bt2020", transfer]
    if codec == "h264":  # libav 5.1 does not read mastering data back from H.264
        assert f"mastering-display={display} cll=1000,400".encode() in output.read_bytes()
        return
    data = {
        key: value for side in found["frames"][0]["side_data_list"] for key, value in side.items()
    }
    assert (data["red_x"], data["max_luminance"]) == ("34000/50000", "10000000/10000")
    assert (data["max_content"], data["max_average"]) == (1000, 400)


@pytest.mark.parametrize(
    ("layout", "written"),
    [
        ("yuv422p", "yuv422p"),
        ("yuv444p", "yuv444p"),
        ("uyvy422", "yuv422p"),
        ("yuv411p", "yuv444p"),
        ("nv12", "yuv420p"),
        ("gray", "yuvj420p"),  # as libav reports H.264's 4:0:0
        ("rgb24", "yuv420p"),
        ("pal8", "yuv420p"),
    ],
)
def test_every_layout_shows_the_same_colours(daemon, tmp_path, layout, written):
    source = clip(tmp_path / "in.nut", "-pix_fmt", layout, "-c:v", "rawvideo", seconds=0.2)
    output = tmp_path / "out.mkv"
    daemon.client("upscale", source, output, "--crf", 5)
    assert video_stream(output)["pix_fmt"] == written
    assert difference(shown(output, 8, 6), shown(source, 8, 6)) < 3


@pytest.mark.parametrize("layout", ["rgb24", "rgba"])
def test_rgb_video_is_exact_in_a_lossless_codec_and_bt601_in_y4m(daemon, tmp_path, layout):
    colour = (200, 30, 90)
    pattern = f"color=0x{bytes(colour).hex()}:size=16x16:rate=10,format={layout}"
    source = clip(tmp_path / "in.nut", "-c:v", "rawvideo", pattern=pattern, seconds=0.3)
    daemon.client("upscale", source, tmp_path / "out.mkv", "--codec", "ffv1", "--exit", 1)
    assert np.abs(shown(tmp_path / "out.mkv", 32, 32) - colour).max() <= 1

    words, frames = y4m_frames(daemon.client("upscale", source, "-", text=False).stdout)
    matrix = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    expected = np.dot(matrix, colour) / 255 + (16, 128, 128)
    assert "C444" in words
    assert np.shape(frames) == (3, 3, 32, 32)
    assert np.abs(np.moveaxis(frames, 1, -1) - expected).max() < 1.5


@pytest.mark.parametrize(
    ("tag", "x_offset", "y_offset", "location"),
    [
        ("C420mpeg2", 0.5, 1, "left"),
        ("C420jpeg", 1, 1, "center"),
        ("C420paldv", 0.5, 0.5, "topleft"),
    ],
)
def test_chroma_does_not_shift(daemon, tmp_path, tag, x_offset, y_offset, location):
    def ramp(samples, offset, scale):
        """Chroma that rises by 6 codes for each pixel of the source."""
        return np.tile(30 + 6 * (2 * np.arange(samples) + offset) / scale, (samples, 1))

    planes = [np.full((32, 32), 128), ramp(16, x_offset, 1), ramp(16, y_offset, 1).T]
    data = y4m([[plane.astype(np.uint8) for plane in planes]], tag)
    output = tmp_path / "out.mp4"

    daemon.client("upscale", "-", output, "--crf", 0, input=data, text=False)

    [[_, u, v]] = decoded(output)
    assert video_stream(output)["chroma_location"] == location
    assert np.abs(u - ramp(32, x_offset, 2))[:, 4:-4].max() <= 0.5
    assert np.abs(v.T - ramp(32, y_offset, 2))[:, 4:-4].max() <= 0.5


def test_non_square_pixels_keep_their_shape(daemon, tmp_path):
    source = clip(tmp_path / "in.mkv", "-vf", "setsar=32/27")
    daemon.client("upscale", source, tmp_path / "out.mp4")
    assert video_stream(tmp_path / "out.mp4")["sample_aspect_ratio"] == "32:27"


@pytest.mark.parametrize(
    ("degrees", "name", "stored_width"),
    [(90, "out.mp4", 128), (90, "out.mkv", 96), (180, "out.mkv", 128), (270, "out.mkv", 96)],
)
def test_a_phone_video_is_shown_the_same_way_up(daemon, tmp_path, degrees, name, stored_width):
    source, output = tmp_path / "turned.mp4", tmp_path / name
    upright = clip(tmp_path / "in.mp4", "-vf", "setsar=4/3", seconds=0.2)
    ffmpeg("-i", upright, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", source)
    daemon.client("upscale", source, output)
    stream = video_stream(output)
    assert stream["width"] == stored_width
    assert stream["sample_aspect_ratio"] == ("4:3" if stored_width == 128 else "3:4")
    quarter_turns = video_stream(source)["side_data_list"][0]["rotation"] // 90
    assert (
        difference(shown(output, 8, 8), np.rot90(shown(upright, 8, 8), quarter_turns, (1, 2))) < 3
    )


@pytest.mark.parametrize("codec", [LOSSLESS, ("-c:v", "huffyuv", "-field_order", "tt")])
def test_interlaced_video_is_deinterlaced_first(daemon, tmp_path, codec):
    moving_bar = "color=size=64x48:rate=20,geq=lum='if(between(X,6*N,6*N+8),220,30)':cb=128:cr=128"
    weave = ("-vf", "tinterlace=interleave_top,setfield=tff", "-flags", "+ilme+ildct")
    source = clip(tmp_path / "in.mkv", *weave, *codec, pattern=moving_bar, seconds=0.4)
    output = tmp_path / "out.mkv"

    result = daemon.client("upscale", source, output)

    def combing(path):
        return np.abs(np.diff(shown(path, 64, 48), axis=1)).mean(axis=(1, 2, 3))

    assert "deinterlacing" in result.stderr
    assert video_stream(output)["field_order"] == "progressive"
    assert (combing(output) < combing(source) / 10).tolist() == [True] * 4


def test_a_late_start_in_444_from_an_older_x264_is_not_garbled(daemon, tmp_path):
    source, output = SAMPLES / "cockatoo.mp4", tmp_path / "out.y4m"
    daemon.client("upscale", source, output, "--start", 9, "--duration", 0.05, "--exit", 1)
    [[before, _, _]] = decoded(source, "select=eq(n\\,180)")
    [[after, _, _]] = decoded(output)
    assert difference(after[::2, ::2], before) < 3


def test_a_change_of_size_or_shape_gives_one_output_size(daemon, tmp_path):
    parts = [
        clip(tmp_path / f"{size}.ts", "-c:v", "libx264", pattern=f"color=white:size={size}:rate=10")
        for size in ("64x48", "128x96", "48x64")
    ]
    source, output = tmp_path / "joined.ts", tmp_path / "out.mp4"
    source.write_bytes(b"".join(part.read_bytes() for part in parts))

    result = daemon.client("upscale", source, output)

    frames = probe(output, "-show_frames")["frames"]
    assert "the size changes" in result.stderr
    assert [(frame["width"], frame["height"]) for frame in frames] == [(128, 96)] * 15
    assert np.diff([float(frame["pts_time"]) for frame in frames]) == pytest.approx(0.1)
    pictures = shown(output, 8, 6)
    assert pictures[:10].min() > 250
    assert pictures[10:, :, 3:5].min() > 250
    assert pictures[10:, :, [0, -1]].max() < 5


@pytest.mark.parametrize(
    ("tags", "kept"),
    [("", "C420jpeg"), (f"C420mpeg2 XCOLORRANGE=FULL XNOTE={'x' * 200}", "XCOLORRANGE=FULL")],
)
def test_y4m_with_long_x_tags_or_no_c_tag(daemon, tmp_path, tags, kept):
    source = tmp_path / "in.y4m"
    source.write_bytes(y4m([with_grey_chroma(np.full((4, 6), n)) for n in range(200)], tags))
    command = ("upscale", source, "-", "--start", 7, "--duration", 0.08)
    words, frames = y4m_frames(daemon.client(*command, text=False).stdout)
    assert {"W12", "H8", "F25:1", kept} <= set(words)
    assert [round(frame[0].mean()) for frame in frames] == [175, 176]
