"""The test phone's apps: the root manager's, and others that run the client as Termux does."""

import json
import shutil
import subprocess

from programs import CLIENT, run
from rig import HERE

ACTION = "/data/adb/modules/ebbscale/action.sh"


class Manager:
    """Magisk's or KernelSU's app. Each method returns what it shows, which is stdout alone."""

    def __init__(self, phone):
        self.phone = phone
        shutil.copy(HERE / "stand_ins/install_zip", phone.folder / "system/bin")

    def _as_root(self, *command, status):
        return run(*self.phone.inside(2000, "su", "-c", " ".join(command)), status=status).stdout

    def install(self, file, status=0):
        shutil.copy(file, self.phone.folder / "dev/module.zip")
        return self._as_root("install_zip /dev/module.zip", status=status)

    def action(self, *arguments, status=0):
        return self._as_root("/usr/bin/busybox sh", ACTION, *arguments, status=status)

    def remove(self):
        (self.phone.folder / "data/adb/modules/ebbscale/remove").touch()
        for injected in self.phone.folder.glob("data/metadata/*.rc"):
            injected.write_text("")


class App:
    """Installs a package under that uid, with the client, and no daemon, among its files."""

    def __init__(self, phone, package, uid):
        self.phone, self.uid = phone, uid
        self.home = phone.folder / f"data/user/{uid}"
        self.home.mkdir(parents=True, exist_ok=True)
        shutil.copy(CLIENT, self.home)
        run("chown", "-R", uid, self.home)

        app_id = uid % 100_000
        phone.packages[package] = f"{package} {app_id} 0 /data/user/0/{package} default 3003 0 1\n"
        listing = phone.folder / "data/system/packages.list"
        listing.parent.mkdir(exist_ok=True)
        listing.write_text("".join(phone.packages.values()))
        listing.chmod(0o640)

    def command(self, *arguments):
        home = f"/data/user/{self.uid}"
        settings = ("TERMUX_VERSION=0.118", f"TMPDIR={home}", "TERM=xterm", "PATH=/system/bin")
        client = ("/usr/bin/env", "-i", "-C", home, *settings, "./ebbscale")
        return self.phone.inside(self.uid, *client, *arguments)

    def client(self, *arguments, status=0):
        return run(*self.command(*arguments), status=status)

    def json(self, *arguments, status=0):
        return json.loads(self.client(*arguments, "--json", status=status).stdout)

    def start(self, *arguments, **options):
        return subprocess.Popen(self.command(*arguments), **options)

    def refusal(self, *arguments):
        [line] = self.client(*(arguments or ["status"]), status=1).stderr.splitlines()
        return line
