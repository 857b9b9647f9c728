"""adb's server on the computer, and the confinement of the tests' adbd."""

import os
import socket
from pathlib import Path

from programs import BUILD, CLIENT, run


def test_adbd_has_no_vsock_socket_and_cannot_write_to_the_computer(plug_in):
    phone = plug_in("plain")
    # This process namespace holds only what the tests started.
    [adbd] = [
        pid for pid in Path("/proc").glob("[0-9]*") if "adbd" in os.path.realpath(pid / "exe")
    ]
    sockets = [fd for fd in (adbd / "fd").iterdir() if os.readlink(fd).startswith("socket:")]
    kinds = {os.getxattr(fd, "system.sockprotoname").decode()[:3] for fd in sockets}
    assert "TCP" in kinds and kinds <= {"TCP", "UNI"}
    assert os.readlink(adbd / "ns/net") != os.readlink("/proc/self/ns/net")

    mounts = [line.split() for line in (adbd / "mounts").read_text().splitlines()]
    writable = {place for _, place, _, options, *_ in mounts if options.startswith("rw")}
    assert {place.split("/")[1] for place in writable} == {"", "cache", "data", "dev", "sys"}
    for name in ("data", "dev", "sys", "system"):
        assert (adbd / "root" / name).samefile(phone.folder / name)


def test_the_server_is_started_only_for_a_phone_on_usb(tmp_path):
    port = 5099
    env = {**os.environ, "ANDROID_ADB_SERVER_PORT": str(port)}
    env |= {"XDG_STATE_HOME": BUILD / "test-state", "POCL_CACHE_DIR": BUILD / "test-state/pocl"}
    interface = tmp_path / "usb/devices/1-1:1.0"
    interface.mkdir(parents=True)

    def server_started_with(alias):
        (interface / "modalias").write_text(f"usb:v18D1p4EE7d0440dc00dsc00dp00{alias}in00\n")
        on_this_bus = (
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount --bind "$0" /sys/bus && "$@"',
            tmp_path,
        )
        assert run(*on_this_bus, CLIENT, "status", env=env).stderr == "using a private daemon\n"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    assert not server_started_with("ic03isc01ip01")  # a keyboard
    assert server_started_with("icFFisc42ip01")
    run(os.environ["ADB"], "kill-server", env=env)
