"""A sysfs tree whose clocks can be set, and frames that make the daemon set them."""

import threading
import time
from contextlib import suppress

import grpc
from api import frame, settings, stream
from heat_rig import Snapdragon, config, cut_model, until
from programs import DAEMON, Daemon, run

KGSL = "class/kgsl/kgsl-3d0"
MALI = "class/devfreq/fb000000.gpu"
CLUSTER = "devices/system/cpu/cpufreq/policy4"
LEVELS = (f"{KGSL}/max_pwrlevel", f"{KGSL}/min_pwrlevel")
MALI_LIMITS = (f"{MALI}/max_freq", f"{MALI}/min_freq")
CLUSTER_LIMITS = (f"{CLUSTER}/scaling_max_freq", f"{CLUSTER}/scaling_min_freq")


class Phone(Snapdragon):
    """With an Adreno, a devfreq GPU and a CPU cluster, all of which could be set."""

    def __init__(self, folder):
        super().__init__(folder, gpu_c=45)
        self.folder = folder
        self.write(f"{KGSL}/gpu_available_frequencies", "680000000 550000000 401000000 124800000 ")
        self.write(f"{MALI}/available_frequencies", "300000000 1000000000 600000000")
        self.write(f"{CLUSTER}/scaling_available_frequencies", "408000 816000 2400000 ")
        self.originals = {
            LEVELS: (0, 3),
            MALI_LIMITS: (10**9, 0),
            CLUSTER_LIMITS: (2400000, 408000),
        }
        for names, values in self.originals.items():
            for name, value in zip(names, values, strict=True):
                self.write(name, value)
        self.state = ("--state-dir", folder / "state")
        self.model = ("--model", cut_model(folder / "model.onnx", exits=1))

    def read(self, names):
        return tuple(int((self.root / name).read_text().split()[0]) for name in names)

    def untouched(self):
        return all(self.read(names) == values for names, values in self.originals.items())

    def serve(self, *flags, env=None):
        return Daemon(self.folder, *self.state, *self.model, *flags, env=env)

    def restore(self):
        return run(DAEMON, "restore", "--sysfs-root", self.root, *self.state).stderr


def work(daemon, frames=2, **fields):
    """The reply to the last frame. The first, whose time is unknown, gets the fastest clock."""
    return stream(daemon, settings(8, 8, **fields), *[frame(bytes(64))] * frames)[-1]


def slowly(daemon, frames=2):
    return work(daemon, frames, deadline_ms=600_000)


def kill_and_recover(phone, random):
    """Kills a daemon as it swings every clock to and fro, and has the clocks brought back.

    Returns whether they were changed at its death.
    """
    every_clock = config(phone.folder, '[clocks]\ndevices = ["kgsl-3d0", "*.gpu", "policy4"]\n')
    daemon = phone.serve(*every_clock)

    def swing():
        with suppress(grpc.RpcError):
            while True:
                slowly(daemon)

    client = threading.Thread(target=swing)
    client.start()
    until(lambda: list(phone.folder.glob("state/*.journal")), bool)
    time.sleep(random.uniform(0, 0.05))
    daemon.process.kill()
    daemon.process.wait()
    client.join()
    changed = not phone.untouched()
    if random.random() < 0.5:
        phone.restore()
    else:
        with phone.serve("--policy", "none"):
            pass
    return changed
