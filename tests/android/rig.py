"""A phone for the tests: the real adbd, mksh and toybox, on folders that the test owns."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

from heat_rig import Snapdragon, until
from init import environment
from programs import BUILD, CLIENT, ROOT, run

HERE = Path(__file__).parent
TOOLS = ROOT / "build/adb"
SHELL_UID = 2000
KGSL = "class/kgsl/kgsl-3d0"
FREE_CLOCK = (0, 3)
SECRET = "/data/local/tmp/ebbscale.secret"


class Phone:
    """`kind` is plain, magisk, kernelsu or userdebug."""

    def __init__(self, folder, kind, bundle, su="grants"):
        self.folder, self.bundle = folder, bundle
        self.packages = {}  # each app's line in packages.list
        self._make_system(kind)
        self._make_data(kind)
        self.sysfs = Snapdragon(folder, gpu_c=45)
        self.sysfs.write(
            f"{KGSL}/gpu_available_frequencies", "680000000 550000000 401000000 124800000"
        )
        self.sysfs.write(f"{KGSL}/gpuclk", 680000000)
        self.sysfs.write(f"{KGSL}/max_pwrlevel", FREE_CLOCK[0])
        self.sysfs.write(f"{KGSL}/min_pwrlevel", FREE_CLOCK[1])
        properties = {
            "ro.product.model": "Test \033[31mphone",
            "ro.build.version.release": "14",
            "ro.product.cpu.abilist": platform.machine().replace("aarch64", "arm64-v8a"),
            "ro.build.type": "userdebug" if kind == "userdebug" else "user",
            "ro.boot.veritymode": "enforcing",
            "rig.su": su,
        }
        (folder / "properties.json").write_text(json.dumps(properties))
        self.as_new = self.files()

        self.cable = socket.create_server(("127.0.0.1", 0))
        self.serial = f"127.0.0.1:{self.cable.getsockname()[1]}"
        self.env = {**os.environ, "RIG_PHONE": str(folder), "TMPDIR": str(folder / "pc")}
        self.power = threading.Thread(target=self._boot_until_killed)
        self.power.start()

    def _make_system(self, kind):
        programs = self.folder / "system/bin"
        for name in ("system/bin", "system/etc/init", "dev/properties", "root", "pc"):
            (self.folder / name).mkdir(parents=True)
        shutil.copy(shutil.which("toybox"), programs)
        shutil.copy(shutil.which("mksh"), programs / "sh")
        for name in set(run("toybox").stdout.split()) - {"su"}:
            (programs / name).symlink_to("toybox")
        (programs / "ld").symlink_to("/usr/bin/ld")  # PoCL links each kernel with it
        (programs / "restorecon").symlink_to("/usr/bin/true")
        root_tools = {"magisk": ["su", "magisk"], "kernelsu": ["su"]}.get(kind, [])
        for name in ["getprop", "setprop", "log", "logcat", *root_tools]:
            shutil.copy(HERE / "stand_ins" / name, programs)
        for name in ("system/lib64", "vendor/lib64"):
            (self.folder / name).mkdir(parents=True)
        for name in ("libbionic.so", "liblog.so", "libvndksupport.so"):
            shutil.copy(BUILD / "tests/android_libraries" / name, self.folder / "system/lib64")
        shutil.copy(BUILD / "tests/drivers/libkgsl_writes.so", self.folder / "system/lib64")
        self.driver = self.folder / "vendor/lib64/libOpenCL.so"
        self.driver.symlink_to(f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libOpenCL.so.1")
        os.mkfifo(self.folder / "dev/init", 0o600)
        for name in ("logcat", "requests"):
            (self.folder / "dev" / name).touch()
        (self.folder / "dev/logcat").chmod(0o666)

    def _make_data(self, kind):
        for name in ("adb/modules", "adb/modules_update", "local/tmp", "metadata"):
            (self.folder / "data" / name).mkdir(parents=True)
        (self.folder / "data/adb").chmod(0o700)
        os.chown(self.folder / "data/local/tmp", SHELL_UID, SHELL_UID)
        if kind == "kernelsu":
            shutil.copy(HERE / "stand_ins/ksud", self.folder / "data/adb")

    def _boot_until_killed(self):
        cache = BUILD / "test-state/phone-pocl"
        for uid in (0, SHELL_UID):
            (cache / str(uid)).mkdir(parents=True, exist_ok=True)
            os.chown(cache / str(uid), uid, uid)
        namespaces = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child"]
        command = [sys.executable, HERE / "init.py", self.folder, TOOLS, cache, self.cable.fileno()]
        env = {**os.environ, "PYTHONPATH": str(ROOT / "tests/end_to_end")}
        while True:
            self.boot = subprocess.Popen(
                [*namespaces, *map(str, command)], pass_fds=[self.cable.fileno()], env=env
            )
            if self.boot.wait() != 0:
                return

    def __enter__(self):
        until(lambda: self.adb("connect", self.serial), lambda said: "connected to" in said)
        return self

    def __exit__(self, *_):
        while self.power.is_alive():
            self.boot.kill()
            self.power.join(0.1)
        self.cable.close()
        self.adb("disconnect")

    def adb(self, *words):
        command = [HERE / "adb", *words]
        return subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=120
        ).stdout

    def shell(self, command):
        return self.adb("-s", self.serial, "shell", command).strip()

    def as_root(self, command):
        return self.shell(f"/rig/setpriv --reuid 0 {command}")

    def inside(self, uid, *command):
        """A command line that runs this on the phone as that user, without adb."""
        init = Path(f"/proc/{self.boot.pid}/task/{self.boot.pid}/children").read_text().strip()
        enter = ["--target", init, "--net", "--mount", "--pid", "--root", "--wd"]
        env = [f"{name}={value}" for name, value in environment(uid).items()]
        return ["nsenter", *enter, f"-S{uid}", f"-G{uid}", "/usr/bin/env", "-i", *env, *command]

    def reboot(self):
        boot_id = lambda: self.shell("cat /proc/sys/kernel/random/boot_id")  # noqa: E731
        before = boot_id()
        self.adb("-s", self.serial, "reboot")
        until(boot_id, lambda now: now not in ("", before))

    def tell_init(self, name, value):
        (self.folder / "dev/init").write_text(f"{name} {value}\n")

    def client(self, *arguments, env=(), **options):
        return run(CLIENT, *arguments, "-s", self.serial, env={**self.env, **dict(env)}, **options)

    def json(self, *arguments):
        return json.loads(self.client(*arguments, "--json").stdout)

    def deploy(self, *arguments, **options):
        return self.client("deploy", "--bundle", self.bundle, *arguments, **options)

    def daemons(self):
        """The pid, the parent's pid and the uid of each `ebbscaled serve`."""
        rows = [line.split() for line in self.shell("ps -A -w -o pid,ppid,uid,args").splitlines()]
        return [tuple(map(int, row[:3])) for row in rows if row[3:5] == ["ebbscaled", "serve"]]

    def await_daemon(self):
        until(lambda: self.shell("grep '00010000.*@ebbscale$' /proc/net/unix"), bool)

    def getprop(self, name: str) -> str:
        return self.shell(f"getprop {name}")

    def clock(self):
        """The cap and the floor; either is None while it is being written."""
        texts = [(self.sysfs.root / KGSL / f"{end}_pwrlevel").read_text() for end in ("max", "min")]
        return tuple(int(text) if text else None for text in texts)

    def log(self):
        return (self.folder / "dev/logcat").read_text()

    def requests(self):
        """Each `adb root`, `adb reboot` and the like, so far."""
        return (self.folder / "dev/requests").read_text().split()

    def files(self):
        """Every path in /system and /data, and every .rc that KernelSU would hand to init."""
        paths = [
            path
            for top in ("system", "data/adb", "data/local")
            for path in (self.folder / top).rglob("*")
        ]
        injected = [path for path in self.folder.glob("data/metadata/*.rc") if path.read_text()]
        return {f"/{path.relative_to(self.folder)}" for path in paths + injected}

    def left_on_the_computer(self):
        return self.adb("forward", "--list").split() + os.listdir(self.folder / "pc")
