"""Kernels per flush, through a driver that holds commands as a phone's does."""

import json
import shutil

import api
import numpy as np
import pytest
from heat_rig import until
from onnx_models import photograph
from programs import DAEMON, ROOT, Daemon, preloading, run

LUMA = photograph(320, 180)  # on any CPU, its kernels outlast a flush
KERNELS = 16  # of a grey frame at the deepest exit
COSTS = {"DRIVER_ENQUEUE_US": 150, "DRIVER_FLUSH_US": 40, "DRIVER_SUBMIT_US": 20}
MODEL = ("--model", f"video={ROOT}/models/video.onnx")


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """A state folder with a table, and what `calibrate` printed."""
    state = tmp_path_factory.mktemp("state")
    env = preloading("mobile_driver", POCL_MAX_PTHREAD_COUNT=1, **COSTS)
    result = run(DAEMON, "calibrate", "--quick", "--json", "--state-dir", state, env=env)
    return state, json.loads(result.stdout)


def test_the_table_covers_its_grid(calibrated):
    table = calibrated[1]
    overhead, noise = np.array(table["overhead_us"]), np.array(table["noise_us"])
    shape = [len(table[axis]) for axis in ("issue_counts", "generation_us", "execution_us")]
    assert list(overhead.shape) == list(noise.shape) == shape
    assert table["issue_counts"] == list(range(1, shape[0] + 1))
    assert table["kernels"] >= 4 * shape[0]
    assert table["generation_us"][0] > COSTS["DRIVER_ENQUEUE_US"]
    assert np.shape(table["curves"]) == (shape[0], shape[2])

    chosen = np.take_along_axis(overhead, np.array([table["best"]]) - 1, axis=0)[0]
    assert np.all(chosen <= overhead.min(axis=0) + noise.max(axis=0))


@pytest.mark.parametrize("mode", ["mean", "sequence", "dynamic", "fixed"])
def test_the_driver_sees_the_planned_flushes(calibrated, daemon, short_folder, mode):
    config, log = short_folder / "config.toml", short_folder / "calls"
    config.write_text(f"launch = {{ mode = '{mode}', fixed_count = 5 }}")
    options = ("--config", config, "--state-dir", calibrated[0], *MODEL)
    env = preloading("mobile_driver", DRIVER_LOG=log, **COSTS)
    with Daemon(short_folder, *options, env=env) as batching:
        replies = api.stream(batching, api.settings(320, 180), *[api.frame(LUMA.tobytes())] * 6)
        status = batching.status()

    counts = status["issue_counts"]
    assert (status["launch_mode"], status["has_launch_table"]) == (mode, True)
    assert log.read_text().splitlines()[-1] == "".join("k" * count + "F" for count in counts)
    # On a slow or busy machine, the bound on a batch's time adds flushes and splits kernels.
    assert sum(counts) >= KERNELS and len(counts) > 1
    assert status["launch_overhead_us"] > COSTS["DRIVER_FLUSH_US"]
    if mode == "fixed":
        assert counts[0] == max(counts) == 5
    if mode == "mean":
        assert counts[0] == max(counts)
    expected = api.upscale_clip(daemon, [LUMA] * 6).astype(np.uint8).tobytes()
    assert b"".join(reply.frame.pixels for reply in replies) == expected


@pytest.mark.parametrize("fault", ["damaged", "another driver"])
def test_a_table_that_does_not_fit_is_measured_again(calibrated, short_folder, fault):
    state = shutil.copytree(calibrated[0], short_folder / "state")
    file, env = state / "launch-table", None
    if fault == "damaged":
        file.write_text(file.read_text().replace('"best":[[', '"best":[[1'))
    else:
        env = preloading("altered_compiler", DRIVER_PRELUDE="", DRIVER_VERSION="newer")
    before = file.read_text()

    with Daemon(short_folder, "--state-dir", state, *MODEL, env=env) as daemon:
        assert api.upscale(daemon, LUMA[:8, :8]).shape == (16, 16)
        assert list(api.status(daemon).launch.issue_counts) == [KERNELS]
        until(lambda: api.status(daemon).launch, lambda launch: launch.has_table)
    assert "launch-table is damaged, or for another device, driver" in daemon.log.read_text()
    assert file.read_text() != before

    with Daemon(short_folder, "--state-dir", state, *MODEL, env=env) as daemon:
        assert api.status(daemon).launch.has_table
    assert "launch-table" not in daemon.log.read_text()
