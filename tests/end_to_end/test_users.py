"""Who talks to whom on the default address, with the installed programs and real other users."""

import ctypes
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from media import with_grey_chroma, y4m, y4m_frames
from programs import BUILD, STATE_HOME, run

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become other users")

ADDRESS = "unix-abstract:ebbscale"
FRIEND, STRANGER, ANDROID_SHELL = 60001, 60002, 2000
VIDEO = y4m([with_grey_chroma(np.full((8, 8), 99))])


@pytest.fixture(autouse=True)
def _private_network():
    """Abstract sockets belong to a network namespace, which this thread's children inherit."""
    libc, new_network = ctypes.CDLL(None), 0x40000000
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(new_network) == 0
        yield
        assert libc.setns(outside.fileno(), new_network) == 0


class Machine:
    """A folder with the programs installed, and a home for each user."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "daemon.log"
        folder.chmod(0o755)
        (folder / "sys").mkdir()
        run("cmake", "--install", BUILD, "--prefix", folder)

    def account(self, uid):
        home = self.folder / f"home-{uid}"
        if not home.exists():
            shutil.copytree(STATE_HOME / "ebbscale", home / ".local/state/ebbscale")
            run("chown", "-R", uid, home)
        env = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        env |= {"HOME": str(home), "PATH": f"{self.folder}/bin:/usr/bin"}
        return {"user": uid, "group": uid, "extra_groups": [], "cwd": home, "env": env}

    def client(self, uid, *arguments, **options):
        return run("ebbscale", *arguments, **self.account(uid), **options)

    def upscale(self, uid):
        """Returns what the client said."""
        result = self.client(uid, "upscale", "-", "-", input=VIDEO, text=False)
        [(luma, *_)] = y4m_frames(result.stdout)[1]
        assert luma.shape == (16, 16) and np.abs(luma - 99.0).max() <= 1
        return result.stderr.decode()

    def frames_served(self, uid):
        return json.loads(self.client(uid, "status", "--json", "--address", ADDRESS).stdout)[
            "frames"
        ]

    @contextmanager
    def daemon(self, uid, *arguments):
        command = ["ebbscaled", "serve", "--sysfs-root", self.folder / "sys", *arguments]
        with self.log.open("w") as log:
            process = subprocess.Popen(command, stderr=log, **self.account(uid))
        try:
            while f"listening on {ADDRESS}" not in self.log.read_text():
                assert process.poll() is None, self.log.read_text()
                time.sleep(0.02)
            yield
        finally:
            process.terminate()
            process.wait(timeout=60)


@pytest.fixture
def machine(short_folder, daemon):  # the shared daemon leaves compiled kernels to copy
    return Machine(short_folder)


def test_roots_daemon_serves_the_users_that_it_lists_and_no_others(machine):
    config = machine.folder / "config.toml"
    config.write_text(f"server.allowed_uids = [{FRIEND}]")
    with machine.daemon(0, "--config", config):
        assert f"the local daemon at {ADDRESS}" in machine.upscale(FRIEND)
        for uid in STRANGER, ANDROID_SHELL:  # off Android, that is an ordinary account
            assert not machine.client(uid, "status", "--address", ADDRESS, status=1).stdout
            assert f"refused a connection from uid {uid};" in machine.log.read_text()
        assert "a private daemon" in machine.upscale(STRANGER)
        assert machine.frames_served(0) == 1


def test_a_user_who_takes_the_address_first_gets_nobody_elses_video(machine):
    config = machine.folder / "config.toml"
    config.write_text(f"server.allowed_uids = [{FRIEND}]")
    with machine.daemon(STRANGER, "--config", config):
        for uid in FRIEND, 0:
            said = machine.upscale(uid)
            assert f"served by user {STRANGER}" in said and "a private daemon" in said
        assert machine.frames_served(STRANGER) == 0
