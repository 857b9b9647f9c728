"""With no computer: the module's zip, and the client under an app's uid."""

import os
import pty
import shutil
import subprocess
import termios
import zipfile

import pytest
from apps import App, Manager
from heat_rig import until
from media import clip, frame_times, video_stream
from programs import DAEMON, ROOT, run
from rig import SECRET

TERMUX, OTHER = "com.termux", "org.example.other"
SHUT_OUT = "does not let Termux in; press Action"
CONFIG = "data/adb/ebbscale/etc/ebbscaled.toml"


@pytest.fixture(scope="module")
def module_zip(tmp_path_factory):
    file = tmp_path_factory.mktemp("zip") / "module.zip"
    run(ROOT / "scripts/make-bundle", DAEMON, file)
    return file


def checks(app, status=0):
    report = app.json("doctor", status=status)
    return [(check["link"], check["result"]) for check in report["checks"]]


def top_shows(app, text):
    near, far = pty.openpty()
    termios.tcsetwinsize(far, (30, 100))
    with app.start("top", stdin=far, stdout=far) as top, open(near, "r+b", 0) as terminal:
        os.close(far)
        shown = b""
        while text not in shown:
            shown += terminal.read(4096)  # which fails if top has ended
        terminal.write(b"q")
        return top.wait(60) == 0


@pytest.mark.parametrize("kind", ["magisk", "kernelsu"])
def test_from_the_zip_to_termux_and_back_to_nothing(plug_in, module_zip, kind):
    phone = plug_in(kind)
    manager, termux = Manager(phone), App(phone, TERMUX, 10123)
    as_new = phone.files()
    assert "no daemon runs on this phone; install ebbscale-module.zip" in termux.refusal()
    assert checks(termux, status=1) == [("socket", "failed")]

    assert "may use the daemon: none\n- Reboot" in manager.install(module_zip)
    assert "reboot the phone" in phone.client("start", status=1).stderr
    phone.reboot()
    phone.await_daemon()
    assert phone.getprop("init.svc.ebbscaled") == ("running" if kind == "kernelsu" else "")
    assert SHUT_OUT in termux.refusal()
    assert checks(termux, status=1) == [("socket", "ok"), ("access", "failed")]
    assert "from uid 10123 (com.termux); server.allowed_apps" in phone.log()

    assert "may use the daemon: com.termux\n" in manager.action()
    run(*phone.inside(termux.uid, "cat", SECRET), status=1)
    clip(termux.home / "in.mp4")
    result = termux.client("upscale", "in.mp4", "out.mp4", "--json")
    assert "the daemon on this phone" in result.stderr and '"transport":"shared"' in result.stdout
    doubled = termux.home / "out.mp4"
    assert (video_stream(doubled)["width"], len(frame_times(doubled))) == (128, 5)
    assert termux.json("status")["frames"] == 5
    assert top_shows(termux, b"the daemon on this phone")
    links = ("socket", "access", "daemon", "OpenCL", "sensors", "clocks")
    assert checks(termux) == [(link, "ok") for link in links]

    assert "may use the daemon: none\n" in manager.action()
    assert SHUT_OUT in termux.refusal()
    manager.remove()
    phone.reboot()
    assert (phone.files(), phone.daemons()) == (as_new, [])


