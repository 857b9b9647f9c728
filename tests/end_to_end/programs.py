"""Runs the real programs, as a user would."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EBBSCALE_BUILD", ROOT / "build/release"))
CLIENT = BUILD / "bin/ebbscale"
DAEMON = BUILD / "bin/ebbscaled"
# One for each of pytest's workers, so that no test sees its state change under it.
STATE_HOME = BUILD / "test-state" / os.environ.get("PYTEST_XDIST_WORKER", "")
SAMPLES = Path("/usr/lib/python3/dist-packages/imageio/resources/images")


def run(*command, status=0, **options):
    """Runs a command to its end and checks its exit status."""
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    result = subprocess.run([str(word) for word in command], check=False, **options)
    assert result.returncode == status, result.stderr
    return result


def preloading(driver, **settings):
    """An environment that preloads a library: one of tests/drivers by name, or any by its Path."""
    library = driver if isinstance(driver, Path) else BUILD / f"tests/drivers/lib{driver}.so"
    settings = {name: str(value) for name, value in settings.items()}
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {**os.environ, "LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer, **settings}


class Daemon:
    """`ebbscaled serve` on a socket and a sysfs tree of its own, both under `folder`."""

    def __init__(self, folder, *arguments, env=None):
        self.socket = folder / "socket"
        self.address = f"unix:{self.socket}"
        self.log = folder / "daemon.log"
        self.sysfs = folder / "sys"
        self.sysfs.mkdir(parents=True, exist_ok=True)
        command = [DAEMON, "serve", "--listen", self.address, "--sysfs-root", self.sysfs]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*command, *map(str, arguments)], stderr=log, env=env)
        while not self._listening():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)

    def _listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def client(self, *arguments, **options):
        return run(CLIENT, *arguments, "--address", self.address, **options)

    def status(self):
        return json.loads(self.client("status", "--json").stdout)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            assert self.stop() == 0, self.log.read_text()
        log = self.log.read_text(errors="replace")
        assert "Sanitizer" not in log and "runtime error:" not in log, log
