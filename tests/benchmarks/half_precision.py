"""Scores the gpu kernels in emulated half arithmetic beside the cpu kernels in float."""

import argparse
import json
import tempfile
from pathlib import Path

from programs import ROOT, Daemon, preloading


def scores(arguments, family, env):
    with tempfile.TemporaryDirectory() as name:
        options = (
            "--kernels",
            family,
            "--state-dir",
            name,
            "--model",
            ROOT / f"models/{arguments.model}.onnx",
        )
        with Daemon(Path(name), *options, env=env) as daemon:
            assert daemon.status()["kernels"] == family
            flags = ("--frames", arguments.frames) if arguments.frames else ()
            result = json.loads(
                daemon.client("eval", arguments.source, *flags, "--json", timeout=None).stdout
            )
    return [exit["psnr_db"] for exit in result["exits"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="clips or pictures, as `ebbscale eval` takes")
    parser.add_argument("--model", default="video", choices=["video", "clean"])
    parser.add_argument("--frames", type=int, help="of each clip; the emulation is slow")
    arguments = parser.parse_args()
    prelude = (ROOT / "tests/drivers/half_prelude.cl").read_text()
    env = preloading("altered_compiler", DRIVER_PRELUDE=prelude, DRIVER_EXTENSIONS="cl_khr_fp16")
    pairs = zip(scores(arguments, "cpu", None), scores(arguments, "gpu", env), strict=True)
    for exit, (in_float, in_half) in enumerate(pairs, 1):
        print(f"exit {exit}: {in_float:.4f} dB in float, {in_half - in_float:+.4f} in half")


if __name__ == "__main__":
    main()
