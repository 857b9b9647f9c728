"""Scores the gpu kernels in emulated half arithmetic beside the cpu kernels in float."""

import argparse
import json
import tempfile
from pathlib import Path

from programs import ROOT, Daemon, preloading


def scores(pictures, family, env):
    with tempfile.TemporaryDirectory() as name:
        options = ("--kernels", family, "--state-dir", name, "--model", ROOT / "models/clean.onnx")
        with Daemon(Path(name), *options, env=env) as daemon:
            assert daemon.status()["kernels"] == family
            result = json.loads(daemon.client("eval", pictures, "--json", timeout=None).stdout)
    return [exit["psnr_db"] for exit in result["exits"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="a folder, as `ebbscale eval` takes")
    pictures = parser.parse_args().pictures
    prelude = (ROOT / "tests/drivers/half_prelude.cl").read_text()
    env = preloading("altered_compiler", DRIVER_PRELUDE=prelude, DRIVER_EXTENSIONS="cl_khr_fp16")
    pairs = zip(scores(pictures, "cpu", None), scores(pictures, "gpu", env), strict=True)
    for exit, (in_float, in_half) in enumerate(pairs, 1):
        print(f"exit {exit}: {in_float:.4f} dB in float, {in_half - in_float:+.4f} in half")


if __name__ == "__main__":
    main()
