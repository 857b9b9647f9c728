"""`ebbscale experiment`. The daemon's side of it is in test_loop.py."""

import json
import signal
import subprocess

import pytest
from heat_rig import Api, cut_model, until
from media import clip
from programs import CLIENT, DAEMON, ROOT, Daemon, run
from slow_link import SlowLink


@pytest.fixture(scope="module")
def phone(tmp_path_factory):
    """The paper's phone, slowed so that frames of 96x54 heat it as those of 960x540 do."""
    path = tmp_path_factory.mktemp("phone") / "small.toml"
    text = (ROOT / "configs/phones/paper.toml").read_text()
    path.write_text(text.replace("gmac_per_s = 93.0", "gmac_per_s = 0.93"))
    return path


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, phone):
    flags = ("--phone", phone, "--time-scale", 1000, "--model", ROOT / "models/video.onnx")
    with Daemon(tmp_path_factory.mktemp("simulated"), *flags) as daemon:
        yield daemon


@pytest.fixture
def video(tmp_path):
    return clip(tmp_path / "clip.y4m", pattern="testsrc2=size=96x54", seconds=2)


@pytest.mark.parametrize(("fps", "policies"), [(0, "none,atm,planner"), (4, "none,planner")])
def test_its_table_agrees_with_simulate(simulated, phone, video, tmp_path, fps, policies):
    flags = ("--minutes", 20, "--fps", fps, "--json")
    result = simulated.client("experiment", video, tmp_path / "out", "--policies", policies, *flags)
    runs = json.loads(result.stdout)["runs"]
    assert [measured["policy"] for measured in runs] == policies.split(",")
    for measured in runs:
        same = ("--phone", phone, "--size", "96x54", "--policy", measured["policy"])
        expected = json.loads(run(DAEMON, "simulate", *same, *flags).stdout)
        assert measured["start_gpu_c"] == pytest.approx(40, abs=1.7)
        for key, tolerance in {
            "first_throttle_s": {"rel": 0.2},
            "frames": {"rel": 0.08},
            "gpu_ms_throttled": {"rel": 0.01},
            "late_fraction": {"abs": 0.03},
            "mean_exit": {"abs": 0.25},
            "mean_psnr_db": {"abs": 0.1},
            "peak_skin_c": {"abs": 0.4},
        }.items():
            wanted = None if expected[key] is None else pytest.approx(expected[key], **tolerance)
            assert measured[key] == wanted, (key, measured)
    assert runs[0]["gpu_ms_unthrottled"] == pytest.approx(134, abs=2)
    assert runs[0]["first_throttle_s"] and runs[-1]["first_throttle_s"] is None
    best_db = simulated.status()["models"][0]["exits"][-1]["psnr_db"]
    assert runs[-1]["psnr_lost_db"] == pytest.approx(best_db - runs[-1]["mean_psnr_db"])
    files = [tmp_path / f"out/{policy}.run" for policy in policies.split(",")]
    run(CLIENT, "report", tmp_path / "again.html", *files)
    assert (tmp_path / "again.html").read_text() == (tmp_path / "out/report.html").read_text()


