"""Times the launch modes beside every fixed count, on a modelled mobile driver and on the bare one.

Each contender is a real daemon. They take turns at short streams, one frame in flight at a time.
"""

import argparse
import os
import queue
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import api
from onnx_models import Model, photograph
from programs import DAEMON, ROOT, Daemon, preloading, run

DRIVERS = {  # microseconds: each kernel and each batch to the host, and each batch to the device
    "light": (20, 40, 20),
    "slow flush": (20, 300, 100),
    "slow host": (150, 150, 60),
    "bare": None,
}
MODES = ["mean", "sequence", "dynamic"]
FIXED_COUNTS = [*range(1, 17), 18, 21, 25, 31, 40, 50, 61]
SIZES = {"clean": (80, 60), "deep": (64, 48)}
LUMA = {model: photograph(*size) for model, size in SIZES.items()}
KERNELS = {"clean": 12, "deep": 61}
FRAMES_A_TURN = 6
SLOWED_ENQUEUE_US = 400


def deep_model(path):
    m = Model()
    x = m.node("Relu", m.conv("luma", 1, 16))
    for _ in range(59):
        x = m.node("Relu", m.conv(x, 16, 16))
    return m.save(path, m.shuffle(m.node("Add", m.conv(x, 16, 4), "luma")))


class Contender:
    def __init__(self, stack, folder, name, options, env):
        home = folder / str(name)
        home.mkdir()
        launch = f"mode = '{name}'" if name in MODES else f"mode = 'fixed', fixed_count = {name}"
        (home / "config.toml").write_text(f"launch = {{ {launch} }}")
        self.daemon = stack.enter_context(
            Daemon(home, "--config", home / "config.toml", *options, env=env)
        )
        self.stub = api.services.UpscalerStub(stack.enter_context(api.connect(self.daemon)))

    def times_ms(self, model, frames):
        requests = queue.SimpleQueue()
        requests.put(api.settings(*SIZES[model], model=model))
        replies = self.stub.Upscale(iter(requests.get, None))
        frame = api.frame(bytes(LUMA[model]))
        times = []
        for _ in range(frames):
            requests.put(frame)
            times.append(next(replies).gpu_ms)
        requests.put(None)
        list(replies)
        return times

    def counts(self):
        return "+".join(map(str, api.status(self.daemon).launch.issue_counts))


def race(contenders, model, rounds):
    """Each contender's time: the median over rounds of its share of that round's mean."""
    names = [name for name in contenders if name in MODES or name <= KERNELS[model]]
    for name in names:
        contenders[name].times_ms(model, 20)
    turns = [
        {n: statistics.median(contenders[n].times_ms(model, FRAMES_A_TURN)[1:]) for n in names}
        for _ in range(rounds)
    ]
    levels = [statistics.median(turn.values()) for turn in turns]
    shares = {
        name: statistics.median(t[name] / level for t, level in zip(turns, levels, strict=True))
        for name in names
    }
    return {name: share * statistics.median(levels) for name, share in shares.items()}


def print_race(label, contenders, model, rounds):
    times = race(contenders, model, rounds)
    best = min((name for name in times if name not in MODES), key=times.get)
    behind = [f"{times[name] / times[best] - 1:+.1%}" for name in (*MODES, KERNELS[model], 10)]
    counts = contenders["mean"].counts().split("+")[0], contenders["sequence"].counts()
    cells = [label, model, f"{best}: {times[best]:.2f}", *behind, *counts]
    print("|", " | ".join(cells), "|", flush=True)


def compare(driver, folder, rounds):
    # One core for the host and one for the device. With more threads than cores, where the
    # scheduler puts them makes one daemon 20% slower than the next.
    env = {**os.environ, "POCL_MAX_PTHREAD_COUNT": "1"}
    if costs := DRIVERS[driver]:
        names = ("DRIVER_ENQUEUE_US", "DRIVER_FLUSH_US", "DRIVER_SUBMIT_US")
        slowing = {"DRIVER_SLOW_FILE": folder / "slow", "DRIVER_SLOW_US": SLOWED_ENQUEUE_US}
        settings = dict(zip(names, costs, strict=True)) | slowing
        env = preloading("mobile_driver", POCL_MAX_PTHREAD_COUNT=1, DRIVER_PIN=1, **settings)
    # Without huge pages, where its memory happens to lie makes one daemon 3% slower than the next.
    env["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    state = ("--state-dir", folder / "state")
    run(DAEMON, "calibrate", "--quick", *state, env=env)
    models = {"clean": ROOT / "models/clean.onnx", "deep": deep_model(folder / "deep.onnx")}
    options = [*state, *(f"--model={name}={path}" for name, path in models.items())]
    with ExitStack() as stack:
        contenders = {n: Contender(stack, folder, n, options, env) for n in MODES + FIXED_COUNTS}
        for model in SIZES:
            print_race(driver, contenders, model, rounds)
        if driver == "slow flush":
            dynamic = contenders["dynamic"]
            before = dynamic.counts()
            (folder / "slow").touch()
            dynamic.times_ms("deep", 1)
            note = f"When the host was slowed, dynamic went from {before} to {dynamic.counts()}."
            print_race(f"{driver}, host slowed", contenders, "deep", rounds // 3)
            return f"\n{note}"
    return ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drivers", nargs="+", choices=DRIVERS, default=list(DRIVERS))
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    headings = ["Driver", "Model", "Best fixed count: ms", *MODES, "once a frame", "every 10"]
    headings += ["mean's count", "sequence's counts"]
    print("|", " | ".join(headings), "|\n" + "| --- " * len(headings) + "|")
    notes = ""
    for driver in arguments.drivers:
        with tempfile.TemporaryDirectory() as name:
            notes += compare(driver, Path(name), arguments.rounds)
    print(notes)


if __name__ == "__main__":
    main()
