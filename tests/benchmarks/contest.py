"""What the benchmarks against other runtimes share: contenders, a probe, and rounds in turns."""

import json
import multiprocessing
import os
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx_models import model_inputs
from peers import CORES, PEERS
from PIL import Image
from programs import DAEMON, SAMPLES

QUIET_SHARE = 0.9  # a round counts if its FMA probe reaches this share of the best round's
SPIN_DOWN_S = 0.05

_runs = {}  # in a peer's process: its best setting for each of the current models


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_headings(*headings):
    print_row(*headings)
    print_row(*["---"] * len(headings))


def median_ms(run, seconds):
    times = []
    while len(times) < 2 or sum(times) < seconds:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def bench(model, size, exit, *options, daemon=DAEMON, seconds=0.3):
    flags = ("--model", model, "--size", size, "--exit", exit, "--seconds", seconds, "--json")
    return json.loads(output_of(daemon, "bench", *flags, *options))


def _silence():
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _prepare(name, models, inputs):
    _runs.clear()
    for model in models:
        runs = list(PEERS[name](model, inputs))
        pictures = [np.array(run()).ravel() for run in runs]
        best = min(runs, key=lambda run: median_ms(run, 0.1)) if len(runs) > 1 else runs[0]
        _runs[model] = best
    return pictures[runs.index(best)]


def _time(model):
    return median_ms(_runs[model], 0.2)


class Peers:
    """Other runtimes, each in a process of its own. The first is the judge of their pictures."""

    def __init__(self, stack, names):
        fresh = multiprocessing.get_context("spawn")
        self.workers = {
            name: stack.enter_context(ProcessPoolExecutor(1, fresh, _silence)) for name in names
        }

    def prepare(self, models, size):
        """The models take the same inputs, ready made: a peer is spared motion and warp."""
        photograph = Image.open(SAMPLES / "astronaut.png").convert("L").resize(sides_of(size))
        ready_made = model_inputs(np.asarray(photograph))
        names = [picture.name for picture in onnx.load(models[0]).graph.input]
        inputs = {name: np.ascontiguousarray(ready_made[name]) for name in names}
        judge = None
        for name, worker in self.workers.items():
            picture = worker.submit(_prepare, name, models, inputs).result()
            judge = picture if judge is None else judge
            if np.abs(picture - judge).max() > 1 / 255:
                raise SystemExit(f"{name} computes something else, so its time would mean nothing")

    def times_ms(self, model):
        times = {}
        for name, worker in self.workers.items():
            times[name] = worker.submit(_time, model).result()
            time.sleep(SPIN_DOWN_S)
        return times


def sides_of(size):
    width, height = map(int, size.split("x"))
    return width, height


def save_one_exit(model, exit, size, path):
    """Cuts the model down to one exit at a fixed size, as a peer likes it best."""
    width, height = sides_of(size)
    for picture in [*model.graph.input, *model.graph.output]:
        sides = picture.type.tensor_type.shape.dim
        scale = 2 if sides[2].dim_param.startswith("double") else 1
        sides[2].dim_value, sides[3].dim_value = scale * height, scale * width
    needed = {f"exit{exit}"}
    for node in reversed(model.graph.node):
        needed.update(node.input if node.output[0] in needed else ())
    names = [picture.name for picture in model.graph.input if picture.name in needed]
    onnx.save(onnx.utils.Extractor(model).extract_model(names, [f"exit{exit}"]), path)
    return path


class Rounds:
    """Takes medians over rounds, leaving out those in which the machine was slow."""

    def __init__(self, folder, count):
        self.probe, self.count = folder / "fma_peak", count
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        output_of("c++", *flags, Path(__file__).with_name("fma_peak.cc"), "-o", self.probe)

    def medians(self, one_round):
        """`one_round` returns figures by name. "peak" is added: the FMA probe's GFLOP/s."""
        rounds = [
            {"peak": float(output_of(self.probe, CORES)), **one_round()} for _ in range(self.count)
        ]
        best = max(figures["peak"] for figures in rounds)
        quiet = [figures for figures in rounds if figures["peak"] >= QUIET_SHARE * best]
        return {name: statistics.median(figures[name] for figures in quiet) for name in quiet[0]}
