"""What a fault of the compiler costs: a variant, then half floats, and only then the family."""

import json
import os
import shutil
import signal
import subprocess

import api
import numpy as np
import pytest
from media import clip
from onnx_models import photograph, runtime_exits
from PIL import Image
from programs import DAEMON, ROOT, Daemon, preloading, run

# Small, so that its kernels compile quickly.
MODEL = ROOT / "tests/models/long_skip_torchscript.onnx"
# It spans several work-groups of any variant.
LUMA = photograph(150, 40)

BUILD_FAILS = "#error this compiler gives up"
SKIPS_WORK = "#define get_global_id(axis) 9999"
ONE_GROUP_ACROSS = "#define get_global_id(axis) (get_group_id(0) ? 9999 : get_global_id(axis))"
ONE_GROUP_DOWN = "#define get_global_id(axis) (get_group_id(1) ? 9999 : get_global_id(axis))"
FIRST_TILE = "TILE_ROWS == 2 && TILE_COLUMNS * TILE_SLICES == 4"
# Follows a fault, so that the faulty variants win the race however little work they skip.
OTHERS_SLOW = """
#elif TILE_ROWS
int slowly(int id) { for (volatile int i = 0; i < 3000; ++i); return id; }
#define get_global_id(axis) slowly(get_global_id(axis))"""


def compiler(condition="0", fault="", **settings):
    prelude = f"#if {condition}\n{fault}\n#endif"
    return preloading("altered_compiler", DRIVER_PRELUDE=prelude, **settings)


def gpu_options(folder):
    return "--kernels", "gpu", "--model", MODEL, "--state-dir", folder / "state"


def bench(*options, **keywords):
    return run(DAEMON, "bench", "--size=8x8", "--seconds=0", *options, **keywords).stderr


def serve_rightly(folder, env):
    """Checks the picture, and returns the status and the log."""
    with Daemon(folder, *gpu_options(folder), env=env) as daemon:
        assert np.abs(api.upscale(daemon, LUMA) - runtime_exits(MODEL, LUMA)[-1]).max() <= 3
        return api.status(daemon), daemon.log.read_text()


@pytest.mark.parametrize(
    ("condition", "fault"),
    [
        (FIRST_TILE, SKIPS_WORK),
        ("TILE_ROWS == 1 && IS_EXIT", ONE_GROUP_ACROSS),
        ("TILE_ROWS == 1 && !IS_EXIT", ONE_GROUP_DOWN),
        # No tile builds for every layer.
        ("TILE_ROWS == (IS_EXIT ? 2 : 1)", BUILD_FAILS),
    ],
    ids=["skips", "skips across", "skips down", "does not build"],
)
def test_a_faulty_variant_gives_way_to_the_next_and_is_not_saved(short_folder, condition, fault):
    env = compiler(condition, fault + OTHERS_SLOW)
    status, log = serve_rightly(short_folder, env)
    assert (status.kernels, status.kernels_note) == ("gpu", "")
    assert "go without tile" in log
    again = bench(*gpu_options(short_folder), env=env)
    assert "on the gpu kernels" in again and "timing variants" not in again


def test_selftest_marks_a_wrong_variant(tmp_path):
    env = compiler(FIRST_TILE, SKIPS_WORK)
    table = run(DAEMON, "selftest", *gpu_options(tmp_path), env=env).stdout
    rows = [row for row in table.splitlines() if " 2x2x8 " in row or " 4x2x4 " in row]
    assert any(row.endswith("WRONG") for row in rows)
    assert not any(row.endswith("fastest") for row in rows)


def test_a_wrong_choice_that_was_saved_is_tuned_again(short_folder):
    bench(*gpu_options(short_folder), env=compiler(f"TILE_ROWS && !({FIRST_TILE})", BUILD_FAILS))
    [record] = short_folder.glob("state/tuning/*")
    wrong = record.read_text()
    assert wrong.startswith("ebbscale 1 ")
    shutil.rmtree(short_folder / "state/programs")

    status, log = serve_rightly(short_folder, compiler(FIRST_TILE, SKIPS_WORK))
    assert (status.kernels, status.kernels_note) == ("gpu", "")
    assert "saved variants of the gpu kernels fail" in log and record.read_text() != wrong


@pytest.mark.parametrize("fault", [BUILD_FAILS, SKIPS_WORK], ids=["does not build", "skips"])
def test_faulty_half_arithmetic_gives_way_to_float(short_folder, fault):
    env = compiler("HALF_ARITHMETIC", fault, DRIVER_EXTENSIONS="cl_khr_fp16")
    env["DRIVER_PRELUDE"] += "\n" + (ROOT / "tests/drivers/half_prelude.cl").read_text()
    status, _ = serve_rightly(short_folder, env)
    assert status.kernels == "gpu" and "slower float gpu kernels" in status.kernels_note


def test_the_plain_kernels_last_only_as_long_as_the_fault(short_folder):
    status, log = serve_rightly(short_folder, compiler("TILE_ROWS", BUILD_FAILS))
    assert status.kernels == "plain" and "timing variants of the float gpu kernels" in log
    assert "on the gpu kernels" in bench(*gpu_options(short_folder))


