"""Compresses the clean model to 60% of its time, whole and as a single exit, and scores both."""

import argparse
import json
import tempfile
from pathlib import Path

import onnx
from programs import CLIENT, DAEMON, ROOT, run

CLEAN = ROOT / "models/clean.onnx"
SIZE = ("--size", "960x540")


def result_of(*command):
    return json.loads(run(*command, "--json").stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pictures", type=Path, help="a folder to score on, as `ebbscale eval` takes"
    )
    pictures = parser.parse_args().pictures

    def score(model):
        return result_of(CLIENT, "eval", pictures, "--model", model)["exits"][-1]["psnr_db"]

    print(
        "| Model | Asked | ms | MACs | MB | Loss, estimated | Loss, measured |\n"
        + "| --- " * 7
        + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        single, small = Path(name, "single.onnx"), Path(name, "small.onnx")
        onnx.utils.extract_model(CLEAN, single, ["luma"], ["exit5"])
        original_db = score(CLEAN)
        for label, model, memory in [
            ("`clean`", CLEAN, ()),
            ("Its exit 5 alone", single, ()),
            ("Its exit 5 alone", single, ("--memory-mb", 40)),
        ]:
            deadline_ms = 0.6 * result_of(DAEMON, "bench", *SIZE, "--model", model)["median_ms"]
            limits = ("--deadline-ms", deadline_ms, *memory)
            result = result_of(DAEMON, "compress", model, small, "-y", *SIZE, *limits)
            cells = [label, f"{deadline_ms:.0f} ms" + (f", {memory[1]} MB" if memory else "")]
            for key in ("median_ms", "macs_per_pixel", "memory_mb"):
                cells.append(f"{result['before'][key]:,.0f} to {result['after'][key]:,.0f}")
            cells += [f"{result['loss_db']:.2f} dB", f"{original_db - score(small):.2f} dB"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
