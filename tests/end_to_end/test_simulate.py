"""`ebbscaled simulate`. The terms of its summary are checked one by one in tests/governor."""

import json

import pytest
from api import messages
from heat_rig import config, cut_model
from programs import DAEMON, ROOT, run

PAPER = ("--phone", "paper", "--size", "960x540", "--fps", 0, "--minutes", 30)


def simulate(*flags):
    return json.loads(run(DAEMON, "simulate", *flags, "--json").stdout)


def test_unmanaged_the_papers_phone_throttles_as_it_reports():
    result = simulate(*PAPER, "--policy", "none")
    assert result["first_throttle_s"] == pytest.approx(300, abs=15)
    assert result["gpu_ms_unthrottled"] == pytest.approx(134, abs=2)
    assert result["gpu_ms_throttled"] == pytest.approx(210, abs=3)
    assert (result["mean_exit"], result["late_fraction"], result["simulated"]) == (5, 0, True)


def test_atm_trades_depth_for_time_before_throttling(tmp_path):
    none, estimated, _ = simulate(*PAPER)["runs"]
    at_95 = simulate(*PAPER, "--policy", "atm", *config(tmp_path, "[governor]\ncritical_c = 95"))
    assert estimated["first_throttle_s"] is None
    assert at_95["first_throttle_s"] > 2 * none["first_throttle_s"]
    assert estimated["mean_exit"] < at_95["mean_exit"] < none["mean_exit"]
    assert estimated["frames"] > at_95["frames"] > none["frames"]


def test_work_and_quality_come_from_the_model(tmp_path, daemon):
    flags = ("--size", "320x180", "--minutes", 1, "--policy", "fixed", "--gpu-mhz", 442)
    model = cut_model(tmp_path / "two.onnx", exits=2, psnr_db="30.5,31.25")
    exits = daemon.status()["models"][1]["exits"]  # of `clean`
    for exit, psnr_db in (1, 30.5), (2, 31.25):
        result = simulate(*flags, "--model", model, "--exit", exit)
        gpu_ms = exits[exit - 1]["macs_per_pixel"] * 320 * 180 / 93e6 * (670 / 441.6) ** 1.078
        assert (result["frames"], result["mean_psnr_db"]) == (1800, psnr_db)
        assert result["mj_per_frame"] == pytest.approx(gpu_ms * 2.3 + 4 * 1.2, rel=0.01)
    assert simulate(*flags, "--model", cut_model(model, exits=1))["mean_psnr_db"] is None


def test_a_seed_gives_one_saved_run(tmp_path):
    def saved(seed):
        path = tmp_path / "run"
        result = simulate("--minutes", 2, "--policy", "atm", "--seed", seed, "--save", path)
        return result, path.read_bytes()

    result, data = saved(3)
    assert saved(3) == (result, data)
    assert saved(4)[1] != data
    history = messages.History.FromString(data)
    assert (history.version, history.simulated, history.policy) == (1, True, "atm")
    assert [sample.time_s for sample in history.samples] == list(range(121))
    assert sum(sample.frames for sample in history.samples) == result["frames"]


def test_the_air_changes_but_not_the_start():
    flags = ("--size", "16x16", "--fps", 1, "--policy", "none", "--ambient-c")
    assert simulate(*flags, 0)["peak_skin_c"] == pytest.approx(0.22 * 36.6 + 0.78 * 33.9, abs=0.01)
    assert simulate(*flags, 40)["throttle_events"] == 1


@pytest.mark.parametrize("phone", sorted((ROOT / "configs/phones").iterdir()), ids=lambda p: p.stem)
def test_each_shipped_phone_compares_the_policies(phone):
    lines = run(DAEMON, "simulate", "--phone", phone, "--minutes", 1).stdout.splitlines()
    assert lines[0].startswith(f'Simulated: the phone "{phone.stem}"')
    assert lines[2].split() == ["policy", "none", "atm", "planner"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--phone pixel", "one of: covered early"),
        ("--phone missing.toml", "cannot read missing.toml"),
        ("--policy fixed --gpu-mhz 500", "it has 305 400 441.6"),
        ("--policy atm --gpu-mhz 400", "needs --policy fixed"),
        ("--exit 6", "no exit 6"),
        ("--size 5000x5000", "outside the limits"),
        ("--minutes nan", "not a number from"),
        ("--fps -1", "not a number from"),
        ("--save run", "choose it with --policy"),
    ],
)
def test_wrong_usage_is_named(tmp_path, flags, message):
    assert message in run(DAEMON, "simulate", *flags.split(), status=2, cwd=tmp_path).stderr


def test_a_run_that_cannot_be_saved_fails():
    flags = ("--minutes", 1, "--policy", "none", "--save", "/dev/full")
    assert "No space left" in run(DAEMON, "simulate", *flags, status=1).stderr
