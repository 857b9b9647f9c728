"""Choosing a phone, and each way that adb fails, against a stand-in for the adb program.

tests/android has what needs the real one.
"""

import hmac
import json
import os
import shutil
import signal
import subprocess
import tarfile
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from api import connect, messages, services
from heat_rig import until
from programs import CLIENT, DAEMON, ROOT, Daemon, run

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
  push*) cp -R "$2" "$here/pushed" ;;
  "shell cat /data/local/tmp/ebbscale.secret"*)
    cat "$here/$serial.secret" || { [ -e "$here/$serial.socket" ] && echo taken; } ;;
  "shell logcat"*) cat "$here/logcat" ;;
  *) echo "unexpected: $*" >&2; exit 1 ;;
esac
"""
SURVEY = "ro.product.model=Pixel\nro.product.cpu.abilist=arm64-v8a,x86_64\nuid=2000\n"
SECRET = "5e" * 32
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
        (self.folder / f"{serial}.secret").symlink_to(daemon.socket.with_name("secret"))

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
def daemon(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Daemon]:
    """One with a secret, as on a phone."""
    folder = tmp_path_factory.mktemp("daemon")
    with Daemon(folder, "--secret-file", folder / "secret") as running:
        yield running


@contextmanager
def other_program(adb: Adb, prove: Callable[[bytes], bytes] | None) -> Iterator[list[bytes]]:
    """Holds phone A's socket, and gives the list of each call's method and its requests."""
    heard: list[bytes] = []

    def answer(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        method = heard[-1]
        heard.append(next(requests))
        if method != b"Prove":
            yield messages.Status(version="0.0.1").SerializeToString()
        elif prove:
            nonce = messages.Challenge.FromString(heard[-1]).nonce
            yield messages.Proof(hmac_sha256=prove(nonce)).SerializeToString()
        else:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "")

    class AnyMethod(grpc.GenericRpcHandler):
        def service(self, call: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler:
            heard.append(call.method.rpartition("/")[2].encode())
            return grpc.stream_stream_rpc_method_handler(answer)

    server = grpc.server(ThreadPoolExecutor(1), [AnyMethod()])
    server.add_insecure_port(f"unix:{adb.folder}/A.socket")
    server.start()
    try:
        yield heard
    finally:
        server.stop(0).wait()


def ask_for_proof(daemon: Daemon, nonce: bytes) -> bytes:
    with connect(daemon) as channel:
        return services.UpscalerStub(channel).Prove(messages.Challenge(nonce=nonce)).hmac_sha256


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
    made, removed = (call.split() for call in adb.calls()[2:])
    assert made[2:] == ["forward", removed[-1], "localabstract:ebbscale"]
    assert removed[2:4] == ["forward", "--remove"]
    assert (adb.folder / "mode").read_text() == "700\n"
    assert os.listdir(adb.folder / "tmp") == []


def test_a_daemon_of_another_version_is_named_and_not_used(adb):
    adb.answer(**{"A.secret": SECRET})
    with other_program(adb, lambda nonce: hmac.digest(SECRET.encode(), nonce, "sha256")):
        mismatch = "version mismatch: the daemon on phone A is 0.0.1"
        assert mismatch in adb.refusal("status", "-s", "A")
        said = adb.client("status").stderr
        assert mismatch in said and "using a private daemon" in said


def test_a_phone_without_a_secret_is_never_connected_to(adb: Adb) -> None:
    assert adb.client("status").stderr == "using a private daemon\n"
    with other_program(adb, None) as heard:
        said = adb.refusal("status", "-s", "A")
        assert "an earlier release of the daemon or another program; run `ebbscale deploy`" in said
        assert "not using phone A" in adb.client("status").stderr
    assert heard == [] and not any("forward" in call for call in adb.calls())


@pytest.mark.parametrize("answer", ["none", "empty", "echo", "relayed"])
def test_a_program_without_the_secret_hears_only_a_new_challenge(
    adb: Adb, daemon: Daemon, answer: str
) -> None:
    adb.answer(**{"A.secret": SECRET})  # left by a daemon that was killed
    answers = {
        "none": None,
        "empty": lambda _: b"",
        "echo": lambda nonce: nonce,
        "relayed": lambda nonce: ask_for_proof(daemon, nonce),
    }
    with other_program(adb, answers[answer]) as heard:
        assert "cannot prove that it is the daemon" in adb.refusal("status", "-s", "A")
        assert "using a private daemon" in adb.client("status").stderr
    assert heard[::2] == [b"Prove"] * 2
    assert heard[1] != heard[3] and SECRET.encode() not in b"".join(heard)


def test_the_secret_is_private_new_at_each_start_and_never_written_through_a_link(
    short_folder: Path,
) -> None:
    file, other = short_folder / "secret", short_folder / "other"
    other.write_text("kept")
    nonce, secrets = b"n" * 64, set()
    for _ in range(2):
        file.symlink_to(other)
        with Daemon(short_folder, "--secret-file", file) as daemon:
            assert file.lstat().st_mode == 0o100400
            secrets.add(secret := file.read_bytes().strip())
            assert ask_for_proof(daemon, nonce) == hmac.digest(secret, nonce, "sha256")
            with pytest.raises(grpc.RpcError, match="a nonce has 64 bytes"):
                ask_for_proof(daemon, b"")
        assert not file.exists() and secret.decode() not in daemon.log.read_text()
    assert len(secrets) == 2 and other.read_text() == "kept"
    with Daemon(short_folder) as daemon, pytest.raises(grpc.RpcError, match="has no secret"):
        ask_for_proof(daemon, nonce)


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


def test_a_package_name_is_checked_before_it_reaches_a_shell(adb):
    said = adb.refusal("deploy", "--allow-app", "a.b; reboot", status=2)
    assert "'a.b; reboot' is not a package name" in said
    assert "both" in adb.refusal("deploy", "--allow-app", "a.b", "--deny-app", "a.b", status=2)
    assert adb.calls() == []


def pushed_config(adb):
    files = list((adb.folder / "pushed").iterdir())
    [text] = [file.read_text() for file in files if file.read_bytes().startswith(b"version = 1")]
    return tomllib.loads(text)


def test_every_setting_reaches_the_phone(adb, bundle, tmp_path):
    text = (ROOT / "configs/ebbscaled.toml").read_text()
    text = text.replace("# width", "width").replace("# height", "height")
    text = text.replace("# max_loss_db = 0.3", "max_loss_db = 1e-7")
    text = text.replace('device = ""', 'device = "é 𝄞 \\\\ \\" \\n"')
    (tmp_path / "mine.toml").write_text(text)
    adb.client("deploy", "--bundle", bundle, "--config", tmp_path / "mine.toml", status=1)
    expected = tomllib.loads(text)
    expected["clocks"]["control"] = False  # as for any trial
    assert pushed_config(adb) == expected


def test_a_client_alone_deploys_models_but_reads_no_config(adb, bundle, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "share").symlink_to(CLIENT.parents[1] / "share")
    deploy = (shutil.copy(CLIENT, tmp_path / "bin"), "deploy", "--bundle", bundle)
    said = run(*deploy, "--config", "mine.toml", env=adb.env, status=1).stderr
    assert "no ebbscaled beside it to read --config" in said
    run(*deploy, "--model", f"a b={ROOT}/models/clean.onnx", env=adb.env, status=1)
    assert pushed_config(adb)["models"] == {"a b": "models/1/clean.onnx"}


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
