"""One boot of the test phone: process 1 of private pid, mount and network namespaces.

It builds a root of its own, in which the host's files are read-only and /system, /data and /sys are
the test's folders. There it runs the real adbd, and does what the installed .rc files say.

usage: init.py FOLDER TOOLS CACHE CABLE_FD
"""

import contextlib
import ctypes
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import init_rc

SHELL_UID, ADBD_PORT = 2000, 5555
MS_RDONLY, MS_REMOUNT, MS_BIND = 1, 32, 4096
BUSYBOX_SH = ["/usr/bin/busybox", "sh"]
libc = ctypes.CDLL(None, use_errno=True)


def mount(source, target, kind="", flags=0):
    if libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(), flags, None) != 0:
        raise OSError(ctypes.get_errno(), f"cannot mount {target}")


def bind(source, target, writable=False):
    if not target.exists():
        target.mkdir(parents=True) if Path(source).is_dir() else target.touch()
    mount(source, target, flags=MS_BIND)
    mount("", target, flags=MS_BIND | MS_REMOUNT | (0 if writable else MS_RDONLY))


def enter_root(folder, tools, cache):
    root = folder / "root"
    mount("tmpfs", root, "tmpfs")
    for name in ("usr", "etc"):
        bind(f"/{name}", root / name)
    bind(tools, root / "rig/tools")
    bind(folder / "system", root / "system")
    bind(cache, root / "cache", writable=True)
    for name in ("data", "sys", "dev"):
        bind(folder / name, root / name, writable=True)
    for name in ("null", "zero", "urandom"):
        bind(f"/dev/{name}", root / "dev" / name, writable=True)
    bind(folder / "vendor", root / "vendor")
    (root / "logcat").symlink_to("dev/logcat")
    (root / "rig/passwd").write_text(f"root:x:0:0:::\nshell:x:{SHELL_UID}:{SHELL_UID}:::\n")
    (root / "rig/group").write_text(f"root:x:0:\nshell:x:{SHELL_UID}:\n")
    for name in ("passwd", "group"):
        bind(root / "rig" / name, root / "etc" / name)
    for name, target in {"bin": "system/bin", "lib": "usr/lib", "lib64": "usr/lib64"}.items():
        (root / name).symlink_to(target)
    (root / "proc").mkdir()
    mount("proc", root / "proc", "proc", MS_RDONLY)
    (root / "rig/boot_id").write_text(f"{uuid.uuid4()}\n")
    bind(root / "rig/boot_id", root / "proc/sys/kernel/random/boot_id")
    (root / "tmp").mkdir()
    (root / "tmp").chmod(0o1777)
    # The stand-in su's way to root. Only this namespace has the tmpfs that it is on.
    Path(shutil.copy(shutil.which("setpriv"), root / "rig")).chmod(0o4755)
    root.chmod(0o755)
    os.chroot(root)
    os.chdir("/")


def environment(uid):
    return {
        "PATH": "/system/bin",
        "POCL_CACHE_DIR": f"/cache/{uid}",
        "DRIVER_FAULT": "/dev/fault",
        # With which the daemon takes itself to be on Android; see tests/android_libraries.
        "LD_PRELOAD": "/system/lib64/libbionic.so /system/lib64/libkgsl_writes.so",
        "PHONE_ROOT": "/",
        # PoCL would look for its cores and memory in /sys.
        "HWLOC_SYNTHETIC": "numa:1(memory=4GB) core:2 pu:1",
    }


class Cable:
    """Carries bytes between a socket that listens in the computer's namespace and adbd."""

    def __init__(self, fd):
        self.listener, self.peers = socket.socket(fileno=fd), {}

    def sockets(self):
        return [self.listener, *self.peers] if self.listener else []

    def carry(self, ready):
        if ready is self.listener:
            near, far = self.listener.accept()[0], socket.socket()
            while far.connect_ex(("127.0.0.1", ADBD_PORT)) != 0:
                time.sleep(0.01)
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self.peers |= {near: far, far: near}
        elif ready in self.peers:
            with contextlib.suppress(ConnectionError):
                if data := ready.recv(1 << 16):
                    return self.peers[ready].sendall(data)
            other = self.peers.pop(ready)
            self.peers.pop(other).close()
            other.close()

    def pull(self):
        while self.peers:
            self.peers.popitem()[0].close()
        self.listener = None


