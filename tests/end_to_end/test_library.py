"""The C API. test_package.py builds its example."""

import ctypes
import math
import re
import signal
import threading
import time
from contextlib import ExitStack

import api
import library
import numpy as np
import pytest
from clips import panned
from heat_rig import Api, config, until
from library import BYTES, NV12, PACKED, SHARED, CallError, Stream, pixels_of, release
from programs import ROOT, Daemon, run

pytestmark = library.loadable
FRAMES = panned(12, 40, 24, (3, 1))[0]
TRANSPORTS = pytest.mark.parametrize("transport", [SHARED, BYTES, PACKED])


def expected(daemon, frames=FRAMES, **fields):
    return [p.astype(np.uint8).tobytes() for p in api.upscale_clip(daemon, frames, **fields)]


def test_it_exports_the_headers_functions_and_nothing_else():
    symbols = run("nm", "-D", "--defined-only", library.FILE).stdout
    header = (ROOT / "client/lib/ebbscale.h").read_text()
    declared = re.findall(r"^\w.* (ebbscale_\w+)\(", header, re.MULTILINE)
    assert set(re.findall(r" (\w+)(?:@@\w+)?\n", symbols)) == {"EBBSCALE_1", *declared}


@TRANSPORTS
def test_a_full_window_beside_two_held_pictures_never_spoils_one(daemon, transport):
    got, held = [], []
    with Stream(daemon.address, 40, 24, transport=transport) as stream:
        assert stream.status().transport == transport
        for number, luma in enumerate(FRAMES):
            frame = stream.acquire()
            ctypes.memmove(frame.planes[0], luma.tobytes(), luma.size)
            frame.timestamp = -number
            stream.submit(frame=frame)
            if number < 2:
                continue
            with pytest.raises(CallError, match="AGAIN"):
                stream.acquire()
            picture = stream.receive()
            assert (picture.timestamp, picture.exit, picture.width) == (2 - number, 5, 80)
            got.append(pixels_of(picture))
            held.append(picture) if len(held) < 2 else release(picture)
        got += [stream.take(), stream.take()]
        with pytest.raises(CallError, match="AGAIN"):
            stream.receive()
    assert got == expected(daemon)
    assert [pixels_of(picture) for picture in held] == got[:2]
    for picture in held + held:
        release(picture)


def test_with_every_picture_held_it_asks_for_one_back(daemon):
    with Stream(daemon.address, 40, 24) as stream:
        held = [stream.submit(luma) or stream.receive() for luma in FRAMES[:6]]
        with pytest.raises(CallError, match=r"AGAIN.*release"):
            stream.submit(FRAMES[6])
        for picture in held:
            release(picture)
        assert stream.double(FRAMES[6]) == expected(daemon)[6]


@TRANSPORTS
def test_padded_and_upside_down_p010_is_copied_in(daemon, transport):
    surface = (FRAMES[:2].reshape(48, 40).astype(np.uint16) << 8)[::-1]
    luma, chroma = surface[:9, :15], surface[30:35, :16]
    settings = api.settings(15, 9, layout="LAYOUT_NV12", bit_depth=10)
    [right] = api.stream(daemon, settings, api.frame(luma.tobytes() + chroma.tobytes()))
    with Stream(daemon.address, 15, 9, NV12, bit_depth=10, transport=transport) as stream:
        ours, theirs = (
            np.frombuffer(p, np.uint16).astype(int)
            for p in (stream.double(luma, chroma), right.frame.pixels)
        )
    assert np.array_equal(ours[: 30 * 18], theirs[: 30 * 18])
    assert set(ours - theirs) <= ({-64, 0, 64} if transport == PACKED else {0})


@TRANSPORTS
def test_a_seek_and_a_change_of_size_each_start_afresh(daemon, transport):
    with Stream(daemon.address, 40, 24, transport=transport) as stream:
        stream.double(FRAMES[0])
        stream.submit(FRAMES[1], after_seek=True)
        with pytest.raises(CallError, match="AGAIN"):
            stream.configure(31, 9)
        old, small = stream.receive(), FRAMES[:, :9, :31]
        stream.configure(31, 9, exit=3, transport=transport)
        assert [stream.double(luma) for luma in small] == expected(daemon, small, exit=3)
        assert [pixels_of(old)] == expected(daemon, FRAMES[1:2])
        release(old)


