"""The call behind `ebbscale experiment`: frames that the daemon loops over, under a policy."""

import time

import grpc
import pytest
from api import frame, messages, settings
from heat_rig import Api, android, cut_model, until
from programs import Daemon
from test_clocks import Phone


def request(policy="none", duration_s=600, frames=(bytes(64), b"\xff" * 64), fps=0, **fields):
    video = settings(8, 8, live_fps=fps).settings
    return messages.LoopRequest(
        settings=video, frames=frames, policy=policy, duration_s=duration_s, **fields
    )


def whole(api, **fields):
    run = messages.History()
    for part in api.stub.Loop(request(**fields), timeout=120):
        run.MergeFrom(part)
    return run


def until_given_back(api, phone):
    """A frame that begins just after a run ends is steered too, and holds the clocks a while."""

    def state():
        status = api.status()
        return status.streams, status.clocks.held, phone.untouched()

    until(state, lambda found: found == (0, False, True))


def refusal(call):
    with pytest.raises(grpc.RpcError) as error:
        list(call)
    return error.value.code(), error.value.details()


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    model = cut_model(folder / "model.onnx", exits=2, psnr_db="30,31")
    with Daemon(folder, "--phone", "reference", "--time-scale", 500, "--model", model) as daemon:
        yield Api(daemon)


def test_a_run_takes_the_phones_time_and_then_gives_the_policy_back(simulated):
    run = whole(simulated, policy="none", duration_s=100, fps=30)
    assert (run.version, run.policy, run.simulated, run.workload.fps) == (1, "none", True, 30)
    assert [exit.psnr_db for exit in run.workload.model.exits] == [30, 31]
    assert [sample.time_s for sample in run.samples] == list(range(101))
    assert sum(sample.on_time_by_exit[1] for sample in run.samples[1:]) == 3000
    assert simulated.status().policy == "planner"

    def after_the_run(samples):
        return [s for s in samples if s.time_s > max(s.time_s for s in samples if s.loop_policy)]

    samples = until(lambda: simulated.history().samples, lambda s: len(after_the_run(s)) > 100)
    assert [sample.loop_policy for sample in samples].count("none") == 100
    assert sum(sample.frames for sample in after_the_run(samples)) <= 1


def test_a_clock_that_the_planner_lowered_is_at_the_top_for_the_next_policy(simulated):
    assert whole(simulated, policy="planner", duration_s=20, fps=30).samples[-1].gpu_mhz == 305
    assert {s.gpu_mhz for s in whole(simulated, duration_s=20, fps=30).samples[1:]} == {670}


def test_a_simulated_phone_is_never_warmed_above_what_it_was_to_cool_to(simulated):
    until(simulated.status, lambda status: status.skin_temp_c < 32)
    assert whole(simulated, duration_s=1, cooled_to_c=38).samples[0].skin_temp_c < 32.5
    warmed = whole(simulated, duration_s=1, cooled_to_c=40).samples[0]
    assert warmed.skin_temp_c == pytest.approx(0.22 * 36.6 + 0.78 * 33.9, abs=0.25)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"policy": "fixed"}, "one of none, atm, planner"),
        ({"duration_s": float("nan")}, "a second to a day"),
        ({"duration_s": 86401}, "a second to a day"),
        ({"frames": []}, "1 to 16 frames"),
        ({"frames": [bytes(64)] * 17}, "1 to 16 frames"),
        ({"frames": [bytes(64), bytes(63)]}, "has 63 bytes"),
        ({"fps": -1}, "frames a second"),
    ],
)
def test_a_bad_request_is_refused(simulated, fields, message):
    code, details = refusal(simulated.stub.Loop(request(**fields)))
    assert code == grpc.StatusCode.INVALID_ARGUMENT and message in details


def test_one_run_at_a_time_which_is_a_stream_and_ends_with_its_call(tmp_path):
    phone = Phone(tmp_path)
    with phone.serve() as daemon:
        api = Api(daemon)
        call = api.stub.Loop(request("atm", fps=20))
        status = until(api.status, lambda status: status.frames > 2)
        assert (status.policy, status.streams) == ("atm", 1)
        assert phone.untouched()
        code, details = refusal(api.stub.Loop(request()))
        assert code == grpc.StatusCode.RESOURCE_EXHAUSTED and "another experiment" in details
        assert api.status().policy == "atm"

        def stays_open():
            yield settings(8, 8)
            yield frame(bytes(64))
            while call.is_active():
                time.sleep(0.05)

        other = api.stub.Upscale(stays_open())
        notes = next(part.notes for part in call if part.notes)
        assert notes == ["another stream was open during the run"]
        call.cancel()
        assert len(list(other)) == 1
        until(api.status, lambda status: (status.policy, status.streams) == ("planner", 0))

        call = api.stub.Loop(request("planner", fps=20))
        until(api.status, lambda status: status.clocks.held)
        call.cancel()
        until_given_back(api, phone)


def test_a_run_ends_on_time_though_nobody_reads_it_and_tells_what_spoilt_it(tmp_path):
    phone = Phone(tmp_path)
    for name, scope, state in ("battery", "System", "Full"), ("pen", "Device", "Charging"):
        for file, text in ("type", "Battery"), ("scope", scope), ("status", state):
            phone.write(f"class/power_supply/{name}/{file}", text)
    with phone.serve("--policy", "none") as daemon:
        api = Api(daemon)
        assert api.status().HasField("charging") and not api.status().charging
        phone.write("class/power_supply/battery/status", "Charging")
        call = api.stub.Loop(request("planner", duration_s=2))
        until(api.status, lambda s: s.frames > 0 and (s.policy, s.streams) == ("none", 0))
        parts = list(call)
        assert "started with policy none" in parts[0].notes[0]
        assert parts[-1].samples[-1].charging


def test_a_run_whose_sensors_hang_is_given_up(tmp_path):
    phone, hang = Phone(tmp_path), tmp_path / "hang"
    with phone.serve(env=android(hang)) as daemon:
        api = Api(daemon)
        call = api.stub.Loop(request("planner", fps=5), timeout=120)
        until(api.status, lambda status: status.clocks.held)
        hang.touch()
        try:
            assert "the sensors have stopped answering" in refusal(call)[1]
            until_given_back(api, phone)
        finally:
            hang.unlink()


def test_the_log_of_frames_is_bounded(simulated):
    call = simulated.stub.Upscale(iter([settings(2, 2, exit=1), *[frame(bytes(4))] * 4200]))
    assert len(list(call)) == 4200
    frames = simulated.stub.GetTrace(messages.TraceRequest()).frames
    assert 1000 < len(frames) <= 4096
    assert all(traced.batches and traced.exit == 1 for traced in frames)
