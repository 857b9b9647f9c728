"""The daemon among the stand-ins in tests/android_libraries, with PoCL as the vendor's OpenCL."""

import os
import shutil
import sysconfig
from pathlib import Path

import api
import numpy as np
import pytest
from heat_rig import config
from onnx_models import photograph
from programs import BUILD, DAEMON, STATE_HOME, Daemon, preloading, run

STAND_INS = BUILD / "tests/android_libraries"
DRIVER = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "libOpenCL.so.1")
PIXEL = STAND_INS / "libpixel_opencl.so"
LOG = {"system/lib64/liblog.so": STAND_INS / "liblog.so"}
SPHAL = {"system/lib64/libvndksupport.so": STAND_INS / "libvndksupport.so"}
STATE = ("--state-dir", STATE_HOME / "ebbscale")
BENCH = (DAEMON, "bench", "--size", "8x8", "--exit", 1, "--seconds", 0, *STATE)


def phone(root, libraries):
    """The environment of a phone that has liblog and these libraries."""
    for place, library in {**LOG, **libraries}.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / place)
    return preloading("", PHONE_ROOT=root, LD_PRELOAD=STAND_INS / "libbionic.so")


ROUTES = {
    "libOpenCL.so, by sphal": {
        **SPHAL,
        "vendor/lib64/libOpenCL.so": DRIVER,
        "system/lib64/libOpenCL.so": DRIVER,
    },
    "libOpenCL-pixel.so, by sphal": {**SPHAL, "vendor/lib64/libOpenCL-pixel.so": PIXEL},
    "libOpenCL-car.so, by sphal": {**SPHAL, "vendor/lib64/libOpenCL-car.so": PIXEL},
    "libGLES_mali.so, by sphal": {**SPHAL, "vendor/lib64/egl/libGLES_mali.so": DRIVER},
    "libOpenCL.so, by dlopen": {**SPHAL, "system/lib64/libOpenCL.so": DRIVER},
    "libOpenCL-pixel.so, by dlopen": {"system/lib64/libOpenCL-pixel.so": PIXEL},
    "/system/vendor/lib64/libOpenCL.so, by dlopen": {
        "system/lib64/libOpenCL.so": STAND_INS / "liblog.so",  # one without OpenCL is passed over
        "system/vendor/lib64/libOpenCL.so": DRIVER,
    },
}


@pytest.mark.parametrize("route", ROUTES)
def test_kernels_run_by_each_route_to_the_vendors_library(tmp_path, route):
    result = run(*BENCH, env=phone(tmp_path, ROUTES[route]))
    assert f"OpenCL is {route}\n" in result.stderr


def test_a_phone_serves_the_same_pixels_and_logs_to_logcat(short_folder, daemon):
    env = phone(short_folder, ROUTES["libOpenCL-pixel.so, by sphal"])
    luma = photograph(30, 20)
    with Daemon(short_folder, *STATE, env=env) as on_phone:
        assert np.array_equal(
            api.upscale(on_phone, luma, exit=5), api.upscale(daemon, luma, exit=5)
        )
    assert (
        f"I/ebbscaled: listening on {on_phone.address}\n" in (short_folder / "logcat").read_text()
    )
    assert f"info: listening on {on_phone.address}\n" in on_phone.log.read_text()


def test_a_phone_takes_less_memory_unless_told_and_still_runs_the_largest_frame(
    short_folder: Path,
) -> None:
    env = phone(short_folder, ROUTES["libOpenCL.so, by dlopen"])
    luma = np.random.default_rng(1).integers(0, 256, (2304, 4096), np.uint8)

    def serve(*flags: object) -> tuple[np.ndarray, int]:
        with Daemon(short_folder, *STATE, *flags, env=env) as on_phone:
            doubled = api.upscale(on_phone, luma[:1080, :1920], exit=5)
            status = Path(f"/proc/{on_phone.process.pid}/status").read_text()
            assert api.upscale(on_phone, luma, exit=2).shape == (4608, 8192)
        return doubled, int(status.split("VmRSS:")[1].split()[0]) // 1024

    in_strips, small_mb = serve()
    whole, large_mb = serve(*config(short_folder, "kernels.arena_mb = 512"))
    assert large_mb - small_mb > 100
    assert np.array_equal(in_strips, whole)


def test_without_a_vendors_library_the_icd_loader_is_not_used_and_the_error_lists_all(tmp_path):
    env = phone(tmp_path, {**SPHAL, "vendor/lib64/libGLES_mali.so": STAND_INS / "liblog.so"})
    error = run(*BENCH, env=env, status=1).stderr
    assert error.startswith("ebbscaled: no OpenCL library found")
    assert "\n  libOpenCL.so, by sphal: cannot be loaded\n" in error
    assert "\n  libGLES_mali.so, by sphal: lacks clBuildProgram\n" in error
    assert f"\n  libmali.so, by dlopen: {tmp_path}/system/lib64/libmali.so: cannot open" in error
    assert (tmp_path / "logcat").read_text() == f"E/{error}"


def test_a_loader_that_finds_no_platform_is_passed_over(tmp_path):
    env = phone(tmp_path, {**SPHAL, "vendor/lib64/libOpenCL.so": DRIVER})
    error = run(*BENCH, env={**env, "OCL_ICD_VENDORS": str(tmp_path)}, status=1).stderr
    assert "libOpenCL.so, by sphal: finds no platform\n  libOpenCL-pixel.so, by sphal" in error


def test_a_faulty_config_is_reported_in_logcat(tmp_path):
    (tmp_path / "config.toml").write_text("colour = 1")
    run(DAEMON, "selftest", "--config", tmp_path / "config.toml", env=phone(tmp_path, {}), status=2)
    logcat = (tmp_path / "logcat").read_text()
    assert logcat.startswith("E/ebbscaled: ") and "colour" in logcat


def test_on_linux_a_broken_icd_loader_fails_only_what_needs_opencl(tmp_path):
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    env = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    assert "install ocl-icd-libopencl1" in run(*BENCH, env=env, status=1).stderr
    run(DAEMON, "restore", "--state-dir", tmp_path, "--sysfs-root", tmp_path, env=env)


@pytest.mark.parametrize(
    ("uid", "folder"),
    [
        (0, "/data/adb/ebbscale"),
        (2000, "/data/local/tmp/ebbscale"),
        pytest.param(10123, f"{STATE_HOME}/ebbscale", id="app"),
    ],
)
def test_on_a_phone_only_an_apps_state_folder_follows_its_environment(tmp_path, uid, folder):
    as_user = ("unshare", f"--map-user={uid}")
    usage = run(*as_user, DAEMON, "--help", env={**phone(tmp_path, {}), "HOME": "/"}).stdout
    assert f"{folder})" in usage
