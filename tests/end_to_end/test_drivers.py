"""The daemon on drivers that differ from PoCL: with half arithmetic, or with a faulty compiler."""

import os
import re
import shutil

import api
import numpy as np
import pytest
from clips import panned, played
from media import psnr
from onnx_models import photograph, runtime_exits
from programs import DAEMON, ROOT, Daemon, preloading, run

VIDEO = ROOT / "models/video.onnx"
FAULTS = {
    "clBuildProgram": "#ifdef BAND\n#error this compiler gives up\n#endif",
    "from the reference": "#ifdef IN_CHANNELS\n#undef IN_CHANNELS\n#define IN_CHANNELS 8\n#endif",
    # Only the search for motion is wrong.
    "exit 2 is": "#ifdef BAND\n#undef SNAPS_PER_PIXEL\n#define SNAPS_PER_PIXEL 0\n#endif",
}


def test_half_arithmetic_costs_under_a_fiftieth_of_a_decibel(short_folder):
    prelude = (ROOT / "tests/drivers/half_prelude.cl").read_text()
    env = preloading("altered_compiler", DRIVER_PRELUDE=prelude, DRIVER_EXTENSIONS="cl_khr_fp16")
    small, large = panned(6, 96, 64, (0.7, 0.3), blur=1.5)  # a smooth clip shows rounding most
    options = ("--kernels", "gpu", "--state-dir", short_folder / "state", "--model", VIDEO)
    with Daemon(short_folder, *options, env=env) as daemon:
        assert api.status(daemon).kernels == "gpu"
        for exit in range(1, 6):
            in_half = api.upscale_clip(daemon, small, exit=exit)
            assert psnr(in_half, large) > psnr(played(VIDEO, small, [exit]), large) - 0.02
        deep = small[0].astype(np.uint16) * 257
        expected = runtime_exits(VIDEO, deep, 65535)[0]
        assert np.abs(api.upscale(daemon, deep, bit_depth=16, exit=1) - expected).max() <= 1


@pytest.mark.parametrize("cause", FAULTS)
def test_kernels_that_fail_give_way_to_the_plain_ones(short_folder, cause):
    env = preloading("altered_compiler", DRIVER_PRELUDE=FAULTS[cause])
    options = ("--state-dir", short_folder / "state", "--model", VIDEO)
    luma = photograph(30, 20)
    with Daemon(short_folder, *options, env=env) as daemon:
        status = api.status(daemon)
        assert status.kernels == "plain" and cause in status.kernels_note
        assert cause in daemon.client("status").stdout
        assert np.abs(api.upscale(daemon, luma) - runtime_exits(VIDEO, luma)[-1]).max() <= 1
    table = run(DAEMON, "selftest", *options, env=env, status=1).stdout
    assert ("FAILED" if cause == "clBuildProgram" else "WRONG") in table


def test_low_priority_is_asked_for_where_it_is_listed_and_may_be_refused():
    def bench(extensions, *others):
        env = preloading("altered_compiler", DRIVER_PRELUDE="", DRIVER_EXTENSIONS=extensions)
        env["LD_PRELOAD"] += "".join(":" + preloading(other)["LD_PRELOAD"] for other in others)
        return run(DAEMON, "bench", "--size=8x8", "--seconds=0", env=env).stderr

    granted = bench("cl_qcom_perf_hint cl_qcom_priority_hint", "priority_driver")
    assert "context property 0x40c9 = 0x40cc" in granted and "refuses" not in granted
    assert "context property" not in bench("cl_qcom_perf_hint", "priority_driver")
    assert "refuses a low priority" in bench("cl_qcom_priority_hint")  # as PoCL does


def test_selftest_prints_every_check():
    table = run(DAEMON, "selftest").stdout
    assert "The cpu kernels" in table and "The plain kernels" in table
    assert table.count(" ok\n") == 20 and table.count("fastest") == 8 + 15  # shapes of chain


def test_selftest_tells_the_gpu_variants_apart():
    table = run(DAEMON, "selftest", "--kernels", "gpu").stdout
    variants = re.findall(r"^(?:conv|gate|exit) .* (?:image|buffer) ", table, re.M)
    assert len(variants) == len(set(variants))
    assert {variant.split()[-1] for variant in variants} == {"image", "buffer"}


def test_variants_are_timed_once_and_again_if_the_record_is_damaged(tmp_path):
    model = shutil.copy(ROOT / "tests/models/long_skip_torchscript.onnx", tmp_path)
    options = ("--kernels", "gpu", "--model", model, "--state-dir", tmp_path, "--seconds", 0)

    def times_variants():
        return "timing variants" in run(DAEMON, "bench", "--size", "8x8", *options).stderr

    assert times_variants()
    assert not times_variants()
    [record] = (tmp_path / "tuning").iterdir()
    os.truncate(record, record.stat().st_size - 2)
    assert times_variants()


def test_programs_that_are_damaged_or_from_another_driver_are_compiled_again(tmp_path):
    model = ROOT / "tests/models/long_skip_torchscript.onnx"
    options = ("--state-dir", tmp_path, "--model", model, "--seconds", 0)

    def programs(env=None):
        assert "on the cpu kernels" in run(DAEMON, "bench", "--size=8x8", *options, env=env).stderr
        return {file: file.read_bytes() for file in tmp_path.glob("programs/*")}

    damaged = {file: content[:-9] + b"not right" for file, content in programs().items()}
    for file, content in damaged.items():
        file.write_bytes(content)
    mended = programs()
    newer = programs(preloading("altered_compiler", DRIVER_PRELUDE="", DRIVER_VERSION="newer"))
    compiled = [file for file in damaged if damaged[file] != mended[file] != newer[file]]
    assert len(compiled) == len(damaged) == 2  # chroma, and one chain
