"""`ebbscaled config` and `ebbscaled apps`."""

import json
import subprocess
import tomllib

import pytest
from programs import DAEMON, ROOT, run


def apps(file, *flags, **options):
    return run(DAEMON, "apps", "--config", file, *flags, **options)


def test_a_config_is_printed_as_it_was_written():
    file = ROOT / "configs/ebbscaled.toml"
    printed = run(DAEMON, "config", "--config", file).stdout
    assert json.loads(printed) == tomllib.loads(file.read_text())
    assert "--config" in run(DAEMON, "config", status=2).stderr


@pytest.mark.parametrize(
    "text", ["", "server = {log_level = 'debug'}\nmodels.'a b' = 'é.onnx'", "qos = {}\n[server]"]
)
def test_allowing_and_denying_change_only_the_list(tmp_path, text):
    file = tmp_path / "config.toml"
    file.write_text(text + " # mine")
    assert apps(file, "--deny-app", "com.termux").stdout == ""
    assert file.read_text() == text + " # mine"

    assert (
        apps(file, "--allow-app", "com.termux", "--allow-app", "a.b").stdout == "a.b\ncom.termux\n"
    )
    assert apps(file, "--deny-app", "a.b", "--allow-app", "com.termux").stdout == "com.termux\n"
    expected = tomllib.loads(text)
    expected.setdefault("server", {})["allowed_apps"] = ["com.termux"]
    assert tomllib.loads(file.read_text()) == expected


def test_what_is_not_a_package_name_is_refused(tmp_path):
    file = tmp_path / "config.toml"
    file.write_text("")
    assert "'com.*' is not a package name" in apps(file, "--allow-app", "com.*", status=2).stderr
    assert file.read_text() == ""
    file.write_text("[server]\nallowed_apps = ['Termux']")
    assert "config.toml:2: server.allowed_apps must hold package" in apps(file, status=2).stderr


def test_the_file_keeps_its_mode_and_is_never_left_unreadable(tmp_path):
    file = tmp_path / "config.toml"
    file.touch(0o600)
    apps(file, "--allow-app", "com.termux")
    assert file.stat().st_mode & 0o777 == 0o600

    file.write_text('[models]\n"Tom\'s" = "video.onnx"\n')
    # Whether it can be rewritten depends on the version of toml++.
    ended = subprocess.run([DAEMON, "apps", "--config", file, "--allow-app", "a.b"], check=False)
    assert tomllib.loads(file.read_text())["models"] == {"Tom's": "video.onnx"}
    assert apps(file).stdout == ("a.b\n" if ended.returncode == 0 else "")
