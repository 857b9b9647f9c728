"""The files that go onto a phone: the .rc files, the module and the bundle."""

import hashlib
import re
import tarfile
import zipfile

import init_rc
import pytest
from programs import DAEMON, ROOT, run

ANDROID = ROOT / "configs/android"
STATE = "--state-dir /data/adb/ebbscale"


@pytest.mark.parametrize(
    ("file", "daemon", "domain"),
    [
        ("ebbscaled.rc", "/system/bin/ebbscaled", "su"),
        ("module/initrc/ebbscaled.rc", "/data/adb/modules/ebbscale/bin/ebbscaled", "ksu"),
    ],
)
def test_init_runs_the_daemon_as_root_after_boot_and_restores_when_it_stops(file, daemon, domain):
    services, actions = init_rc.parse((ANDROID / file).read_text())
    serve, restore = services["ebbscaled"], services["ebbscaled_restore"]
    loop = daemon.replace("bin/ebbscaled", "share/ebbscale/configs/android/keep_running.sh")
    assert serve.command == ["/system/bin/sh", loop, daemon, "/data/adb/ebbscale", "ebbscaled"]
    assert serve.options["oom_score_adjust"] == ["500"]
    # The second of five ends can follow the first at once.
    assert 3 * int(serve.options["restart_period"][0]) > 4 * 60
    assert " ".join(restore.command).endswith(f"{daemon} restore {STATE}")
    for service in (serve, restore):
        assert service.command[0].startswith("/system/bin/")
        assert service.options["user"] == ["root"]
        assert service.options["seclabel"] == [f"u:r:{domain}:s0"]
        assert "disabled" in service.options
    assert "oneshot" in restore.options and "oneshot" not in serve.options
    assert serve.options["onrestart"] == ["start", "ebbscaled_restore"]
    assert actions["property:sys.boot_completed=1"] == [["start", "ebbscaled"]]
    assert actions["property:init.svc.ebbscaled=stopped"] == [["start", "ebbscaled_restore"]]


def test_systemd_gives_up_on_a_daemon_that_keeps_failing() -> None:
    unit = (ROOT / "configs/systemd/ebbscaled.service").read_text()
    value = {key: int(number) for key, number in re.findall(r"^(\w+)=(\d+)$", unit, re.MULTILINE)}
    assert value["StartLimitBurst"] * value["RestartSec"] < value["StartLimitIntervalSec"]
    assert value["OOMScoreAdjust"] > 0


@pytest.mark.parametrize(
    "line",
    ["critical", "reboot_on_failure reboot", "user", "oneshot now", "start x", "onrestart run x"],
)
def test_the_grammar_refuses_what_is_wrong_or_could_reboot_the_phone(line):
    with pytest.raises(ValueError, match="init would not take"):
        init_rc.parse(f"service x /system/bin/x\n    {line}\n")


def test_a_bundle_is_a_module_with_a_hash_for_every_file(tmp_path):
    run(ROOT / "scripts/make-bundle", DAEMON, tmp_path / "bundle.tar.gz", tmp_path / "module.zip")
    with tarfile.open(tmp_path / "bundle.tar.gz") as bundle:
        files = {item.name: bundle.extractfile(item).read() for item in bundle if item.isfile()}
    with zipfile.ZipFile(tmp_path / "module.zip") as zipped:
        assert {name: zipped.read(name) for name in zipped.namelist()} == files
    version = run(DAEMON, "--version").stdout.split()[1]
    lines = files.pop("manifest").decode().splitlines()
    assert lines[:2] == ["ebbscale-bundle 1", f"version {version}"]
    assert lines[3:] == [f"{hashlib.sha256(files[n]).hexdigest()}  {n}" for n in sorted(files)]
    assert {"bin/ebbscaled", "service.sh", "share/ebbscale/models/video.onnx"} <= set(files)

    module = dict(line.split("=", 1) for line in files["module.prop"].decode().split("\n")[:-1])
    assert set(module) == {"id", "name", "version", "versionCode", "author", "description"}
    assert (module["id"], module["version"]) == ("ebbscale", version)
    assert re.fullmatch(r"\d+", module["versionCode"])
