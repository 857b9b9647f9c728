"""Real frames with deadlines. Each is far too short or far too long, whatever the machine."""

import itertools
import json
import time

import grpc
import numpy as np
import pytest
from api import frame, messages, settings, stream
from heat_rig import Api, Snapdragon, until
from media import clip, frame_times, luma
from programs import Daemon


def replies(daemon, count, width=160, **fields):
    noise = frame(np.random.default_rng(1).bytes(width * 120 * 3 // 2))
    first = settings(width, 120, layout=messages.LAYOUT_YUV420, **fields)
    return stream(daemon, first, *[noise] * count)


def upscale(daemon, source, *flags):
    output = source.with_name("out.mkv")
    result = daemon.client("upscale", source, output, "--codec", "ffv1", "-y", "--json", *flags)
    return json.loads(result.stdout), result.stderr, output


def test_a_frame_that_cannot_be_saved_leaves_at_a_nearer_exit(daemon):
    # No other test has this width, so no measured times move the milestones.
    first, *rest = replies(daemon, 3, 162, deadline_ms=0.01)
    assert 1 < first.exit < 5
    assert (first.milestones[-1].exit, first.late) == (first.exit, True)
    assert first.milestones[0].delay > 1
    assert 0 < first.milestones[0].elapsed_ms < first.gpu_ms
    assert first.frame.pixels == replies(daemon, 1, 162, exit=first.exit)[0].frame.pixels
    assert [(reply.exit, reply.skipped) for reply in rest] == [(1, False)] * 2
    assert first.reason_code == messages.REASON_LEFT_EARLY
    assert rest[-1].reason_code == messages.REASON_TOO_SLOW
    assert "deadline" in rest[-1].exit_reason

    until(
        lambda: [trace for sample in Api(daemon).history().samples for trace in sample.traces],
        lambda traces: first.milestones in [trace.milestones for trace in traces],
    )
    lines = daemon.client("watch", "--history").stdout.splitlines()
    delays = [m["delay"] for x in lines for t in json.loads(x)["traces"] for m in t["milestones"]]
    assert first.milestones[0].delay in delays


def test_milestones_change_no_pixel_and_a_pinned_exit_is_kept(daemon):
    [steered] = replies(daemon, 1, 164, deadline_ms=600_000)
    [plain] = replies(daemon, 1, 164)
    assert (len(plain.milestones), steered.late) == (0, False)
    assert len(steered.milestones) >= 3
    assert steered.frame.pixels == plain.frame.pixels
    pinned = replies(daemon, 4, 164, exit=5, live_fps=1000, deadline_ms=0.01)
    expected = [(r.frame.pixels, True) for r in replies(daemon, 4, 164)]
    assert [(r.frame.pixels, r.late) for r in pinned] == expected


@pytest.mark.parametrize(
    "fields", [{"live_fps": -1}, {"live_fps": np.nan}, {"deadline_ms": np.inf}]
)
def test_a_senseless_rate_or_deadline_is_refused(daemon, fields):
    with pytest.raises(grpc.RpcError) as refusal:
        replies(daemon, 1, **fields)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_the_client_passes_a_deadline_on(daemon, tmp_path):
    source = clip(tmp_path / "in.y4m")
    assert upscale(daemon, source, "--deadline-ms", 600_000)[0]["frames_by_exit"] == [0, 0, 0, 0, 5]
    result, summary, _ = upscale(daemon, source, "--deadline-ms", 0.01)
    assert result["frames_by_exit"][0] >= 4
    assert result["skipped_frames"] == 0
    assert "5 late" in summary
    assert (
        "must be from" in daemon.client("upscale", source, "-", "--deadline-ms", 0, status=2).stderr
    )


def test_live_frames_wait_for_their_time(daemon, tmp_path):
    source = clip(tmp_path / "in.y4m", pattern="testsrc2=size=16x16:rate=2", seconds=1.5)
    started = time.monotonic()
    assert upscale(daemon, source, "--live")[0]["frames"] == 3
    assert time.monotonic() - started >= 1


def test_a_skipped_frame_repeats_the_last_picture_at_its_own_time(daemon, tmp_path):
    source = clip(
        tmp_path / "in.y4m",
        pattern="testsrc2=size=320x240:rate=1000,noise=alls=50:allf=t",
        seconds=0.02,
    )
    before = daemon.status()["skipped_frames"]
    result, summary, output = upscale(daemon, source, "--live", "--deadline-ms", 0.01)
    pictures = luma(output)
    repeats = sum(np.array_equal(a, b) for a, b in itertools.pairwise(pictures))
    assert repeats == result["skipped_frames"] == 20 - sum(result["frames_by_exit"]) > 0
    assert f"{repeats} skipped" in summary
    assert daemon.status()["skipped_frames"] == before + repeats
    assert frame_times(output) == frame_times(source)


def test_a_hot_skin_costs_depth_and_an_early_limit_outlives_the_daemon(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    state = ("--state-dir", tmp_path / "state")
    phone.write("class/thermal/thermal_zone2/temp", 37000)
    with Daemon(tmp_path, *state) as daemon:
        api = Api(daemon)
        assert (api.status().limit_c, api.upscale().exit) == (40.5, 5)

        def status_at_work():
            replies(daemon, 10)
            return api.status()

        for limit_c in (40.5, 37):
            phone.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", 0)
            if limit_c == 37:
                phone.write(phone.skin_file, 35000)
                until(status_at_work, lambda s: s.skin_temp_c == 35 and s.forecast_c < 33)
                phone.write(phone.skin_file, 37000)
            until(status_at_work, lambda s: s.load > 0.05 and abs(s.forecast_c - 37) < 1e-6)
            phone.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", 1)
            assert until(status_at_work, lambda s: s.throttled).limit_c == pytest.approx(limit_c)
            assert daemon.status()["reason_code"] == "cooling"

    phone.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", 0)
    with Daemon(tmp_path, *state) as daemon:
        status = daemon.status()
        assert (status["limit_c"], status["limit_source"]) == (37, "skin, learnt")
        assert [reply.exit for reply in replies(daemon, 3)] == [1, 1, 1]
        assert replies(daemon, 2, exit=2)[-1].exit_reason.endswith("slowed for the heat")


def test_a_live_stream_heats_a_simulated_phone_at_its_own_rate(tmp_path):
    with Daemon(tmp_path, "--phone", "reference", "--time-scale", 50) as daemon:

        def last_second():
            replies(daemon, 1, live_fps=12)
            return Api(daemon).history().samples[-1]

        sample = until(last_second, lambda sample: sample.frames and sample.mean_gpu_mhz < 306)
        assert (sample.frames, sample.late_frames, sample.mean_exit) == (12, 0, 5)
