"""A live daemon, on sysfs trees that the tests heat, cool and break, and on a simulated phone."""

import json
import signal
import subprocess

import grpc
import pytest
from heat_rig import Api, Snapdragon, android, config, cut_model, until
from programs import CLIENT, DAEMON, Daemon, run

CRITICAL_100 = "[governor]\ncritical_c = 100\n"


def test_exits_follow_the_sensor_down_and_back(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path, "--policy", "atm", *config(tmp_path, CRITICAL_100)) as daemon:
        api = Api(daemon)
        pixels = {exit: api.upscale(exit).frame.pixels for exit in range(1, 6)}
        assert len(set(pixels.values())) == 5

        def frame_at(gpu_c, heating):
            phone.set_gpu(gpu_c)
            until(api.status, lambda s: s.gpu_temp_c == gpu_c and (s.slope_c_per_s > 0) == heating)
            reply = api.upscale()
            assert reply.frame.pixels == pixels[reply.exit]
            assert f"{gpu_c:.1f} °C" in reply.exit_reason
            assert ("not heating" in reply.exit_reason) == (not heating and gpu_c > 60)
            return reply.exit

        assert [frame_at(c, heating=True) for c in (50, 63, 70, 77, 85)] == [5, 4, 3, 2, 1]
        assert [frame_at(c, heating=False) for c in (85, 77, 70, 63, 50)] == [2, 3, 4, 5, 5]
        assert daemon.status()["frames_by_exit"] == [2, 3, 3, 3, 4]


def test_status_shows_the_readings_and_the_rule(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path) as daemon:
        expected = {
            "profile": "Snapdragon 8 Gen 2",
            "gpu_temp_c": 45,
            "gpu_sensors": ["gpuss-0"],
            "skin_temp_c": 33,
            "headroom": None,
            "critical_c": 95,
            "critical_source": "profile",
            "boundaries_c": pytest.approx([57, 63.33, 69.67, 76], abs=0.01),
            "gpu_mhz": 401,
            "gpu_cap_mhz": 680,
            "throttled": False,
            "manages_heat": True,
            "simulated": False,
        }
        status = daemon.status()
        assert {key: status[key] for key in expected} == expected
        assert "95.0 °C, from the profile; boundaries at 57.0," in daemon.client("status").stdout

        phone.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", 1)
        assert until(daemon.status, lambda s: s["throttled"])["gpu_cap_mhz"] == 401


def test_a_failed_sensor_is_never_read_as_cool(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path) as daemon:
        api = Api(daemon)
        for damage, fault in [
            (lambda: phone.set_gpu(-273), "gpuss-0 reads -273000"),
            (lambda: phone.set_gpu(0), "gpuss-0 reads 0"),
            (phone.gpu_file.unlink, "gpuss-0 cannot be read"),
        ]:
            damage()
            status = until(daemon.status, lambda s: s["sensor_faults"])
            assert (status["sensor_faults"], status["gpu_temp_c"]) == ([fault], None)
            reply = api.upscale()
            assert reply.exit == 1
            assert "cautious" in reply.exit_reason

            phone.set_gpu(45)
            until(api.status, lambda s: not s.sensor_faults)
            assert api.upscale().exit == 5


def test_a_lost_skin_sensor_is_never_read_as_cool(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path) as daemon:
        api = Api(daemon)
        phone.skin_file.unlink()
        status = until(api.status, lambda s: s.sensor_faults)
        assert status.sensor_faults == ["skin-msm-therm cannot be read"]
        reply = api.upscale()
        assert (reply.exit, reply.exit_reason) == (1, "cautious: the skin's temperature is lost")

        phone.write(phone.skin_file, 33000)
        until(api.status, lambda s: not s.sensor_faults)
        assert api.upscale().exit == 5


def test_a_sensor_that_sticks_for_a_minute_of_work_is_dropped(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path) as daemon:
        api = Api(daemon)
        for sample in api.watch():
            if (reply := api.upscale()).exit != 5 or sample.time_s > 300:
                break
        assert (reply.exit, reply.exit_reason) == (1, "cautious: the GPU's temperature is lost")
        assert api.status().sensor_faults == ["gpuss-0 is stuck at 45000"]
        phone.set_gpu(45.4)
        until(api.status, lambda s: not s.sensor_faults)
        assert api.upscale().exit == 5


def test_android_gives_the_critical_temperature_and_cannot_hold_up_a_frame(tmp_path):
    Snapdragon(tmp_path, gpu_c=40)
    hang = tmp_path / "hang"
    with Daemon(tmp_path, env=android(hang)) as daemon:
        api = Api(daemon)
        status = api.status()
        assert (status.headroom, status.critical_c, status.critical_source) == (0.5, 80, "headroom")
        hang.touch()
        try:
            until(api.status, lambda s: s.sensor_faults == ["reading the sensors has hung"])
            assert api.upscale().exit == 1
        finally:
            hang.unlink()
        until(api.status, lambda s: s.exit == 5)


