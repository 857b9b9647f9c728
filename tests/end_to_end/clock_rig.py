"""A sysfs tree whose clocks can be set, and frames that make the daemon set them."""

import os
import threading
import time
from contextlib import suppress

import grpc
from api import frame, settings, stream
from heat_rig import Snapdragon, config, cut_model, until
from programs import BUILD, DAEMON, Daemon, preloading, run

KGSL = "class/kgsl/kgsl-3d0"
MALI = "class/devfreq/fb000000.gpu"
CLUSTER = "devices/system/cpu/cpufreq/policy4"
LEVELS = (f"{KGSL}/max_pwrlevel", f"{KGSL}/min_pwrlevel")
ADRENO_HZ = (680_000_000, 550_000_000, 401_000_000, 124_800_000)
MALI_LIMITS = (f"{MALI}/max_freq", f"{MALI}/min_freq")
CLUSTER_LIMITS = (f"{CLUSTER}/scaling_max_freq", f"{CLUSTER}/scaling_min_freq")


class Phone(Snapdragon):
    """With an Adreno, a devfreq GPU and a CPU cluster, all of which could be set."""

    def __init__(self, folder):
        super().__init__(folder, gpu_c=45)
        self.folder = folder
        self.write(f"{KGSL}/gpu_available_frequencies", "".join(f"{hz} " for hz in ADRENO_HZ))
        self.write(f"{KGSL}/gpuclk", ADRENO_HZ[0])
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

    def vendor_writes(self, name, level):
        """Writes one of the Adreno's levels, with the effects of tests/thermal/kgsl_writes.cc."""
        cap, floor = self.read(LEVELS)
        kept = {LEVELS[0]: min(level, floor), LEVELS[1]: max(level, cap)}.get(name, level)
        with (self.root / name).open("r+") as file:
            file.write(f"{kept}\n")
        in_force = max(self.read([LEVELS[0], f"{KGSL}/thermal_pwrlevel"]))
        self.write(f"{KGSL}/gpuclk", ADRENO_HZ[in_force])

    def untouched(self):
        return all(self.read(names) == values for names, values in self.originals.items())

    def serve(self, *flags, env=None):
        """A daemon whose writes to the Adreno's levels are treated as kgsl treats them."""
        kgsl = BUILD / "tests/drivers/libkgsl_writes.so"
        env = env or os.environ
        preloaded = f"{env.get('LD_PRELOAD', '')} {kgsl}".strip()
        env = {**env, "ASAN_OPTIONS": preloading("kgsl_writes")["ASAN_OPTIONS"]}
        env["LD_PRELOAD"] = preloaded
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