class Init:
    def __init__(self, cable):
        self.cable = cable
        self.services, self.actions = {}, {}
        self.pids, self.restart_at, self.properties = {}, {}, {}
        self.adbd = None

    def spawn(self, command, uid=0, **settings):
        env = {**environment(uid), **settings}
        if "LD_PRELOAD" in settings:
            env["LD_PRELOAD"] += " " + environment(uid)["LD_PRELOAD"]
        with open("/dev/console", "a") as log:
            identity = {"user": uid, "group": uid, "extra_groups": [], "start_new_session": True}
            return subprocess.Popen(command, env=env, stdout=log, stderr=log, **identity)

    def start_adbd(self, uid):
        if self.adbd:
            self.adbd.kill()
            self.adbd.wait()
        adbd = ["/rig/tools/usr/lib/android-sdk/platform-tools/adbd"]
        (libraries,) = Path("/rig/tools/usr/lib").glob("*/android")
        env = {"LD_LIBRARY_PATH": str(libraries), "LD_PRELOAD": "/rig/tools/no_vsock.so"}
        # The loader passes over a library that it cannot preload, so ask it first.
        trace = {**env, "LD_TRACE_LOADED_OBJECTS": "1"}
        assert b"no_vsock" in subprocess.check_output(adbd, env=trace, user=uid)
        self.adbd = self.spawn(adbd, uid, ADBD_PORT=str(ADBD_PORT), **env)
        self.adbd_uid = uid

    def setprop(self, name, value):
        self.properties[name] = value
        Path("/dev/property").write_text(f"{value}\n")
        Path("/dev/property").replace(f"/dev/properties/{name}")
        self.trigger(f"property:{name}={value}")

    def trigger(self, event):
        for verb, *arguments in self.actions.get(event, []):
            getattr(self, verb)(*arguments)

    def start(self, name):
        if name in self.services and name not in self.pids:
            self.restart_at.pop(name, None)
            self.pids[name] = self.spawn(self.services[name].command)
            self.setprop(f"init.svc_debug_pid.{name}", self.pids[name].pid)
            self.setprop(f"init.svc.{name}", "running")

    def stop(self, name):
        if name in self.pids:
            self.setprop(f"init.svc.{name}", "stopping")
            os.killpg(self.pids[name].pid, signal.SIGKILL)
        elif self.restart_at.pop(name, None):
            self.setprop(f"init.svc.{name}", "stopped")

    def ended(self, name):
        options = self.services[name].options
        self.setprop(f"init.svc_debug_pid.{name}", "")
        if "oneshot" in options or self.properties[f"init.svc.{name}"] == "stopping":
            return self.setprop(f"init.svc.{name}", "stopped")
        self.setprop(f"rig.failed.{name}", 1)  # which a real init counts
        self.restart_at[name] = time.monotonic() + int(options["restart_period"][0])
        if command := options.get("onrestart"):
            getattr(self, command[0])(*command[1:])
        self.setprop(f"init.svc.{name}", "restarting")

    def reap(self):
        with contextlib.suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                for name in [name for name, child in self.pids.items() if child.pid == pid]:
                    del self.pids[name]
                    self.ended(name)
        for name in [name for name, due in self.restart_at.items() if due < time.monotonic()]:
            self.start(name)

    def answer_adb(self, request):
        """What a phone's adbd would do and say."""
        if request == "root" and self.properties["ro.build.type"] == "user":
            return "adbd cannot run as root in production builds"
        if request in ("root", "unroot"):
            self.start_adbd(0 if request == "root" else SHELL_UID)
        elif request != "reboot" and self.adbd_uid != 0:
            return f"{request} failed: not running as root"
        elif request == "disable-verity":
            Path("/data/metadata/verity-off").touch()
        elif request == "remount" and self.properties["ro.boot.veritymode"] != "disabled":
            return "remount failed: verity is on"
        elif request == "remount":
            mount("", "/system", flags=MS_BIND | MS_REMOUNT)
        return "done"

    def obey(self, name, value):
        if name.startswith("ctl."):
            getattr(self, name.removeprefix("ctl."))(value)
        elif name == "rig.cable":
            self.cable.pull()
        elif name == "rig.adb":
            with open("/dev/requests", "a") as requests:
                print(value, file=requests)
            Path("/dev/answer.new").write_text(self.answer_adb(value) + "\n")
            Path("/dev/answer.new").replace("/dev/answer")
            if value == "reboot":
                sys.exit()
        else:
            self.setprop(name, value)

    def start_modules(self):
        """As Magisk and KernelSU do."""
        modules = Path("/data/adb/modules")
        for new in list(Path("/data/adb/modules_update").iterdir()):
            shutil.rmtree(modules / new.name)
            new.rename(modules / new.name)
        for mark in list(modules.glob("*/remove")):
            self.spawn([*BUSYBOX_SH, mark.with_name("uninstall.sh")]).wait()
            shutil.rmtree(mark.parent)
        for script in modules.glob("*/service.sh"):
            self.spawn([*BUSYBOX_SH, script])

    def boot(self, properties):
        for stale in Path("/dev/properties").iterdir():
            stale.unlink()
        if Path("/data/metadata/verity-off").exists():
            properties["ro.boot.veritymode"] = "disabled"
        for name, value in properties.items():
            self.setprop(name, value)
        files = [*Path("/system/etc/init").iterdir(), *Path("/data/metadata").glob("*.rc")]
        trusted = [file.read_text() for file in files if not file.stat().st_mode & 0o022]
        self.services, self.actions = init_rc.parse("\n".join(trusted))
        self.trigger("init")
        self.start_modules()
        self.start_adbd(SHELL_UID)
        self.setprop("sys.boot_completed", 1)

    def run(self):
        pipe = os.open("/dev/init", os.O_RDWR)
        while True:
            for ready in select.select([pipe, *self.cable.sockets()], [], [], 0.02)[0]:
                if ready == pipe:
                    for line in os.read(pipe, 4096).decode().splitlines():
                        self.obey(*line.split(" ", 1))
                else:
                    self.cable.carry(ready)
            self.reap()


if __name__ == "__main__":
    assert os.getpid() == 1, "this must have namespaces of its own"
    folder, tools, cache = map(Path, sys.argv[1:4])
    properties = json.loads((folder / "properties.json").read_text())
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    enter_root(folder, tools, cache)
    init = Init(Cable(int(sys.argv[4])))
    init.boot(properties)
    init.run()
