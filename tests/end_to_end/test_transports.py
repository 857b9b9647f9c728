"""The ways in which pixels travel: padded, packed or in shared memory. TSan runs these too."""

import fcntl
import json
import mmap
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import api
import grpc
import numpy as np
import pytest
from clips import panned
from heat_rig import Api, until
from media import clip, y4m_frames
from programs import CLIENT, run
from shared_stream import SharedStream, fetch

FRAMES = panned(6, 40, 24, (3, 1))[0]


def pictures(daemon, *requests):
    return [reply.frame.pixels for reply in api.stream(daemon, *requests)]


def as_bytes(daemon, frames=FRAMES, **fields):
    requests = (api.frame(luma.tobytes()) for luma in frames)
    return pictures(daemon, api.settings(*frames[0].shape[::-1], **fields), *requests)


def refusal(daemon, *requests):
    with pytest.raises(grpc.RpcError) as caught:
        api.stream(daemon, *requests)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return caught.value.details()


def test_padded_planes_give_the_picture_of_unpadded_ones(daemon):
    surface = np.random.default_rng(1).integers(0, 256, (24, 32), np.uint8)
    luma, chroma = surface[:9, :15], surface[16:21, :16]
    settings = api.settings(15, 9, layout="LAYOUT_NV12")
    planes = [{"offset": 0, "stride": 32}, {"offset": 16 * 32, "stride": 32}]
    padded = api.frame(surface.tobytes()[: 20 * 32 + 16], planes=planes)
    unpadded = api.frame(luma.tobytes() + chroma.tobytes())
    assert pictures(daemon, settings, padded) == pictures(daemon, settings, unpadded)