def test_repeats_take_turns_and_the_table_has_a_column_for_each_policy(simulated, video, tmp_path):
    flags = ("--minutes", 1, "--policies", "atm,none", "--repeat", 2)
    result = simulated.client("experiment", video, tmp_path / "out", *flags)
    started = [line.split()[1] for line in result.stderr.splitlines() if line.startswith("running")]
    assert started == ["atm", "none", "atm-2", "none-2"]
    heading, _, *lines = result.stdout.splitlines()
    assert heading.startswith("Simulated") and "96×54, unpaced" in heading and "median" in heading
    rows = {line[:27].strip(): line[27:].split() for line in lines}
    assert lines[-1].startswith("length, s")  # and no notes follow
    assert rows["policy"] == ["atm", "none"]
    assert rows["first throttled at, s"] == ["never"] * 2
    assert rows["quality given up, dB"][1] == "0.00"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_finished_runs_survive_and_the_policy_does_not(tmp_path, video, stop):
    model = cut_model(tmp_path / "model.onnx", exits=1)
    out = tmp_path / "out"
    command = ["experiment", video, out, "--minutes", 2, "--policies", "none,atm", "--fps", 1]
    with Daemon(tmp_path, "--phone", "reference", "--time-scale", 30, "--model", model) as daemon:
        api = Api(daemon)
        out.mkdir()
        (out / "atm.run").write_text("of an earlier experiment, which --resume must not keep")
        words = [CLIENT, *map(str, command), "-y", "--address", daemon.address]
        client = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        until(api.status, lambda status: status.policy == "atm")
        client.send_signal(stop)
        table, errors = client.communicate(timeout=60)
        until(api.status, lambda status: (status.policy, status.streams) == ("planner", 0))
        assert [sample.loop_policy for sample in api.history().samples].count("atm") < 120
        assert sorted(path.name for path in out.iterdir()) == ["none.run", "report.html"]
        if stop == signal.SIGKILL:
            return
        assert client.returncode == 1 and "kept 1 of 2 runs" in errors and "frames done" in table

        finished = (out / "none.run").read_bytes()
        assert "--resume" in daemon.client(*command, status=1).stderr
        other = daemon.client(*command[:-1], 2, "--resume", status=1)
        assert "of another experiment" in other.stderr
        resumed = json.loads(daemon.client(*command, "--resume", "--json").stdout)
        assert [figures["name"] for figures in resumed["runs"]] == ["none", "atm"]
        assert (out / "none.run").read_bytes() == finished


def test_it_gives_up_on_a_phone_that_will_not_cool(simulated, video, tmp_path):
    result = simulated.client("experiment", video, tmp_path / "out", "--cool-to-c", 30, status=1)
    assert "stopped cooling at 3" in result.stderr and "--cool-to-c 3" in result.stderr


def test_on_a_pc_it_measures_real_frames_and_says_what_is_missing(daemon, tmp_path):
    tiny = clip(tmp_path / "tiny.y4m", pattern="testsrc2=size=8x8")
    flags = ("--minutes", 0.05, "--policies", "planner", "--fps", 10, "--json")
    result = json.loads(daemon.client("experiment", tiny, tmp_path / "out", *flags).stdout)
    [figures] = result["runs"]
    assert 0 < figures["frames"] <= 11 * figures["duration_s"] and figures["gpu_ms_unthrottled"] > 0
    assert (figures["simulated"], figures["throttled_s"]) == (False, None)
    assert "could set no clock" in result["notes"][0] and "without cooling" in result["notes"][1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--policies none,fast", "fast not in"),
        ("--policies atm,atm", "use --repeat"),
        ("--minutes nan", "--minutes must be"),
        ("--cool-to-c -4", "--cool-to-c must be"),
        ("--fps 5000", "--fps must be"),
    ],
)
def test_wrong_usage_is_named_before_anything_is_made(video, tmp_path, flags, message):
    result = run(CLIENT, "experiment", video, tmp_path / "out", *flags.split(), status=2)
    assert message in result.stderr and not (tmp_path / "out").exists()


def test_ctrl_c_ends_it_while_its_frames_are_still_on_their_way(short_folder):
    large = clip(short_folder / "large.y4m", pattern="testsrc2=size=1280x720", seconds=2)
    with Daemon(short_folder, "--phone", "reference") as daemon:
        link = SlowLink(short_folder, daemon, mb_per_s=0.01)  # the frames would take minutes
        command = [CLIENT, "experiment", large, short_folder / "out", "--address", link.address]
        client = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            until(lambda: link.bytes_sent, lambda count: count > 30_000)
            client.send_signal(signal.SIGINT)
            assert client.wait(timeout=60) == 1
        finally:
            client.kill()
