"""A driver that refuses, fails, hangs or crashes."""

import signal

import api
import grpc
import numpy as np
import pytest
from clock_rig import Phone, slowly
from heat_rig import Api, config, until
from onnx_models import photograph
from programs import DAEMON, preloading, run

CAUSES = {"refuse": "CL_OUT_OF_RESOURCES", "fail": "CL_OUT_OF_RESOURCES", "hang": "not answered"}


class FaultyPhone(Phone):
    def __init__(self, folder):
        super().__init__(folder)
        self.fault = folder / "fault"
        self.env = preloading("faulty_driver", DRIVER_FAULT=self.fault)

    def serve_impatiently(self, seconds):
        # With fixed flushes, no launch table is needed, and none of its kernels meets the fault.
        text = f'[kernels]\nhang_timeout_s = {seconds}\n[launch]\nmode = "fixed"\n'
        return self.serve(*config(self.folder, text), env=self.env)


@pytest.fixture
def phone(tmp_path):
    return FaultyPhone(tmp_path)


@pytest.mark.parametrize("fault", CAUSES)
def test_the_stream_fails_with_the_cause_and_the_next_one_works(phone, fault):
    luma = photograph(24, 16)
    with phone.serve_impatiently(5) as daemon:
        right = api.upscale(daemon, luma)
        slowly(daemon)
        assert not phone.untouched()
        phone.fault.write_text(fault)
        for _ in range(2):  # the second comes while the first may still be stuck
            with pytest.raises(grpc.RpcError, match=CAUSES[fault]):
                api.upscale(daemon, 255 - luma)
        assert phone.untouched()
        assert CAUSES[fault] in daemon.status()["kernels_note"]
        phone.fault.unlink()
        if fault == "hang":
            until(Api(daemon).status, lambda status: not status.kernels_note)
        assert np.array_equal(api.upscale(daemon, luma), right)
        assert not Api(daemon).status().kernels_note


@pytest.mark.parametrize("fault", ["refuse", "hang"])
def test_a_gpu_that_stays_lost_ends_the_daemon_so_that_it_is_restarted(phone, fault):
    with phone.serve_impatiently(2) as daemon:
        slowly(daemon)
        phone.fault.write_text(fault)
        with pytest.raises(grpc.RpcError, match=CAUSES[fault]):
            slowly(daemon)
        assert daemon.process.wait(timeout=60) == 1
    assert "a new start" in daemon.log.read_text()
    assert phone.untouched()


@pytest.mark.parametrize("fault", ["loop", "hang"], ids=["compiling", "checking"])
def test_a_driver_that_hangs_at_the_start_ends_the_daemon_with_the_cause(phone, fault):
    phone.fault.write_text(fault)
    impatient = config(phone.folder, "[kernels]\nstart_timeout_s = 2\n")
    places = ("--listen", f"unix:{phone.folder}/socket", "--sysfs-root", phone.root, *phone.state)
    log = run(DAEMON, "serve", *impatient, *places, *phone.model, env=phone.env, status=1).stderr
    assert "not answered for 2 s" in log and "listening" not in log
    with phone.serve() as daemon:
        assert api.status(daemon).kernels == "cpu"


def die_compiling(phone, fault, status):
    phone.fault.write_text(fault)
    options = ("--size", "8x8", *phone.state, *phone.model)
    env = {**phone.env, "ASAN_OPTIONS": phone.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
    return run(DAEMON, "bench", *options, env=env, status=status).stderr


def test_after_a_compiler_crash_the_plain_kernels_take_over(phone):
    assert "driver crashed" in die_compiling(phone, "abort", -signal.SIGABRT)
    with phone.serve(env=phone.env) as daemon:
        now = api.status(daemon)
        assert now.kernels == "plain" and "driver crashed" in now.kernels_note
        assert api.upscale(daemon, photograph(8, 8)).shape == (16, 16)


def test_a_compiler_that_calls_exit_is_not_held_against_the_kernels(phone):
    said = die_compiling(phone, "exit", 1)
    assert "disk" in said and str(phone.folder) in said and "crashed" not in said
    with phone.serve() as daemon:
        assert api.status(daemon).kernels == "cpu"


def test_being_killed_while_compiling_is_not_held_against_the_kernels(phone):
    die_compiling(phone, "kill", -signal.SIGKILL)
    with phone.serve() as daemon:
        assert api.status(daemon).kernels == "cpu"
