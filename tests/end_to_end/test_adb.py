"""Choosing a phone, and each way that adb fails, against a stand-in for the adb program.

tests/android has what needs the real one.
"""

import json
import os
import signal
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from api import messages, services
from heat_rig import until
from programs import CLIENT, DAEMON, ROOT, run

# Each file in its folder is one answer. A forward is a link to the socket named after the phone.
STAND_IN = """#!/bin/sh
here=${0%/*}
echo "$*" >>"$here/calls"
[ "$1" = -s ] && serial=$2 && shift 2
case "$1 $2" in
  "version ") echo "Android Debug Bridge version 1.0.41" ;;
  "devices ") echo "List of devices attached"; cat "$here/devices" ;;
  "get-state ") echo device ;;
  "forward --remove") ;;
  forward*)
    socket=${2#localfilesystem:}
    stat -c %a "${socket%/*}" >"$here/mode"
    while [ -e "$here/hold" ]; do sleep 0.02; done
    ln -s "$here/$serial.socket" "$socket" ;;
  "shell sh -s survey") cat "$here/survey" ;;
  "shell sh -s stop"*) ;;
  "shell logcat"*) cat "$here/logcat" ;;
  *) echo "unexpected: $*" >&2; exit 1 ;;
esac
"""
SURVEY = "ro.product.model=Pixel\nro.product.cpu.abilist=arm64-v8a,x86_64\nuid=2000\n"
COMMANDS = ["deploy", "start", "stop", "logs", "undeploy", "doctor"]


class Adb:
    def __init__(self, folder):
        self.folder = folder
        (folder / "adb").write_text(STAND_IN)
        (folder / "adb").chmod(0o755)
        (folder / "tmp").mkdir()
        self.answer(devices="A\tdevice\n", survey=SURVEY, calls="", logcat="")
        self.env = {**os.environ, "ADB": str(folder / "adb"), "TMPDIR": str(folder / "tmp")}
        self.env.pop("ANDROID_SERIAL", None)

    def answer(self, **files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def serve(self, serial, daemon):
        (self.folder / f"{serial}.socket").symlink_to(daemon.socket)

    def client(self, *arguments, status=0, **settings):
        return run(CLIENT, *arguments, status=status, env={**self.env, **settings})

    def refusal(self, *arguments, status=1, **settings):
        [line] = self.client(*arguments, status=status, **settings).stderr.splitlines()
        return line

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def adb(short_folder):
    return Adb(short_folder)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    file = tmp_path_factory.mktemp("bundle") / "a:b c.tar.gz"
    run(ROOT / "scripts/make-bundle", DAEMON, file)
    return file


@pytest.mark.parametrize(
    ("devices", "flags", "message"),
    [
        ("", [], "no phone is attached; plug it in"),
        ("A\tdevice\nB\tdevice\n", [], "several phones are attached; choose one with -s: A, B"),
        ("A\tdevice\n", ["-s", "$(B)\033"], "phone $(B)\\x1b is not attached"),
        ("A\tunauthorized\n", [], "has not authorised this computer"),
        ("A\toffline\n", [], "is offline"),
        ("A\tno permissions (missing udev rules?); see [http://x]\n", [], "udev rules, join"),
        ("A\trecovery\n", [], "is in recovery mode"),
    ],
)
def test_each_state_of_the_devices_has_its_message(adb, devices, flags, message):
    adb.answer(devices=devices)
    assert message in adb.refusal("deploy", *flags)
    assert adb.calls() == ["devices"]


def test_a_missing_or_failing_adb_has_its_message(adb):
    assert "install adb" in adb.refusal("status", "-s", "A", ADB="/nowhere/adb")
    assert "install adb" in adb.refusal("logs", ADB="", PATH="/nowhere")
    assert "`adb kill-server`" in adb.refusal("stop", ADB="false")


def test_the_order_is_address_serial_only_phone_private(adb, daemon):
    def used(*flags, **settings):
        return adb.client("status", *flags, **settings).stderr.strip().removeprefix("using ")

    adb.answer(devices="A\tdevice\nB\tdevice\nC\tunauthorized\n")
    adb.serve("B", daemon)
    assert used("--address", daemon.address, "-s", "B") == f"the daemon at {daemon.address}"
    assert adb.calls() == []
    assert used(ANDROID_SERIAL="B") == "the daemon on phone B"
    assert used("-s", "B", ANDROID_SERIAL="A") == "the daemon on phone B"
    assert "phone B" in adb.client("-s", "B", "status", ANDROID_SERIAL="A").stderr
    assert used().endswith("the daemon on phone B")
    adb.serve("A", daemon)
    assert "several phones run the daemon; choose one with -s: A, B" in adb.refusal("status")
    adb.answer(devices="")
    assert used() == "a private daemon"


@pytest.mark.parametrize("program", ["/nowhere/adb", "false"])
def test_a_run_without_a_working_adb_is_as_ever(adb, program):
    assert adb.client("status", ADB=program).stderr == "using a private daemon\n"


def test_the_forward_is_private_and_removed_even_at_ctrl_c(adb, daemon):
    adb.serve("A", daemon)
    adb.answer(hold="")
    with subprocess.Popen([CLIENT, "status", "-s", "A"], env=adb.env) as client:
        until((adb.folder / "mode").exists, bool)
        client.send_signal(signal.SIGINT)
        (adb.folder / "hold").unlink()
    assert client.returncode == -signal.SIGINT
    made, removed = (call.split() for call in adb.calls()[1:])
    assert made[2:] == ["forward", removed[-1], "localabstract:ebbscale"]
    assert removed[2:4] == ["forward", "--remove"]
    assert (adb.folder / "mode").read_text() == "700\n"
    assert os.listdir(adb.folder / "tmp") == []


def test_a_daemon_of_another_version_is_named_and_not_used(adb):
    class Old(services.UpscalerServicer):
        def GetStatus(self, request, context):
            return messages.Status(version="0.0.1")

    server = grpc.server(ThreadPoolExecutor(1))
    services.add_UpscalerServicer_to_server(Old(), server)
    server.add_insecure_port(f"unix:{adb.folder}/A.socket")
    server.start()
    mismatch = "version mismatch: the daemon on phone A is 0.0.1"
    assert mismatch in adb.refusal("status", "-s", "A")
    said = adb.client("status").stderr
    assert mismatch in said and "using a private daemon" in said
    server.stop(0)


def test_a_bundle_for_another_architecture_is_refused(adb, bundle):
    adb.answer(survey="ro.product.cpu.abilist=armeabi-v7a,x86\n")
    said = adb.refusal("deploy", "--bundle", bundle)
    assert "wrong architecture" in said and "runs armeabi-v7a,x86" in said


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("manifest", "ebbscale-bundle 1", "ebbscale-bundle 2", "has format 2"),
        ("manifest", "version ", "version 9", "version mismatch: the bundle is 9"),
        ("manifest", "  service.sh", "  ../service.sh", "lacks ../service.sh"),
        ("service.sh", "sleep 1", "sleep 2", "has a damaged service.sh"),
    ],
)
def test_an_altered_bundle_is_refused(adb, bundle, tmp_path, name, old, new, message):
    run("tar", "-xzf", "-", "-C", tmp_path, input=bundle.read_bytes(), text=False)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with tarfile.open(adb.folder / "altered.tar.gz", "w:gz", compresslevel=0) as altered:
        altered.add(tmp_path, ".")
    assert message in adb.refusal("deploy", "--bundle", adb.folder / "altered.tar.gz")


