"""The video model's memory of the last frame: what it gains, and when it is dropped."""

import api
import numpy as np
import pytest
from api import messages
from clips import panned, played, psnr_by_frame
from onnx_models import runtime_exits
from programs import ROOT

VIDEO = ROOT / "models/video.onnx"
WITH_HISTORY = [2, 3, 4, 5]


@pytest.mark.parametrize(("bit_depth", "size"), [(8, (99, 75)), (10, (44, 50)), (8, (5, 3))])
@pytest.mark.parametrize("exit", range(1, 6))
def test_every_frame_is_within_a_code_of_onnx_runtime(daemon, exit, bit_depth, size):
    frames, _ = panned(4, *size, (9.3, -2.6))
    frames = frames if bit_depth == 8 else frames.astype(np.uint16) * 4 + 1
    last = None
    for frame, picture in zip(
        frames, api.upscale_clip(daemon, frames, exit=exit, bit_depth=bit_depth), strict=True
    ):
        expected = runtime_exits(VIDEO, frame, 2**bit_depth - 1, last)[exit - 1]
        assert np.abs(picture - expected).max() <= 1
        last = frame, picture


@pytest.mark.parametrize("exit", WITH_HISTORY)
@pytest.mark.parametrize("frames_apart", [1, 4])
def test_history_improves_a_pan_even_across_skipped_frames(daemon, exit, frames_apart):
    small, large = panned(12, 96, 64, np.multiply((1.3, 0.7), frames_apart))
    remembering = api.upscale_clip(daemon, small, exit=exit)
    forgetting = api.upscale_clip(daemon, small, seeks=range(12), exit=exit)
    assert np.mean(psnr_by_frame(remembering, large) - psnr_by_frame(forgetting, large)) > 0.3


def test_a_seek_and_a_cut_start_afresh(daemon):
    before, _ = panned(6, 96, 64, (1.3, 0.7))
    elsewhere, _ = panned(3, 96, 64, (1, 0.4), corner=(250, 330))
    for after, seeks in ((before[3:], [6]), (elsewhere, [])):
        pictures = api.upscale_clip(daemon, [*before, *after], seeks, exit=3)
        assert np.array_equal(pictures[6:], api.upscale_clip(daemon, after, exit=3))


@pytest.mark.parametrize(
    "layout", [messages.LAYOUT_YUV420, messages.LAYOUT_NV12, messages.LAYOUT_YUV444]
)
def test_luma_is_the_same_in_every_layout(daemon, layout):
    small, _ = panned(4, 48, 40, (2.5, 1))
    chroma = np.random.default_rng(1).bytes(
        48 * 40 * (4 if layout == messages.LAYOUT_YUV444 else 1) // 2
    )
    frames = (api.frame(luma.tobytes() + chroma) for luma in small)
    replies = api.stream(daemon, api.settings(48, 40, layout=layout, exit=2), *frames)
    lumas = [list(reply.frame.pixels[: 96 * 80]) for reply in replies]
    assert lumas == api.upscale_clip(daemon, small, exit=2).reshape(4, -1).tolist()


@pytest.mark.parametrize("exit", WITH_HISTORY)
@pytest.mark.parametrize("step", [(0, 0), (0.03, 0.01), (0.21, 0.13)])
def test_nothing_drifts_in_a_thousand_frames(daemon, exit, step):
    small, large = panned(1000, 48, 40, step)
    scores = psnr_by_frame(api.upscale_clip(daemon, small, exit=exit), large)
    started_late = psnr_by_frame(api.upscale_clip(daemon, small[880:], exit=exit), large[880:])
    assert scores[900:].mean() > started_late[20:].mean() - 0.05


@pytest.mark.parametrize("exit", WITH_HISTORY)
def test_a_fade_leaves_nothing_behind(daemon, exit):
    small, _ = panned(40, 48, 40, (0.5, 0))
    faded = np.rint(16 + (small - 16.0) * np.linspace(1, 0, 40)[:, None, None]).astype(np.uint8)
    assert np.unique(api.upscale_clip(daemon, faded, exit=exit)[-1]).tolist() == [16]


@pytest.mark.parametrize("exits", [(1, 2), (2, 3), (3, 4), (4, 5), (1, 5)])
def test_a_change_of_exit_at_every_frame_is_no_worse_than_the_cheaper(exits):
    small, large = panned(16, 96, 64, (1.3, 0.7))
    changing, cheaper = (
        psnr_by_frame(played(VIDEO, small, each), large) for each in (exits, exits[:1])
    )
    assert changing.mean() >= cheaper.mean()
