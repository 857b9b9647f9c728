"""Times the video model beside the first release's, in turns. Exits with 1 if a target is missed.

Exit 3 gives the picture of the release's exit 5, and is set against ONNX Runtime running that.
Exit 1 is set against the release's own daemon at its exit 1.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import onnx
from contest import Peers, Rounds, bench, output_of, print_headings, print_row, save_one_exit
from programs import BUILD, ROOT

RELEASE = "a0bd08c"
SIZE = "960x540"
LEAST_SPEEDUP = 40  # of exit 3
MOST_SHARE = 0.7  # of exit 1


def released_tree():
    tree = BUILD / f"release-{RELEASE}"
    if not (tree / "CMakeLists.txt").exists():
        tree.mkdir(exist_ok=True)
        archive = output_of("git", "-C", ROOT, "archive", RELEASE)
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    return tree


def released_daemon():
    tree = released_tree()
    for step in (
        ("--preset", "release", "-DEBBSCALE_CLIENT=OFF"),
        ("--build", "build/release", "--target", "ebbscaled"),
    ):
        subprocess.run(["cmake", *step], cwd=tree, stdout=sys.stderr, check=True)
    return tree / "build/release/bin/ebbscaled"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released-model", type=Path, help="by default, from git's history")
    parser.add_argument("--released-daemon", type=Path, help="by default, built once from there")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    old_model = arguments.released_model or released_tree() / "models/video.onnx"
    old_daemon = arguments.released_daemon or released_daemon()
    model = ROOT / "models/video.onnx"

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        peers = Peers(stack, ["ONNX Runtime"])
        deepest = save_one_exit(onnx.load(old_model), 5, SIZE, folder / "exit5.onnx")
        peers.prepare([deepest], SIZE)

        def one_round():
            old = bench(old_model, SIZE, 1, "--state-dir", folder, daemon=old_daemon, seconds=1)
            ours = {exit: bench(model, SIZE, exit, seconds=1)["median_ms"] for exit in (1, 3)}
            return {"released": old["median_ms"], **ours, **peers.times_ms(deepest)}

        ms = Rounds(folder, arguments.rounds).medians(one_round)

    speedup, share = ms["ONNX Runtime"] / ms[3], ms[1] / ms["released"]
    met = [speedup >= LEAST_SPEEDUP, share <= MOST_SHARE]
    verdicts = ["yes" if each else "no" for each in met]
    print_headings("Ours", "ms", "The release", "ms", "Result", "Target", "Met")
    times = f"{ms[3]:.1f}", "Exit 5, in ONNX Runtime", f"{ms['ONNX Runtime']:.1f}"
    print_row("Exit 3", *times, f"{speedup:.1f} times as fast", LEAST_SPEEDUP, verdicts[0])
    times = f"{ms[1]:.2f}", "Exit 1, in its own daemon", f"{ms['released']:.2f}"
    print_row("Exit 1", *times, f"{share:.2f} of the time", MOST_SHARE, verdicts[1])
    print(f"\nFMA peak: {ms['peak']:.0f} GFLOP/s")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
