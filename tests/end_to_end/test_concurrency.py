"""Many clients at once, and clients that stall, vanish or flood. TSan runs these too."""

import itertools
import queue
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import api
import grpc
import numpy as np
import pytest
from heat_rig import Api, config, until
from onnx_models import photograph
from programs import Daemon

LUMA = photograph(24, 16)


def call(channel, *first):
    """An Upscale call that sends these requests and then waits, for the queue that is returned."""
    later = queue.Queue()
    requests = itertools.chain(first, iter(later.get, None))
    return later, api.services.UpscalerStub(channel).Upscale(requests)


def flood(channel, sent):
    """A call that sends frames without end. gRPC's window, at its largest, holds 16 of them."""

    def requests():
        yield api.settings(1024, 1024, bit_depth=16, exit=1)
        while True:
            sent.append(None)
            yield api.frame(bytes(2 * 1024 * 1024))

    return api.services.UpscalerStub(channel).Upscale(requests())


def streams(daemon, count):
    until(Api(daemon).status, lambda status: status.streams == count)


def test_eight_streams_get_the_pixels_that_each_gets_alone(daemon):
    def doubled(number):
        luma = photograph(9 + 7 * number, 40 - 3 * number)
        frames = [api.frame(np.roll(luma, n).tobytes(), n) for n in range(12)]
        settings = api.settings(*luma.shape[::-1], exit=1 + number % 5)
        return [reply.frame for reply in api.stream(daemon, settings, *frames)]

    alone = [doubled(number) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(doubled, range(8))
        telemetry = Api(daemon)
        assert all(telemetry.status().version and telemetry.history().samples for _ in range(20))
        assert list(together) == alone


def test_a_flood_that_is_never_read_is_held_back_and_then_ended(short_folder):
    patience = config(short_folder, "[server]\nstall_timeout_s = 3\n")
    with Daemon(short_folder, *patience) as daemon, api.connect(daemon) as channel:
        right, sent = api.upscale(daemon, LUMA), []
        replies = flood(channel, sent)
        until(Api(daemon).status, lambda status: status.frames > 3)
        assert np.array_equal(api.upscale(daemon, LUMA), right)
        streams(daemon, 0)
        assert len(sent) < 40
        with pytest.raises(grpc.RpcError) as caught:
            list(replies)
        assert caught.value.code() in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


@pytest.mark.parametrize("first", [[], [api.settings(8, 8)]], ids=["no settings", "no frames"])
def test_a_silent_call_is_ended_with_the_reason(short_folder, first):
    patience = config(short_folder, "[server]\nstall_timeout_s = 1\n")
    with Daemon(short_folder, *patience) as daemon, api.connect(daemon) as channel:
        later, replies = call(channel, *first)
        with pytest.raises(grpc.RpcError, match="stall_timeout_s"):
            next(replies)
        later.put(None)


def test_the_longest_stalled_stream_soon_gives_way_when_every_place_is_taken(short_folder):
    patience = config(short_folder, "[server]\nstall_timeout_s = 240\n")  # 2 s in a crowd
    with Daemon(short_folder, *patience) as daemon, api.connect(daemon) as channel:
        calls = []
        for lead_s in [1.5] + [0] * 7:
            calls.append(call(channel, api.settings(8, 8), api.frame(bytes(64))))
            next(calls[-1][1])
            time.sleep(lead_s)
        with pytest.raises(grpc.RpcError, match="others may need its place"):
            next(calls[0][1])
        assert api.upscale(daemon, LUMA).shape == (32, 48)
        for later, _ in calls:
            later.put(None)
        assert all(list(replies) == [] for _, replies in calls[2:])


def test_clients_that_vanish_at_any_moment_leave_no_stream(daemon):
    def vanish(after):
        with api.connect(daemon) as channel:
            replies = api.services.UpscalerStub(channel).Upscale(
                itertools.chain([api.settings(24, 16)], itertools.repeat(api.frame(LUMA.tobytes())))
            )
            time.sleep(after / 1000)
            replies.cancel()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(vanish, range(60)))
    streams(daemon, 0)
    assert api.upscale(daemon, LUMA).shape == (32, 48)


def test_calls_that_send_nothing_are_limited(short_folder):
    with Daemon(short_folder) as daemon, api.connect(daemon) as channel:
        calls = [call(channel) for _ in range(20)]
        until(lambda: sum(replies.done() for _, replies in calls), lambda refused: refused == 4)
        for later, replies in calls:
            assert not replies.done() or "limit of 16" in replies.details()
            later.put(None)


def test_connections_are_limited_and_the_limit_is_named(short_folder):
    with Daemon(short_folder) as daemon:
        # Only the listener is left once the daemon has closed the probe that found it.
        until(Path("/proc/net/unix").read_text, lambda rows: rows.count(f" {daemon.socket}\n") == 1)
        with ExitStack() as held:
            for _ in range(64):
                held.enter_context(socket.socket(socket.AF_UNIX)).connect(str(daemon.socket))
            assert "limit of 64 connections" in daemon.client("status", status=1).stderr
        until(lambda: run_status(daemon), bool)


def run_status(daemon):
    try:
        return api.status(daemon).version
    except grpc.RpcError:
        return None


def test_a_message_over_the_limit_is_refused_with_the_limit(daemon):
    with pytest.raises(grpc.RpcError, match="56624128"):
        api.stream(daemon, api.settings(8, 8), api.frame(bytes(60_000_000)))
