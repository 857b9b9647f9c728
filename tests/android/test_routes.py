"""Each route from deploy to undeploy, and what happens to the clocks on the way."""

import json
import signal
import subprocess
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path

import pytest
from heat_rig import until
from media import clip, frame_times, video_stream
from programs import CLIENT, run
from rig import FREE_CLOCK, SECRET, SHELL_UID, Phone


@contextmanager
def streaming(phone, video, output):
    """A live stream, far enough along that the daemon holds the clock."""
    command = [CLIENT, "upscale", video, output, "--live", "-y", "-s", phone.serial]
    before = phone.json("status")["frames"]
    with subprocess.Popen(command, env=phone.env, stderr=subprocess.PIPE, text=True) as client:
        try:
            until(lambda: phone.json("status")["frames"], lambda frames: frames > before + 8)
            until(phone.clock, lambda levels: levels[0] not in (FREE_CLOCK[0], None))
            yield client
        finally:
            client.kill()


def ending(client):
    said = client.communicate(timeout=120)[1]
    assert client.returncode == 1
    return said


def await_restore(phone, times):
    """Until `ebbscaled restore`, and not the next daemon, has given the clock back."""
    until(phone.log, lambda log: log.count("clocks restored: 1") == times)
    assert phone.clock() == FREE_CLOCK


def test_magisk(plug_in, quick, long_clip, tmp_path):
    phone = plug_in("magisk")
    said = phone.deploy(*quick).stderr
    assert "Test \\x1b[31mphone, Android 14: root by Magisk" in said
    assert "restart loop, which stands in for init" in said
    assert phone.requests() == []
    secret = (phone.folder / SECRET[1:]).stat()
    assert (secret.st_uid, secret.st_mode & 0o777) == (SHELL_UID, 0o400)
    added = phone.files() - phone.as_new - {SECRET}
    assert all(
        name.startswith(("/data/adb/modules/ebbscale", "/data/adb/ebbscale")) for name in added
    )
    modes = [(phone.folder / name[1:]).stat() for name in added]
    assert all(mode.st_uid == 0 and not mode.st_mode & 0o022 for mode in modes)

    # With no -s, the only phone that runs a daemon.
    source, doubled = clip(tmp_path / "in.mp4"), tmp_path / "out.mp4"
    said = run(CLIENT, "upscale", source, doubled, env=phone.env).stderr
    assert f"using the daemon on phone {phone.serial}" in said
    assert (video_stream(doubled)["width"], len(frame_times(doubled))) == (128, 5)
    history = until(lambda: phone.client("watch", "--history").stdout, bool)
    assert json.loads(history.splitlines()[-1])["gpu_temp_c"] == 45
    assert any("listening on" in line for line in phone.json("logs")["lines"])
    with subprocess.Popen([CLIENT, "logs", "-f"], env=phone.env, stdout=subprocess.PIPE) as logs:
        assert any(b"OpenCL is libOpenCL.so, by sphal" in line for line in logs.stdout)
        logs.send_signal(signal.SIGINT)
        logs.communicate()
    assert logs.returncode == 0
    checks = {check["link"]: check for check in phone.json("doctor")["checks"]}
    assert [checks[link]["result"] for link in ("root", "OpenCL", "sensors", "clocks")] == [
        "ok"
    ] * 4

    [(pid, _, uid)] = phone.daemons()
    assert uid == 0
    with streaming(phone, long_clip, tmp_path / "live.y4m") as client:
        phone.as_root(f"kill -9 {pid}")
        assert "has stopped; `ebbscale logs`" in ending(client)
    await_restore(phone, times=1)
    phone.await_daemon()

    phone.client("stop")
    assert "`ebbscale start`" in phone.client("status", status=1).stderr
    assert phone.json("start")["supervisor"] == "loop"
    phone.reboot()
    phone.await_daemon()

    with streaming(phone, long_clip, tmp_path / "live.y4m"):
        assert phone.json("undeploy")["removed"] == ["module"]
    assert (phone.clock(), phone.files(), phone.daemons()) == (FREE_CLOCK, phone.as_new, [])
    assert "keep_running" not in phone.shell("ps -A -w -o args")
    assert phone.left_on_the_computer() == []