def test_a_skipped_frame_repeats_the_last_picture(daemon):
    luma = np.tile(FRAMES[0], (20, 20))
    with Stream(daemon.address, 800, 480, live_fps=1000, deadline_ms=0.01) as stream:
        for level in range(3):
            stream.submit(luma >> level)
        first, *rest = (stream.receive() for _ in range(3))
        assert [picture.skipped for picture in (first, *rest)] == [0, 1, 1]
        assert pixels_of(rest[0]) == pixels_of(rest[1]) == pixels_of(first)
        for picture in first, *rest:
            release(picture)


def test_status_gives_the_models_exits_and_nan_for_no_reading(daemon):
    with Stream(daemon.address, 8, 8, model=b"clean") as stream:
        report = stream.status()
    assert (report.exits, report.transport, report.simulated) == (5, SHARED, 0)
    assert report.streams >= 1 and math.isnan(report.gpu_temp_c)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"width": 5000}, "4096x2304"),
        ({"height": -1}, "negative"),
        ({"layout": 0}, "layout"),
        ({"model": b"other"}, "video, clean"),
        ({"model": b"\xff"}, "model"),
        ({"exit": 6}, "1 to 5"),
        ({"live_fps": math.nan}, "frames a second"),
        ({"reserved": (0, 0, 1)}, "reserved"),
        ({"transport": 7}, "transport"),
        ({"address": "localhost:80"}, "not an address"),
    ],
)
def test_wrong_settings_are_refused_at_open(daemon, fields, words):
    with pytest.raises(CallError, match=f"INVALID.*{words}"):
        Stream(**{"address": daemon.address, "width": 8, "height": 8, **fields})


def test_a_wrong_frame_is_refused_and_the_stream_goes_on(daemon):
    with Stream(daemon.address, 40, 24) as stream:
        for planes in [], [np.zeros((24, 39), np.uint8)]:
            with pytest.raises(CallError, match=r"INVALID.*plane"):
                stream.submit(*planes)
        with pytest.raises(CallError, match=r"INVALID.*NULL"):
            library.call("submit", stream.handle, None)
        assert stream.double(FRAMES[0]) == expected(daemon)[0]


def test_each_way_of_losing_the_daemon_has_its_code(short_folder):
    with pytest.raises(CallError, match=r"UNAVAILABLE.*ebbscaled serve"):
        Stream(f"unix:{short_folder}/socket", 8, 8)
    patience = config(short_folder, "[server]\nstall_timeout_s = 120\n")  # 1 s in a crowd
    with Daemon(short_folder, *patience) as daemon, ExitStack() as held:
        streams = [held.enter_context(Stream(daemon.address, 40, 24)) for _ in range(7)]
        large = held.enter_context(Stream(daemon.address, 2000, 2000, transport=BYTES))
        with pytest.raises(CallError, match=r"BUSY.*8 streams"):
            Stream(daemon.address, 8, 8)
        until(Api(daemon).status, lambda status: status.streams == 7)
        with pytest.raises(CallError, match="STALLED"):
            streams[0].double(FRAMES[0])

        daemon.process.send_signal(signal.SIGSTOP)
        held.callback(daemon.process.wait)
        held.callback(daemon.process.kill)
        time.sleep(0.1)
        threading.Timer(0.2, streams[1].cancel).start()
        with pytest.raises(CallError, match="CANCELLED"):
            streams[1].double(FRAMES[0])
        threading.Timer(0.2, large.cancel).start()
        with pytest.raises(CallError, match="CANCELLED"):
            large.double(np.zeros((2000, 2000), np.uint8))  # more than the socket holds
        daemon.process.kill()
        for _ in range(2):
            with pytest.raises(CallError, match="UNAVAILABLE"):
                streams[2].double(FRAMES[0])
