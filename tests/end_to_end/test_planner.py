"""The planner on simulated phones. `scripts/benchmark hot_hour` runs many more of these hours."""

import pytest
from api import messages
from heat_rig import config, cut_model
from hot_hours import SETTINGS, WORKLOADS, Hour
from random_hours import judge


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.onnx"
    return "--model", cut_model(path, exits=5, psnr_db="30,30.3,30.5,30.7,30.8")


@pytest.mark.parametrize(
    ("phone", "video", "changes", "least_gain_db"),
    [
        ("reference", "540p24", SETTINGS["20 °C"], 0.05),
        ("reference", "360p30", SETTINGS["25 → 31 °C"], 0.05),
        ("flagship", "540p30", SETTINGS["31 °C"], 0.05),
        ("reference", "540p30", {"c_j_per_k": [0.4, 5, 50], "switch_ms": 3, "jitter": 0.05}, 0.05),
    ],
)
def test_it_beats_the_best_fixed_setting(model, phone, video, changes, least_gain_db):
    hour = Hour(*WORKLOADS[video], changes, phone, model)
    planned, fixed = hour.run("planner", keep=True), hour.best_fixed()
    assert hour.misses(planned, fixed) == []
    assert planned["mean_psnr_db"] - fixed["mean_psnr_db"] > least_gain_db


def test_it_skips_frames_when_even_exit_1_is_too_hot():
    hour = Hour(*WORKLOADS["540p30"], SETTINGS["31 °C"] | {"other_apps_w": [[0, 0], [900, 0.3]]})
    assert hour.run("fixed", "--exit", 1, "--gpu-mhz", 305)["throttle_events"] == 1
    planned = hour.run("planner", keep=True)
    assert hour.misses(planned, fixed=None) == []
    last = planned["samples"][-1]
    assert 0 < last.skipped_frames == last.late_frames < 30
    assert last.exit == 1


def test_unpaced_frames_keep_their_rate_or_their_pinned_exit():
    hour = Hour("960x540", 0, {}, "paper")
    free, pinned = (hour.run("planner", *flags, keep=True) for flags in ((), ("--exit", 5)))

    def rate_kept(run):
        first, last = run["samples"][1:61], run["samples"][-600:]
        return sum(s.frames for s in last) / 10 / sum(s.frames for s in first)

    assert (free["throttle_events"], pinned["throttle_events"]) == (0, 0)
    assert free["samples"][10].mean_exit == 5 > free["mean_exit"]
    assert rate_kept(free) == pytest.approx(1, abs=0.03)
    assert pinned["mean_exit"] == 5
    assert rate_kept(pinned) < 0.9
    assert hour.run("planner", minutes=30)["frames"] > hour.run("none", minutes=30)["frames"]


def test_an_early_limit_is_learnt_from_two_spells_of_throttling():
    hour = Hour(*WORKLOADS["540p30"], {}, "early")
    planned = hour.run("planner", keep=True)
    assert planned["throttle_events"] == 2
    assert planned["throttled_s"] < 600
    assert planned["samples"][-1].limit_c == pytest.approx(hour.limit_c, abs=0.15)


@pytest.mark.parametrize(("phone", "watts"), [("qualcomm-new", 1), ("qualcomm-old", 0.5)])
def test_qualcomms_thresholds_cost_no_frames(phone, watts):
    planned = Hour(*WORKLOADS["540p24"], {"other_apps_w": [[0, watts]]}, phone).run("planner")
    assert planned["peak_skin_c"] > 37
    assert planned["late_fraction"] < 0.01
    assert planned["throttle_events"] == 0


@pytest.mark.parametrize(("size", "fps"), [("3840x2160", 30), ("2560x1440", 60)])
def test_video_that_is_too_big_gets_the_clock_that_the_phone_can_afford(model, size, fps):
    hour = Hour(size, fps, {}, flags=model)
    planned = hour.run("planner", keep=True)
    assert planned["throttle_events"] == 0
    assert planned["frames"] > hour.run("fixed", "--exit", 1, "--gpu-mhz", 305)["frames"]
    assert planned["samples"][-1].reason_code == messages.REASON_TOO_SLOW


