"""The loop that runs the daemon on a phone, with a scripted daemon and a clock that never waits."""

import shutil
from pathlib import Path

import pytest
from programs import DAEMON, ROOT, run

LOOP = ROOT / "configs/android/keep_running.sh"
# Each start runs the next line of `lives`; when none is left, it fails as it starts.
SCRIPTED = """[ "$1" = serve ] || { echo restore >>events; exit; }
echo serve >>events
cat /proc/self/oom_score_adj >oom
while [ "$1" != --ready-file ]; do shift; done
ready=$2
life=$(sed -n "$(grep -c serve events)p" lives)
eval "${life:-exit 1}"
"""
CRASH = 'touch "$ready"; exit 139'


def keep_running(folder: Path, lives: list[str], *service: str, daemon: str = "") -> list[str]:
    """Returns what the loop did, in order."""
    tools = {
        "daemon": SCRIPTED,
        "sleep": 'echo "sleep $1" >>events',
        "setprop": 'echo "$*" >>events',
        "log": 'echo "$5" >>logcat',
        "date": "cat now",
    }
    for name, text in tools.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    (folder / "lives").write_text("".join(f"{life}\n" for life in lives))
    (folder / "now").write_text("0\n")
    shell = shutil.which("mksh") or "sh"
    command = (shell, LOOP, daemon or folder / "daemon", folder, *service)
    run(*command, cwd=folder, env={"PATH": f"{folder}:/usr/bin:/bin"})
    return (folder / "events").read_text().splitlines()


def delays(events: list[str]) -> list[int]:
    return [int(event.split()[1]) for event in events if event.startswith("sleep")]


@pytest.mark.parametrize("failure", ["exit 1", "exit 2", "exit 139"])
def test_a_failure_at_start_ends_the_loop(tmp_path: Path, failure: str) -> None:
    (tmp_path / "ready").touch()  # from an earlier run
    assert keep_running(tmp_path, [failure, CRASH]) == ["serve", "restore"]
    assert "as it started; `ebbscale start`" in (tmp_path / "logcat").read_text()


def test_under_init_it_stops_the_service_too(tmp_path: Path) -> None:
    assert keep_running(tmp_path, [], "ebbscaled") == ["serve", "restore", "ctl.stop ebbscaled"]


def test_a_daemon_that_cannot_be_executed_stops_the_service(tmp_path: Path) -> None:
    missing = str(tmp_path / DAEMON.name)
    assert keep_running(tmp_path, [], "ebbscaled", daemon=missing) == ["ctl.stop ebbscaled"]


def test_crashes_in_a_row_back_off_until_a_run_lasts(tmp_path: Path) -> None:
    events = keep_running(tmp_path, [CRASH] * 8 + [f"echo 600 >now; {CRASH}", CRASH])
    assert delays(events) == [5, 10, 20, 40, 80, 160, 320, 320, 5, 10]
    assert events[:4] == ["serve", "restore", "sleep 5", "serve"]


def test_a_start_that_is_killed_or_notes_a_drivers_crash_is_tried_again(tmp_path: Path) -> None:
    noted = "mkdir -p crashed; touch crashed/fast; exit 134"
    assert delays(keep_running(tmp_path, ["kill -9 $$", noted, noted, CRASH])) == [5, 10]


def test_the_daemon_can_be_killed_for_its_memory(tmp_path: Path) -> None:
    keep_running(tmp_path, [])
    assert (tmp_path / "oom").read_text() == "500\n"