def test_bad_files_are_refused_before_the_phone_is_changed(adb, bundle, tmp_path):
    (tmp_path / "short").write_bytes(bundle.read_bytes()[:100_000])
    assert "is cut short" in adb.refusal("deploy", "--bundle", tmp_path / "short")
    deploy = ("deploy", "--bundle", bundle)
    config = tmp_path / "mine.toml"
    config.write_text("[governor]\npolcy = 'atm'\n")
    said = adb.refusal(*deploy, "--config", config, status=2)
    assert "mine.toml:2" in said and "polcy" in said
    assert "cannot read the model 'x.onnx'" in adb.refusal(*deploy, "--model", "x.onnx", status=2)
    assert set(adb.calls()) == {"devices", "-s A shell sh -s survey", "-s A get-state"}
    assert os.listdir(adb.folder / "tmp") == []


def test_a_job_that_is_cut_off_is_not_called_done(adb):
    """adb itself then exits with 0, and the phone may be back at once."""
    adb.answer(survey=SURVEY + "installed.trial=yes\n")
    assert "dropped part way" in adb.refusal("stop")


def test_logs_stay_text(adb):
    adb.answer(logcat="--------- beginning of main\nI ebbscaled: \033]0;title\007\r\n")
    assert adb.client("logs").stdout == "I ebbscaled: \\x1b]0;title\\x07\n"
    lines = json.loads(adb.client("logs", "--json").stdout)["lines"]
    assert lines == ["I ebbscaled: \033]0;title\007"]


def test_doctor_stops_at_the_broken_link_and_says_how_to_mend_it(adb, daemon):
    def last_check(*flags, status=1, **settings):
        report = json.loads(
            adb.client("doctor", "--json", *flags, status=status, **settings).stdout
        )
        assert report["ok"] == (status == 0)
        return "{result} {link}: {detail}".format(**report["checks"][-1])

    assert last_check(ADB="/nowhere").startswith("failed adb: cannot run /nowhere")
    assert (
        last_check()
        == "failed install: ebbscale is not installed on phone A; run `ebbscale deploy`"
    )
    adb.answer(survey=SURVEY + "installed.trial=yes\n", logcat="no OpenCL device found\n")
    assert last_check().startswith("failed daemon:")
    assert last_check().endswith("Its last error: no OpenCL device found")
    adb.serve("A", daemon)
    assert last_check(status=0).startswith("warning clocks: a trial sets no clocks")
    table = adb.client("doctor", "--address", daemon.address).stdout
    assert [row.split()[:2] for row in table.splitlines()] == [
        ["ok", "daemon"],
        ["ok", "OpenCL"],
        ["warning", "sensors"],
        ["warning", "clocks"],
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"Examples:\n  ebbscale {command}" in run(CLIENT, command, "--help").stdout


def test_a_phones_command_refuses_an_address(adb):
    assert "choose it with -s" in adb.refusal("stop", "--address", "unix:/x", status=2)