def test_an_app_is_known_by_its_name_whatever_its_uid(plug_in, quick, long_clip):
    phone = plug_in("magisk")
    termux, other = App(phone, TERMUX, 10123), App(phone, OTHER, 10124)
    assert "let in the app com.termux" in phone.deploy(*quick, "--allow-app", TERMUX).stderr
    daemon = phone.daemons()
    termux.client("status")
    assert SHUT_OUT in other.refusal()
    assert "add 1010123 to server.allowed_uids" in App(phone, TERMUX, 1010123).refusal()

    termux, heir = App(phone, TERMUX, 10200), App(phone, OTHER, 10123)
    termux.client("status")
    assert SHUT_OUT in heir.refusal()
    assert phone.daemons() == daemon

    shutil.copy(long_clip, termux.home / "long.y4m")
    assert "no ebbscaled" in termux.refusal("upscale", "long.y4m", "out.y4m", "--model", "x.onnx")
    assert "On the phone itself" in termux.refusal("stop")

    with termux.start("upscale", "long.y4m", "out.y4m", "--live", stderr=subprocess.PIPE) as client:
        until(lambda: phone.json("status")["frames"], bool)
        phone.deploy("--deny-app", TERMUX)
        assert b"the daemon on this phone" in client.communicate(timeout=60)[1]
    assert client.returncode == 1
    assert SHUT_OUT in termux.refusal()
    assert len(phone.json("status")["models"][0]["exits"]) == 2, "the rest of the config is kept"


def test_the_modules_command(plug_in, quick):
    phone = plug_in("magisk")
    manager, other = Manager(phone), App(phone, OTHER, 10124)
    phone.deploy(*quick)
    manager.action("allow", OTHER)
    other.client("status")
    assert "'a b' is not a package name" in manager.action("allow", "'a b'", status=1)
    assert "usage:" in manager.action("remove", status=2)
    manager.action("stop")
    assert "action.sh start` starts it or says why" in other.refusal()

    sound = (phone.folder / CONFIG).read_text()
    (phone.folder / CONFIG).write_text("colour = 1")
    assert "unknown key colour" in manager.action("start", status=1)
    (phone.folder / CONFIG).write_text(sound)
    manager.action("start")
    other.client("status")
    manager.action("deny", OTHER)
    assert SHUT_OUT in other.refusal()


def test_upgrades_keep_the_config_and_failed_ones_change_nothing(
    plug_in, quick, module_zip, tmp_path
):
    phone = plug_in("kernelsu")
    manager, termux = Manager(phone), App(phone, TERMUX, 10123)
    phone.deploy(*quick, "--allow-app", TERMUX)
    config, daemon = (phone.folder / CONFIG).read_text(), phone.daemons()
    pending = phone.folder / "data/adb/modules_update/ebbscale"

    with zipfile.ZipFile(module_zip) as whole, zipfile.ZipFile(tmp_path / "cut.zip", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 99 if name.endswith("clean.onnx") else None])
    assert "! the zip is damaged" in manager.install(tmp_path / "cut.zip", status=1)
    (phone.folder / CONFIG).write_text("version = 2")
    assert "needs a newer ebbscale" in manager.install(module_zip, status=1)
    (phone.folder / CONFIG).write_text(config)
    assert not pending.exists()

    assert "may use the daemon: com.termux" in manager.install(module_zip)
    assert phone.daemons() == daemon
    phone.reboot()
    phone.await_daemon()
    assert (phone.folder / CONFIG).read_text() == config
    assert len(termux.json("status")["models"][0]["exits"]) == 2

    # Or the zip would come back at the next boot.
    manager.install(module_zip)
    phone.deploy()
    assert not pending.exists()
    termux.client("status")
    manager.install(module_zip)
    phone.client("undeploy")
    assert not [name for name in phone.files() if "ebbscale" in name or name.endswith(".rc")]


def test_the_zip_leaves_an_install_in_system_alone(plug_in, module_zip):
    phone = plug_in("magisk")
    manager = Manager(phone)
    (phone.folder / "system/bin/ebbscaled").touch()
    before = phone.files()
    assert "by route init; run `ebbscale undeploy`" in manager.install(module_zip, status=1)
    assert phone.files() == before


def test_a_trial_serves_no_app(plug_in, quick):
    phone = plug_in("plain")
    assert "a trial cannot serve apps" in phone.deploy("--allow-app", TERMUX, status=1).stderr
    phone.deploy(*quick)
    said = App(phone, TERMUX, 10123).refusal()
    assert "served by user 2000" in said and "Only root's daemon serves apps" in said