def test_frames_that_last_several_periods_are_skipped_enough(model):
    hour = Hour("3840x2160", 30, SETTINGS["31 °C"], flags=model)
    assert hour.run("fixed", "--exit", 1, "--gpu-mhz", 305)["throttle_events"] > 0
    planned = hour.run("planner")
    assert planned["throttle_events"] == 0
    assert planned["peak_skin_c"] > hour.limit_c - 1


@pytest.mark.parametrize("first_s", [1, 300])
def test_room_is_kept_for_another_apps_bursts(model, first_s):
    steps = [[at, 1.5 * (i % 2 == 0)] for i, at in enumerate(range(first_s, 3600, 300))]
    hour = Hour(*WORKLOADS["540p24"], {"other_apps_w": [[0, 0], *steps]}, flags=model)
    planned = hour.run("planner", keep=True)
    assert planned["throttle_events"] == 0
    assert planned["late_fraction"] < 0.03
    assert messages.REASON_RESERVE in {sample.reason_code for sample in planned["samples"]}


def test_one_hard_burst_throttles_nothing_and_is_forgotten(model):
    hour = Hour(*WORKLOADS["540p24"], {"other_apps_w": [[0, 0], [1200, 3], [1230, 0]]}, flags=model)
    planned = hour.run("planner", keep=True)
    assert planned["throttle_events"] == 0
    assert planned["samples"][-1].skin_temp_c > hour.limit_c - 1.6


@pytest.mark.parametrize(("switch_ms", "steered"), [(0.5, True), (10, False)])
def test_the_clock_is_steered_within_a_frame_only_if_it_switches_quickly(model, switch_ms, steered):
    hour = Hour("640x360", 24, {"switch_ms": switch_ms, "gmac_per_s": 273}, flags=model)
    planned = hour.run("planner", keep=True)
    assert planned["exit_switches_per_min"] <= 4
    assert planned["late_fraction"] < 0.003
    traces = [trace for sample in planned["samples"] for trace in sample.traces]
    assert any(m.gpu_mhz != t.gpu_mhz for t in traces for m in t.milestones) == steered


@pytest.mark.parametrize("seed", range(1, 9))
def test_it_holds_on_a_random_phone(seed):
    assert judge(seed).misses() == []


def test_a_configured_limit_is_kept(tmp_path):
    flags = config(tmp_path, "[governor]\nskin_limit_c = 38\n")
    assert 36.5 < Hour(*WORKLOADS["540p30"], {}).run("planner", *flags)["peak_skin_c"] < 38


def test_slack_becomes_energy_and_milestones_save_more(tmp_path):
    hour = Hour(*WORKLOADS["540p24"], {}, flags=("--exit", 3))
    top = hour.run("fixed", minutes=2)
    unsteered = hour.run("planner", *config(tmp_path, "[governor]\nmilestone_ms = 0\n"), minutes=2)
    steered = hour.run("planner", minutes=2, keep=True)
    assert steered["mj_per_frame"] < 0.7 * top["mj_per_frame"]
    assert steered["mj_per_frame"] < 0.95 * unsteered["mj_per_frame"]
    assert steered["late_fraction"] < 0.003
    assert len(steered["samples"][-1].traces) == 24
    assert not steered["samples"][30].traces


def test_bands_follow_the_headroom():
    samples = Hour(*WORKLOADS["540p30"], {}).run("bands", minutes=20, keep=True)["samples"]
    bands = {(sum(s.headroom >= cut for cut in (0.75, 0.85, 0.95)), s.exit) for s in samples}
    assert {(0, 5), (1, 3), (2, 2)} <= bands <= {(0, 5), (1, 3), (2, 2), (3, 1)}
