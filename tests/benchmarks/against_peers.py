"""Times each exit beside other runtimes, in turns, and prints a Markdown table."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

import onnx
from contest import Peers, Rounds, bench, print_headings, print_row, save_one_exit
from peers import PEERS
from programs import ROOT


def measure(size, exit, arguments, peers, rounds, folder):
    path = ROOT / f"models/{arguments.model}.onnx"
    model = onnx.load(path)
    if arguments.without_shifts:
        for node in (node for node in model.graph.node if node.name.endswith(".shifted")):
            node.op_type = "Identity"
            del node.input[1:]
    cut_down = save_one_exit(model, exit, size, folder / "model.onnx")
    peers.prepare([cut_down], size)

    def one_round():
        ours = bench(path, size, exit)
        own = {"ebbscale": ours["median_ms"], "GFLOP/s": ours["gflop_per_s"]}
        return {**own, **peers.times_ms(cut_down)}

    return rounds.medians(one_round)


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
        peers, rounds = Peers(stack, PEERS), Rounds(folder, arguments.rounds)

        ratios = ["× ONNX Runtime", "× next best", "FMA peak, GFLOP/s", "× peak"]
        print_headings("Input", "Exit", "ebbscale, ms", *PEERS, *ratios)
        for size in arguments.sizes:
            for exit in arguments.exits:
                times = measure(size, exit, arguments, peers, rounds, folder)
                ours, (first, *others) = times["ebbscale"], (times[name] for name in PEERS)
                cells = [f"{ms:.1f}" for ms in (ours, first, *others)]
                cells += [f"{first / ours:.2f}", f"{min(others) / ours:.2f}"]
                cells += [f"{times['peak']:.0f}", f"{times['GFLOP/s'] / times['peak']:.2f}"]
                print_row(size, exit, *cells)


if __name__ == "__main__":
    main()
