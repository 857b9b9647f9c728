"""Times each kind of layer beside ONNX Runtime and OpenVINO, in turns. Exits with 1 on a miss.

A layer must be twice as fast as the better of them, or reach 80% of the FMA peak or of the memory's
bandwidth. Ours is one launch, from memory to memory. A peer's time is what further layers add to a
model, so it pays for no change of layout.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
from contest import Peers, Rounds, bench, median_ms, print_headings, print_row
from onnx_models import Model
from peers import CORES

RIVALS = ["ONNX Runtime", "OpenVINO"]
WIDTH, HEIGHT = 960, 540
MOST_MACS = 6e9  # a heavier layer gets fewer rows, to keep the run short
FURTHER_LAYERS = 2
LEAST_SPEEDUP, LEAST_SHARE = 2, 0.8


def save_model(path, side, channels, depth, shape=None):
    """With a shape, for a peer. Without, further exits keep each layer in a kernel of its own."""
    model = Model()
    tensors = [model.node("Relu", model.conv("luma", 1, channels, 1))]
    for _ in range(depth):
        tensors.append(model.node("Relu", model.conv(tensors[-1], channels, channels, side)))
    model.input_shape = shape or model.input_shape
    ends = [tensors[-1]] if shape else [*tensors, tensors[-1]]
    return model.save(path, *(model.shuffle(model.conv(end, channels, 4, 1)) for end in ends))


def copy_ms(threads, floats):
    """What all the cores take to copy a tensor."""
    source, target = np.ones((2, CORES, floats // CORES), np.float32)
    return median_ms(lambda: list(threads.map(np.copyto, target, source)), 0.1)


def measure(side, channels, peers, rounds, threads, folder):
    """Prints a row, and returns whether the layer meets its target."""
    macs = side**2 * channels**2
    rows = min(HEIGHT, int(MOST_MACS / macs / WIDTH) // 4 * 4)
    size, label = f"{WIDTH}x{rows}", f"conv {side}x{side} {channels}>{channels}"
    ours = save_model(folder / "ours.onnx", side, channels, 1)
    short, long = (
        save_model(folder / f"{depth}.onnx", side, channels, depth, [1, 1, rows, WIDTH])
        for depth in (1, 1 + FURTHER_LAYERS)
    )
    peers.prepare([short, long], size)

    def one_round():
        profile = bench(ours, size, 2, seconds=0.2)["profile"]
        [own] = (launch["median_ms"] for launch in profile if launch["kernel"] == label)
        less, more = peers.times_ms(short), peers.times_ms(long)
        added = {name: (more[name] - less[name]) / FURTHER_LAYERS for name in RIVALS}
        return {"ebbscale": own, "copy": copy_ms(threads, channels * WIDTH * rows), **added}

    ms = rounds.medians(one_round)
    speedup = min(ms[name] for name in RIVALS) / ms["ebbscale"]
    shares = 2e-6 * macs * WIDTH * rows / ms["ebbscale"] / ms["peak"], ms["copy"] / ms["ebbscale"]
    met = speedup >= LEAST_SPEEDUP or max(shares) >= LEAST_SHARE
    figures = *(ms[name] for name in ("ebbscale", *RIVALS)), speedup, *shares
    cells = (f"{figure:.2f}" for figure in figures)
    print_row(f"{side}×{side}", channels, rows, *cells, "yes" if met else "no")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", nargs="+", type=int, default=[1, 3, 5])
    parser.add_argument("--channels", nargs="+", type=int, default=[4, 8, 16, 32, 64])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        threads = stack.enter_context(ThreadPoolExecutor(CORES))
        rig = Peers(stack, RIVALS), Rounds(folder, arguments.rounds), threads, folder
        ratios = "× the better", "× FMA peak", "× bandwidth"
        print_headings("Layer", "Channels", "Rows", "ebbscale, ms", *RIVALS, *ratios, "Met")
        met = [measure(*kind, *rig) for kind in product(arguments.sides, arguments.channels)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