def test_a_crash_costs_one_death_and_one_tile(short_folder):
    # The second tile, of every layer but the exit.
    env = compiler(DRIVER_CRASHES_ON="-DTILE_COLUMNS=4 -DTILE_ROWS=1 -DTILE_SLICES=2")
    assert "driver crashed" in bench(*gpu_options(short_folder), env=env, status=-signal.SIGABRT)
    status, log = serve_rightly(short_folder, env)
    assert (status.kernels, status.kernels_note) == ("gpu", "")
    assert log.count("go without") == 1 and "crashed on tile 2 before" in log


def test_an_empty_crash_note_of_the_first_format_is_no_verdict(tmp_path):
    options = ("--model", MODEL, "--state-dir", tmp_path)
    bench(*options, env=compiler(DRIVER_CRASHES_ON="-DBAND"), status=-signal.SIGABRT)
    assert "slower plain kernels" in bench(*options)
    [note] = tmp_path.glob("crashed/*")
    note.write_bytes(b"")
    assert "on the cpu kernels" in bench(*options)


@pytest.mark.parametrize("crashes", [False, True], ids=["PoCL itself", "a driver that aborts"])
def test_a_full_disk_is_named_and_not_held_against_the_kernels(tmp_path, crashes):
    disk = tmp_path / "disk"
    disk.mkdir()
    private = ("unshare", "--mount", *(() if os.geteuid() == 0 else ("--map-root-user",)))
    mount = "mount -t tmpfs -o size=64k small disk"
    if subprocess.call([*private, *mount.split()], cwd=tmp_path) != 0:
        pytest.skip("needs a mount namespace of its own")
    env = compiler(DRIVER_CRASHES_ON="-DBAND") if crashes else os.environ
    options = ("--model", MODEL, "--state-dir", tmp_path / "state")
    command = (*private, "sh", "-c", f'{mount} && exec "$@"', "sh", DAEMON, "bench", "--size=8x8")
    ending = {"status": -signal.SIGABRT if crashes else 1, "cwd": tmp_path}

    said = run(*command, *options, env={**env, "POCL_CACHE_DIR": str(disk)}, **ending).stderr

    assert f"the disk that holds {disk} is full" in said.splitlines()[-1]
    assert "crashed" not in said
    assert "on the cpu kernels" in bench(*options)


NOTE = "runs on the slower plain kernels"


def test_every_job_says_when_its_own_model_is_on_the_plain_kernels(short_folder):
    video = clip(short_folder / "in.y4m", pattern="testsrc2=size=32x16", seconds=0.2)
    pictures = short_folder / "pictures"
    pictures.mkdir()
    Image.fromarray(LUMA).save(pictures / "a.png")
    player = short_folder / "bin/mpv"
    player.parent.mkdir()
    player.write_text("#!/bin/sh\nexec /bin/cat >/dev/null\n")
    player.chmod(0o755)
    client = {"env": {**os.environ, "PATH": str(player.parent)}}
    brief = ("--minutes", 0.02, "--policies", "none", "-y")
    jobs = [
        ("upscale", video, short_folder / "out.y4m", "-y"),
        ("play", video),
        ("eval", pictures),
        ("experiment", video, short_folder / "runs", *brief),
    ]
    # Only the second model is a chain of six layers.
    longer = ROOT / "tests/models/residual_blocks_torchscript.onnx"
    env = compiler("defined(BAND) && LAYERS == 6", BUILD_FAILS)
    state = ("--state-dir", short_folder / "state")
    models = ("--model", f"sound={MODEL}", "--model", f"spoilt={longer}")

    with Daemon(short_folder, *state, *models, env=env) as daemon:
        for job in jobs:
            result = daemon.client(*job, "--model", "spoilt", "--json", **client)
            assert result.stderr.count(f"model spoilt {NOTE}") == 1, job
            if job[0] != "eval":
                assert any(NOTE in note for note in json.loads(result.stdout)["notes"]), job
            assert NOTE not in daemon.client(*job, "--model", "sound", **client).stderr, job

    assert NOTE in bench(*state, "--model", longer, env=env)
    assert NOTE not in bench(*state, "--model", longer, "--kernels", "plain", env=env)
    compress = ("compress", longer, short_folder / "small.onnx", "--size=8x8", "--memory-mb=9")
    assert NOTE in run(DAEMON, *compress, *state, env=env).stderr


def test_a_model_cut_down_for_the_plain_kernels_is_not_kept_for_the_fast_ones(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("[qos]\nwidth = 8\nheight = 8\nmemory_mb = 9\n")
    options = ("--config", config, "--model", MODEL, "--state-dir", tmp_path)
    assert NOTE in bench(*options, env=compiler("defined(BAND)", BUILD_FAILS))
    [record] = tmp_path.glob("compressed/*")
    on_plain = record.read_bytes()
    bench(*options)
    assert record.read_bytes() != on_plain