def test_with_no_sensors_it_works_and_says_so(daemon):
    reply = Api(daemon).upscale()
    assert reply.exit == 5
    assert reply.exit_reason.startswith("not managing heat")
    status = daemon.status()
    assert status["manages_heat"] is False
    for key in "gpu_temp_c", "skin_temp_c", "slope_c_per_s", "headroom", "throttled", "gpu_mhz":
        assert status[key] is None
    assert "not managing heat" in daemon.log.read_text()


def test_the_config_chooses_policy_and_profile(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=90)
    phone.write("class/thermal/thermal_zone1/type", "odd_name")
    (tmp_path / "mine.toml").write_text('name = "Mine"\n[gpu]\nsensors = ["odd-*"]\n')
    flags = config(tmp_path, '[governor]\npolicy = "none"\n[thermal]\nprofile = "mine.toml"\n')
    with Daemon(tmp_path, *flags) as daemon:
        status = daemon.status()
        assert (status["policy"], status["profile"], status["gpu_temp_c"]) == ("none", "Mine", 90)
        assert Api(daemon).upscale().exit == 5


@pytest.mark.parametrize("line", ['policy = "fixed"', "critical_c = 95000", "critcal_c = 90"])
def test_a_wrong_setting_is_named(tmp_path, line):
    flags = config(tmp_path, f"[governor]\n{line}\n")
    error = run(DAEMON, "serve", "--listen", f"unix:{tmp_path}/s", *flags, status=2).stderr
    assert "config.toml:2:" in error
    assert f"governor.{line.split()[0]}" in error


def test_a_model_with_three_exits_has_two_boundaries(tmp_path):
    phone = Snapdragon(tmp_path, gpu_c=45)
    model = cut_model(tmp_path / "three.onnx", exits=3)
    flags = ("--policy", "atm", "--model", model, *config(tmp_path, CRITICAL_100))
    with Daemon(tmp_path, *flags) as daemon:
        api = Api(daemon)
        assert api.status().boundaries_c == [60, 80]
        for gpu_c, exit in (59, 3), (79, 2), (81, 1):
            phone.set_gpu(gpu_c)
            assert until(api.status, lambda s, c=gpu_c: s.gpu_temp_c == c).exit == exit


def test_watch_prints_each_second_and_history_keeps_them(tmp_path):
    Snapdragon(tmp_path, gpu_c=45)
    with Daemon(tmp_path) as daemon:
        command = [CLIENT, "watch", "--address", daemon.address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
            lines = [json.loads(watch.stdout.readline())]
            reply = Api(daemon).upscale(exit=2)
            while lines[-1]["frames"] == 0:
                lines.append(json.loads(watch.stdout.readline()))
            watch.send_signal(signal.SIGINT)
            assert watch.wait(timeout=60) == 0
        last = lines[-1]
        assert (last["gpu_temp_c"], last["gpu_mhz"], last["throttled"]) == (45, 401, False)
        assert (last["frames"], last["mean_exit"], last["exit"]) == (1, 2, 5)
        assert last["gpu_ms"] == pytest.approx(reply.gpu_ms)

        kept = [
            json.loads(line) for line in daemon.client("watch", "--history").stdout.splitlines()
        ]
        first = kept.index(lines[0])
        assert kept[first : first + len(lines)] == lines


def test_watchers_are_limited_and_do_not_keep_the_daemon_up(tmp_path):
    with Daemon(tmp_path) as daemon:
        api = Api(daemon)
        watchers = [api.watch() for _ in range(16)]
        for watcher in watchers:
            next(watcher)
        assert "limit of 16 watchers" in daemon.client("watch", status=1).stderr

        def admitted():
            try:
                return next(api.watch())
            except grpc.RpcError:
                return None

        watchers.pop().cancel()
        until(admitted, lambda sample: sample is not None)
        assert daemon.stop() == 0


def test_real_frames_heat_a_simulated_phone(tmp_path):
    flags = ("--policy", "atm", "--phone", "reference", "--time-scale", 1000)
    with Daemon(tmp_path, *flags) as daemon:
        api = Api(daemon)
        cheapest = api.upscale(1, 160, 120).frame.pixels
        reply = until(lambda: api.upscale(0, 160, 120), lambda reply: reply.exit == 1)
        assert reply.frame.pixels == cheapest
        history = until(api.history, lambda h: any(s.mean_exit == 1 for s in h.samples))
        assert (history.simulated, history.profile, history.policy) == (True, "reference", "atm")
        macs = api.status().models[0].exits[0].macs_per_pixel * 160 * 120
        at_exit_1 = next(sample for sample in history.samples if sample.mean_exit == 1)
        assert at_exit_1.gpu_ms == pytest.approx(macs / 93e6, rel=0.02)

        until(api.status, lambda s: s.exit == 5)
        assert daemon.status()["simulated"] is True
        assert "simulated" in daemon.client("status").stdout

        # The history stops growing at two hours.
        next(sample for sample in api.watch() if sample.time_s > 7300)
        times = [sample.time_s for sample in api.history().samples]
        assert times == [times[0] + second for second in range(7200)]