def test_userdebug(plug_in, quick, long_clip, tmp_path):
    phone = plug_in("userdebug")
    assert "--reboot lets deploy" in phone.deploy(*quick, status=1).stderr
    assert (phone.requests(), phone.files()) == ([], phone.as_new)

    result = phone.deploy(*quick, "--reboot", "--json")
    assert "disable verity" in result.stderr
    assert json.loads(result.stdout)["supervisor"] == "init"
    assert phone.requests()[:6] == ["root", "disable-verity", "reboot", "root", "remount", "reboot"]
    assert {"/system/bin/ebbscaled", "/system/etc/init/ebbscaled.rc"} <= phone.files()

    [(pid, parent, uid)] = phone.daemons()
    assert (str(parent), uid) == (phone.getprop("init.svc_debug_pid.ebbscaled"), 0)
    with streaming(phone, long_clip, tmp_path / "live.y4m"):
        phone.as_root(f"kill -9 {pid}")
    await_restore(phone, times=1)
    phone.await_daemon()
    assert phone.getprop("rig.failed.ebbscaled") == ""
    with streaming(phone, long_clip, tmp_path / "live.y4m"):
        phone.tell_init("ctl.stop", "ebbscaled")  # behind the client's back, and with SIGKILL
        await_restore(phone, times=2)

    assert phone.json("start")["supervisor"] == "init"
    phone.deploy("--reboot")
    assert phone.requests().count("reboot") == 2, "an upgrade needs none"
    with streaming(phone, long_clip, tmp_path / "live.y4m"):
        phone.client("undeploy")
    assert (phone.clock(), phone.files(), phone.daemons()) == (FREE_CLOCK, phone.as_new, [])


def test_kernelsu(plug_in, quick, long_clip, tmp_path):
    phone = plug_in("kernelsu")
    assert "restart loop until the next boot" in phone.deploy(*quick).stderr
    assert phone.requests() == []

    phone.reboot()
    phone.await_daemon()
    service = int(phone.getprop("init.svc_debug_pid.ebbscaled"))
    assert [(parent, uid) for _, parent, uid in phone.daemons()] == [(service, 0)]
    with streaming(phone, long_clip, tmp_path / "live.y4m"):
        phone.client("stop")
        assert (phone.clock(), phone.daemons()) == (FREE_CLOCK, [])

    phone.client("undeploy")
    assert phone.files() == phone.as_new


@pytest.mark.parametrize("kind", ["userdebug", "kernelsu", "magisk"])
def test_a_failure_at_boot_stops_the_service(
    plug_in: Callable[[str], Phone], quick: tuple[str, Path], kind: str
) -> None:
    phone = plug_in(kind)
    phone.deploy(*quick, "--reboot")
    config = phone.folder / "data/adb/ebbscale/etc/ebbscaled.toml"
    sound = config.read_text()
    config.write_text("colour = 1")
    phone.reboot()
    until(phone.log, lambda log: "as it started" in log)
    until(lambda: phone.shell("ps -A -w -o args"), lambda running: "keep_running" not in running)
    if kind != "magisk":
        until(lambda: phone.getprop("init.svc.ebbscaled"), lambda state: state == "stopped")
    assert phone.getprop("rig.failed.ebbscaled") == ""
    assert "colour" in phone.client("start", status=1).stderr
    config.write_text(sound)
    phone.client("start")


def test_a_phone_without_root_gets_a_trial(plug_in, tmp_path):
    phone = plug_in("plain")
    assert "no root by Magisk or KernelSU" in phone.deploy("--route", "module", status=1).stderr
    assert "needs a userdebug or eng build" in phone.deploy("--route", "init", status=1).stderr

    assert "controls no clocks" in phone.deploy().stderr
    assert [uid for _, _, uid in phone.daemons()] == [SHELL_UID]
    status = phone.json("status")
    assert [len(model["exits"]) for model in status["models"]] == [5, 5]
    assert (status["clock_devices"], status["clock_note"]) == ([], "clocks.control is false")
    summary = phone.json("upscale", clip(tmp_path / "in.mp4"), tmp_path / "out.mp4")
    assert (summary["frames"], summary["transport"]) == (5, "packed")
    assert "warning  clocks        a trial sets no clocks" in phone.client("doctor").stdout

    assert phone.json("undeploy")["removed"] == ["trial"]
    assert (phone.files(), phone.daemons()) == (phone.as_new, [])
    assert phone.json("undeploy")["removed"] == []
    assert "is not installed" in phone.client("start", status=1).stderr


def test_a_trial_never_runs_as_root(plug_in, quick):
    phone = plug_in("userdebug")
    phone.adb("-s", phone.serial, "root")
    until(lambda: phone.shell("id -u"), lambda uid: uid == "0")
    phone.deploy(*quick, "--route", "trial")
    assert [uid for _, _, uid in phone.daemons()] == [SHELL_UID]
    assert "run `ebbscale undeploy` before" in phone.deploy("--route", "init", status=1).stderr


def test_ctrl_c_and_a_pulled_cable_keep_the_frames_and_leave_no_forward(
    plug_in, quick, long_clip, tmp_path
):
    phone = plug_in("magisk")
    phone.deploy(*quick)
    with streaming(phone, long_clip, tmp_path / "out.y4m") as client:
        client.send_signal(signal.SIGINT)
        assert "interrupted; kept the first" in ending(client)
    assert phone.left_on_the_computer() == []

    with streaming(phone, long_clip, tmp_path / "cut.y4m") as client:
        phone.tell_init("rig.cable", "pulled")
        assert f"lost phone {phone.serial}: its cable was pulled" in ending(client)
    assert len(frame_times(tmp_path / "cut.partial.y4m")) > 0
    assert phone.left_on_the_computer() == []
    until(phone.clock, lambda levels: levels == FREE_CLOCK)