@pytest.mark.parametrize(
    ("planes", "words"),
    [
        ([(0, 16), (0, 16)], "places 2 planes"),
        ([(0, 15)], "do not fit"),
        ([(1, 16)], "do not fit"),
        ([(2**32 - 1, 2**32 - 1)], "do not fit"),
        ([(0, 2**32 // 7 + 1)], "do not fit"),
    ],
)
def test_planes_that_do_not_fit_are_refused(daemon, planes, words):
    frame = api.frame(bytes(128), planes=[{"offset": at, "stride": step} for at, step in planes])
    assert words in refusal(daemon, api.settings(16, 8), frame)


def test_p010_gives_the_codes_of_planar_420_in_the_high_bits(daemon):
    luma = FRAMES.astype(np.uint16) * 4
    chroma = luma[:, :, :20].reshape(-1, 2, 12, 20)

    def doubled(layout, woven, shift):
        frames = (
            api.frame((np.append(*p) << shift).tobytes()) for p in zip(luma, woven, strict=True)
        )
        out = pictures(daemon, api.settings(40, 24, layout=layout, bit_depth=10), *frames)
        return np.split(np.frombuffer(out[-1], np.uint16).astype(int), [80 * 48])

    planar_luma, planar_chroma = doubled("LAYOUT_YUV420", chroma, 0)
    high_luma, high_chroma = doubled("LAYOUT_NV12", chroma.transpose(0, 2, 3, 1), 6)
    assert not (np.append(high_luma, high_chroma) % 64).any()
    assert np.mean(high_luma >> 6 != planar_luma) < 0.01
    assert np.mean((high_chroma >> 6).reshape(-1, 2).T.ravel() != planar_chroma) < 0.01


def test_the_size_can_change_between_any_two_frames(daemon):
    parts = [FRAMES, FRAMES[:, :9, :31], FRAMES[:1, :1, :1], FRAMES]
    requests = []
    for part in parts:
        requests += [api.settings(*part[0].shape[::-1]), *(api.frame(f.tobytes()) for f in part)]
    assert pictures(daemon, *requests) == [p for part in parts for p in as_bytes(daemon, part)]


def test_a_change_of_size_keeps_its_place_in_a_full_daemon(daemon):
    until(Api(daemon).status, lambda status: status.streams == 0)
    with ExitStack() as held:
        streams = [held.enter_context(SharedStream(daemon, 8, 8)) for _ in range(8)]
        streams[0].requests.put(api.settings(2, 2))
        streams[0].requests.put(api.frame(bytes(4)))
        assert next(streams[0].call).frame.pixels == bytes(16)
    until(Api(daemon).status, lambda status: status.streams == 0)


def test_shared_memory_gives_the_pixels_of_bytes(daemon):
    with SharedStream(daemon, 40, 24).map() as stream:
        shared = [stream.double(n % 2, luma.tobytes()) for n, luma in enumerate(FRAMES)]
    assert shared == as_bytes(daemon)


def test_a_frame_in_the_historys_slot_is_doubled_as_a_first_frame(daemon):
    with SharedStream(daemon, 40, 24).map() as stream:
        shared = [stream.double(0, luma.tobytes()) for luma in FRAMES]
    assert shared[-1] == as_bytes(daemon, FRAMES[-1:])[0] != as_bytes(daemon)[-1]


def test_the_memory_goes_once_and_only_for_its_token(daemon):
    with SharedStream(daemon, 8, 8) as stream:
        memory = stream.opened.memory
        assert fetch(memory, "0" * 64) == fetch(memory, memory.token[:-1]) == []
        with socket.socket(socket.AF_UNIX) as silent:
            silent.connect(f"\0ebbscale-memory-{memory.socket_id}")
            stream.map()
        assert fetch(memory) == []


def test_the_memory_cannot_be_resized_or_sealed_further(daemon):
    with SharedStream(daemon, 8, 8).map() as stream:
        for size in 0, 1 << 30:
            with pytest.raises(PermissionError):
                os.ftruncate(stream.file, size)
        with pytest.raises(PermissionError):
            fcntl.fcntl(stream.file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE)


@pytest.mark.parametrize("bit_depth", [8, 10])
def test_a_client_that_scribbles_and_punches_holes_harms_only_its_own_pictures(daemon, bit_depth):
    right, done = as_bytes(daemon), threading.Event()
    with SharedStream(daemon, 200, 120, bit_depth=bit_depth).map() as rude:

        def scribble():
            dice = np.random.default_rng(1)
            while not done.is_set():
                rude.memory[:] = dice.bytes(len(rude.memory))
                rude.memory.madvise(mmap.MADV_REMOVE, 4096 * int(dice.integers(64)), 65536)

        (scribbler := threading.Thread(target=scribble)).start()
        try:
            for slot in range(30):
                rude.send(slot // 2 % 6)
            assert all(as_bytes(daemon) == right for _ in range(3))
            assert all(next(rude.call).exit == 5 for _ in range(30))
        finally:
            done.set()
            scribbler.join()


def test_abandoned_memory_is_given_back(daemon):
    process = Path(f"/proc/{daemon.process.pid}")

    def holdings():
        files = [os.path.realpath(link) for link in (process / "fd").iterdir()]
        return f"{files}{(process / 'maps').read_text()}".count("memfd:ebbscale")

    with SharedStream(daemon, 64, 64) as unfetched, SharedStream(daemon, 640, 360).map() as busy:
        assert holdings() >= 4
        for slot in range(3):
            busy.send(slot)
        unfetched.hang_up()
        busy.hang_up()
        until(holdings, lambda count: count == 0)
        assert fetch(unfetched.opened.memory) == []


def test_past_the_budget_a_stream_gets_bytes_until_there_is_room(daemon):
    def transport():
        with SharedStream(daemon, 4096, 2304, bit_depth=16) as stream:
            return api.messages.Transport.Name(stream.opened.transport)

    with SharedStream(daemon, 4096, 2304, bit_depth=16, exit=1) as first:
        assert first.opened.HasField("memory")
        assert transport() == "TRANSPORT_BYTES"
        first.map().send(0)
        first.requests.put(
            api.settings(2304, 4096, bit_depth=16, transport="TRANSPORT_SHARED_MEMORY")
        )
        assert next(first.call).exit == 1 and next(first.call).opened.HasField("memory")
    until(transport, lambda name: name == "TRANSPORT_SHARED_MEMORY")


@pytest.mark.parametrize(
    ("transport", "frame", "words"),
    [
        ("TRANSPORT_SHARED_MEMORY", api.frame(b"", slot=6), "slot below 6"),
        ("TRANSPORT_SHARED_MEMORY", api.frame(bytes(64)), "no pixels"),
        ("TRANSPORT_PACKED_LUMA", api.frame(bytes(64)), "packed"),
        ("TRANSPORT_PACKED_LUMA", api.frame(bytes(65), planes=[{"stride": 8}]), "as bytes"),
        (9, api.frame(bytes(64)), "transport"),
    ],
)
def test_a_frame_that_does_not_suit_its_transport_is_refused(daemon, transport, frame, words):
    assert words in refusal(daemon, api.settings(8, 8, transport=transport), frame)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le", "yuv444p", "gray"])
def test_the_client_writes_one_picture_by_every_transport(daemon, tmp_path, layout):
    source = clip(tmp_path / "in.mkv", "-s", "66x50", "-pix_fmt", layout, "-c:v", "ffv1", seconds=1)

    def upscaled(asked, got):
        out = tmp_path / f"{asked}.y4m"
        summary = json.loads(
            daemon.client("upscale", source, out, "--transport", asked, "--json").stdout
        )
        assert summary["transport"] == got
        return out, summary["link_mb_per_s"] * summary["mean_link_ms"]

    (shared, _), (plain, plain_size) = upscaled("auto", "shared"), upscaled("bytes", "bytes")
    packed, packed_size = upscaled("packed", "packed")
    assert shared.read_bytes() == plain.read_bytes()
    assert packed_size < 0.9 * plain_size
    kind = np.uint16 if layout.endswith("le") else np.uint8
    videos = (y4m_frames(file.read_bytes(), kind)[1] for file in (packed, plain))
    for ours, theirs in zip(*videos, strict=True):
        assert np.array_equal(ours[0], theirs[0])
        for a, b in zip(ours[1:], theirs[1:], strict=True):
            assert np.abs(a.astype(int) - b).max() <= 1


def transport_to(address, folder, *launcher):
    command = ("upscale", clip(folder / "in.y4m"), folder / "out.y4m", "--json")
    summary = json.loads(run(*launcher, CLIENT, *command, "--address", address).stdout)
    assert summary["frames"] == 5
    return summary["transport"]


def test_a_daemon_whose_second_socket_is_out_of_reach_gets_packed_luma(daemon, tmp_path):
    assert transport_to(daemon.address, tmp_path, "unshare", "--map-root-user", "--net") == "packed"


def test_a_daemon_from_before_there_were_transports_gets_bytes(daemon, short_folder):
    class Released(api.services.UpscalerServicer):
        def GetStatus(self, *_):
            status = api.status(daemon)
            status.ClearField("transports")
            return status

        def Upscale(self, requests, _):
            for request in requests:
                if request.HasField("frame"):
                    picture = {
                        "timestamp": request.frame.timestamp,
                        "pixels": 4 * request.frame.pixels,
                    }
                    yield api.messages.UpscaleReply(frame=picture, exit=1)

    server, address = grpc.server(ThreadPoolExecutor(2)), f"unix:{short_folder}/released"
    api.services.add_UpscalerServicer_to_server(Released(), server)
    server.add_insecure_port(address)
    server.start()
    try:
        assert transport_to(address, short_folder) == "bytes"
    finally:
        server.stop(0).wait()
