"""A live stream beside other work, and after a stall. `scripts/benchmark live_beside` times it."""

import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import api
import grpc
import numpy as np
import pytest
from heat_rig import Api, until
from media import clip
from programs import CLIENT, Daemon

LARGE = np.random.default_rng(1).integers(0, 256, (1080, 1920), np.uint8)


def traced(daemon):
    return Api(daemon).stub.GetTrace(api.messages.TraceRequest()).frames


def test_live_frames_run_in_the_middle_of_a_large_picture_and_change_no_pixel(short_folder):
    small = [LARGE[i : i + 24, :32] for i in range(20)]
    live = {"live_fps": 30, "exit": 5}
    with Daemon(short_folder) as daemon, ThreadPoolExecutor() as pool:
        alone = api.upscale_clip(daemon, [LARGE] * 2), api.upscale_clip(daemon, small, **live)
        large = pool.submit(api.upscale_clip, daemon, [LARGE] * 2)
        while not large.done():
            assert np.array_equal(api.upscale_clip(daemon, small, **live), alone[1])
        assert np.array_equal(large.result(), alone[0])
        frames = traced(daemon)

    paused = max(frames, key=lambda frame: frame.paused_ms)
    first_s, last_s = (paused.start_s + paused.batches[i].gpu_start_ms / 1000 for i in (0, -1))
    assert any(first_s < frame.start_s < last_s for frame in frames)
    assert paused.queue_ms >= paused.paused_ms > 0


@pytest.mark.parametrize("family", ["cpu", "plain"])
def test_a_long_kernel_is_queued_a_few_rows_at_a_time(short_folder, family):
    # With 16 launches (18 on plain), and far too much work for one batch on any CPU.
    picture = LARGE if family == "cpu" else LARGE[:300, :300]
    with Daemon(short_folder, "--kernels", family) as daemon:
        api.upscale(daemon, picture)
        [frame] = traced(daemon)
    assert len(frame.batches) > 10
    assert sum(batch.kernels for batch in frame.batches) > 18
    for ahead, batch in zip(frame.batches, frame.batches[8:], strict=False):
        assert batch.flushed_ms > ahead.gpu_end_ms - 1  # the two clocks are matched that roughly


def stalled(daemon, tmp_path, stopped):
    """The summary of a live stream in which the daemon or the client is stopped for 2 s."""
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=32x32:rate=20", seconds=4)
    command = [CLIENT, "upscale", source, tmp_path / "out.y4m", "--live", "--json"]
    command += ["--address", daemon.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        until(Api(daemon).status, lambda status: status.frames > 2)
        process = {"daemon": daemon.process, "client": client}[stopped]
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        return json.loads(client.communicate(timeout=120)[0])


def test_the_backlog_of_a_stopped_daemon_is_skipped_and_counted(short_folder, tmp_path):
    with Daemon(short_folder) as daemon:
        summary = stalled(daemon, tmp_path, "daemon")
        status = daemon.status()
    assert summary["frames"] == 80
    assert summary["frames_by_reason"]["overdue"] == summary["skipped_frames"] >= 35
    assert status["skipped_frames"] >= 35
    assert status["frames"] == 80 - summary["skipped_frames"]


def test_a_stopped_client_goes_on_where_it_was(short_folder, tmp_path):
    with Daemon(short_folder) as daemon:
        assert stalled(daemon, tmp_path, "client")["skipped_frames"] < 30


def test_a_deadline_counts_from_the_due_time_that_a_client_gives(daemon):
    def requests():
        yield api.settings(8, 8, live_fps=1, deadline_ms=500)
        yield api.frame(bytes(64), due_s=100)
        time.sleep(2)
        yield api.frame(bytes(64), due_s=100.1)

    with api.connect(daemon) as channel:
        first, second = api.services.UpscalerStub(channel).Upscale(requests(), timeout=120)
    assert (first.skipped, second.skipped) == (False, True)
    assert second.reason_code == api.messages.REASON_OVERDUE


@pytest.mark.parametrize("fields", [{"due_s": np.nan}, {"due_s": 1e300}, {"skipped_before": 2**31}])
def test_a_senseless_due_time_or_count_is_refused(daemon, fields):
    with pytest.raises(grpc.RpcError) as refusal:
        api.stream(daemon, api.settings(8, 8, live_fps=30), api.frame(bytes(64), **fields))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
