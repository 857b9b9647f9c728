"""Times each exit beside other runtimes, in turns, and prints a Markdown table."""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnx
from onnx_models import model_inputs
from peers import CORES, PEERS
from PIL import Image
from programs import DAEMON, ROOT, SAMPLES

QUIET_SHARE = 0.9  # a round counts if its FMA probe reaches this share of the best round's
SPIN_DOWN_S = 0.05

_run = None  # in a peer's process: its best setting for the current model


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def median_ms(run, seconds):
    times = []
    while len(times) < 2 or sum(times) < seconds:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def silence():
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def prepare_peer(name, model, inputs):
    global _run
    runs = list(PEERS[name](model, inputs))
    pictures = [np.array(run()).ravel() for run in runs]
    _run = min(runs, key=lambda run: median_ms(run, 0.1)) if len(runs) > 1 else runs[0]
    return pictures[runs.index(_run)]


def time_peer():
    return median_ms(_run, 0.2)


def one_exit(exit, width, height, arguments, path):
    """Writes the model cut down to one exit at a fixed size, as a peer likes it best.

    Returns the names of the inputs that it needs.
    """
    model = onnx.load(ROOT / f"models/{arguments.model}.onnx")
    if arguments.without_shifts:
        for node in (node for node in model.graph.node if node.name.endswith(".shifted")):
            node.op_type = "Identity"
            del node.input[1:]
    for picture in [*model.graph.input, *model.graph.output]:
        sides = picture.type.tensor_type.shape.dim
        scale = 2 if sides[2].dim_param.startswith("double") else 1
        sides[2].dim_value, sides[3].dim_value = scale * height, scale * width
    needed = {f"exit{exit}"}
    for node in reversed(model.graph.node):
        needed.update(node.input if node.output[0] in needed else ())
    names = [picture.name for picture in model.graph.input if picture.name in needed]
    onnx.save(onnx.utils.Extractor(model).extract_model(names, [f"exit{exit}"]), path)
    return names


def measure(size, exit, arguments, workers, folder):
    width, height = map(int, size.split("x"))
    model = folder / "model.onnx"
    names = one_exit(exit, width, height, arguments, model)
    photograph = Image.open(SAMPLES / "astronaut.png").convert("L").resize((width, height))
    ready_made = model_inputs(np.asarray(photograph))  # so a peer is spared motion and warp
    inputs = {name: np.ascontiguousarray(ready_made[name]) for name in names}
    pictures = {n: w.submit(prepare_peer, n, model, inputs).result() for n, w in workers.items()}
    for name, picture in pictures.items():
        if np.abs(picture - pictures["ONNX Runtime"]).max() > 1 / 255:
            raise SystemExit(f"{name} computes something else, so its time would mean nothing")

    bench = [
        DAEMON,
        "bench",
        "--size",
        size,
        "--exit",
        exit,
        "--model",
        ROOT / f"models/{arguments.model}.onnx",
    ]
    rounds = []
    for _ in range(arguments.rounds):
        times = {"peak": float(output_of(folder / "fma_peak", CORES))}
        ours = json.loads(output_of(*bench, "--seconds", 0.3, "--json"))
        times["ebbscale"] = ours["median_ms"]
        for name, worker in workers.items():
            times[name] = worker.submit(time_peer).result()
            time.sleep(SPIN_DOWN_S)
        rounds.append(times)
    best = max(times["peak"] for times in rounds)
    quiet = [times for times in rounds if times["peak"] >= QUIET_SHARE * best]
    medians = {name: statistics.median(times[name] for times in quiet) for name in quiet[0]}
    return medians, 2e-6 * ours["macs_per_pixel"] * width * height / medians["ebbscale"]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["640x360", "960x540", "1920x1080"])
    parser.add_argument("--exits", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--model", default="video", choices=["video", "clean"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--without-shifts",
        action="store_true",
        help="spare the peers the Add after each PReLU, which not all of them fuse",
    )
    arguments = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        output_of("c++", *flags, Path(__file__).with_name("fma_peak.cc"), "-o", folder / "fma_peak")
        fresh = multiprocessing.get_context("spawn")
        workers = {n: stack.enter_context(ProcessPoolExecutor(1, fresh, silence)) for n in PEERS}

        ratios = ["× ONNX Runtime", "× next best", "FMA peak, GFLOP/s", "× peak"]
        headings = ["Input", "Exit", "ebbscale, ms", *PEERS, *ratios]
        print_row(*headings)
        print_row(*["---"] * len(headings))
        for size in arguments.sizes:
            for exit in arguments.exits:
                times, gflop_per_s = measure(size, exit, arguments, workers, folder)
                ours, (first, *others) = times["ebbscale"], (times[name] for name in PEERS)
                cells = [f"{ms:.1f}" for ms in (ours, first, *others)]
                cells += [f"{first / ours:.2f}", f"{min(others) / ours:.2f}"]
                cells += [f"{times['peak']:.0f}", f"{gflop_per_s / times['peak']:.2f}"]
                print_row(size, exit, *cells)


if __name__ == "__main__":
    main()
