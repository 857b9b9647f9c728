"""`ebbscale top`, driven in tmux, and how `watch` ends."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from heat_rig import Snapdragon, until
from media import clip
from programs import CLIENT, Daemon, run

ROWS = ("GPU", "skin", "slope", "headroom", "clock", "mean exit", "a frame", "frames/s", "late/s")
BLOCKS = "▁▂▃▄▅▆▇█"


class Terminal:
    """A shell in a tmux server of its own. dash, unlike bash, mends nothing after a program."""

    def __init__(self, folder):
        self.folder = folder
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", 100, "-y", 30, "env PS1='> ' dash")
        self.tty = self.ask("pane_tty")
        self.wait_for(">")
        self.found = self.state()

    def tmux(self, *arguments):
        return run("tmux", "-u", "-S", self.folder / "tmux", *arguments, cwd=self.folder).stdout

    def ask(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def state(self):
        flags = [self.ask(name) for name in ("alternate_on", "cursor_flag", "wrap_flag")]
        return flags, run("stty", "-g", "-F", self.tty).stdout

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def wait_for(self, *patterns):
        """One screen that has them all, since a capture may fall in the middle of a redraw."""

        def matches(text):
            return all(re.search(pattern, text, re.M) for pattern in patterns)

        return until(lambda: self.tmux("capture-pane", "-p", "-J"), matches)

    def top(self, daemon):
        """Starts it, and returns its process id."""
        self.keys(f"{CLIENT} top --address {daemon.address}; echo status $?", "Enter")
        self.wait_for("q quits")
        shell = self.ask("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())

    def left_as_found(self, status):
        text = self.wait_for(f"status {status}")
        assert self.state() == self.found
        assert "top --address" in text
        assert "q quits" not in text
        return text


@pytest.fixture
def terminal(short_folder):
    started = Terminal(short_folder)
    yield started
    started.tmux("kill-server")


def test_a_simulated_phone_at_work_in_a_wide_terminal_and_a_narrow_one(terminal, short_folder):
    source = clip(short_folder / "in.mp4", seconds=60)
    whole = (r"\A SIMULATED ", *(rf"^{row} +-?[\d.]+ .*[{BLOCKS}]" for row in ROWS))
    with Daemon(short_folder, "--phone", "reference", "--time-scale", 50) as phone:
        command = [CLIENT, "upscale", source, "-", "--live", "--address", phone.address]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as stream:
            terminal.top(phone)
            wide = rf"^frames/s +10\.0 +[{BLOCKS}]{{64}} 0\.0 to 1\d\.\d"
            assert terminal.wait_for(wide, r"^exit \d: \w", *whole)
            terminal.resize(34, 14)
            narrow = rf"^frames/s +10\.0 +[{BLOCKS}]{{13}} *\n(.*\n)*exit \d: "
            assert terminal.wait_for(narrow, *whole)
            terminal.resize(3, 2)
            terminal.wait_for(r"\A SI")
            terminal.resize(100, 30)
            terminal.wait_for("q quits; a column is a simulated second")
            stream.terminate()


def test_it_follows_a_sensor_and_ends_when_the_daemon_goes(terminal, short_folder):
    tree = Snapdragon(short_folder, 41.5)
    with Daemon(short_folder) as phone:
        terminal.top(phone)
        assert "SIMULATED" not in terminal.wait_for(r"^GPU +41\.5 °C")
        tree.set_gpu(58)
        terminal.wait_for(r"^GPU +58\.0 °C .* 41\.5 to 58\.0")
        tree.gpu_file.unlink()
        terminal.wait_for(r"^fault: .*gpuss-0")
    assert phone.address in terminal.left_as_found(1).split("ebbscale: ")[1]


def test_a_daemon_that_hangs_is_named_and_does_not_hold_the_terminal(terminal, short_folder):
    with Daemon(short_folder) as hung:
        terminal.top(hung)
        hung.process.send_signal(signal.SIGSTOP)
        try:
            terminal.wait_for(r"no word from the daemon for \d+ s")
            terminal.keys("q")
            terminal.left_as_found(0)
        finally:
            hung.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_the_terminal_is_left_as_it_was_found(terminal, daemon, ending):
    terminal.keys("trap : INT", "Enter")  # or the shell drops the rest of its line at Ctrl-C
    pid = terminal.top(daemon)
    assert terminal.state() != terminal.found
    assert not re.search("^GPU", terminal.wait_for("^frames/s"), re.M)  # it has no such sensor
    terminal.keys(ending) if isinstance(ending, str) else os.kill(pid, ending)
    terminal.left_as_found(0)


def test_ctrl_z_gives_the_terminal_back_until_fg(terminal, daemon):
    terminal.top(daemon)
    terminal.keys("C-z")
    terminal.left_as_found(128 + signal.SIGTSTP)
    terminal.keys("fg; echo status $?", "Enter")
    terminal.wait_for("q quits")
    terminal.keys("q")
    terminal.left_as_found(0)


def test_a_pipe_is_pointed_to_watch(daemon):
    result = daemon.client("top", status=2)
    assert (result.stdout, "ebbscale watch" in result.stderr) == ("", True)


def test_ctrl_c_ends_a_watch_of_a_daemon_that_hangs(short_folder):
    with Daemon(short_folder) as hung:
        command = [CLIENT, "watch", "--address", hung.address]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
            watcher.stdout.readline()
            hung.process.send_signal(signal.SIGSTOP)
            try:
                watcher.send_signal(signal.SIGINT)
                assert watcher.wait(timeout=60) == 0
            finally:
                hung.process.send_signal(signal.SIGCONT)
