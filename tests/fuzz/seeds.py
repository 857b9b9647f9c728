"""Writes valid inputs for the fuzzers to start from, in a folder for each target."""

import json
import sys
from pathlib import Path

import api
from programs import ROOT
from random_models import random_model

ZONES = "gpuss-0\n41000\nskin-therm\n335\n"
ADRENO = "680000000 401000000 \n401000000\n0\n0\n1\n"
DEVFREQ = "300000000 600000000\n300000000\n600000000\n0\n"
LAUNCH_TABLE = {
    "kernels": 16,
    "generation_us": [5, 50],
    "execution_us": [10, 900],
    "issue_counts": [1, 2],
    "overhead_us": [[[1, 2], [3, 400]]] * 2,
    "noise_us": [[[1, 2], [3, 4]]] * 2,
    "best": [[1, 2], [2, 1]],
    "costs": {"latency_us": 90, "flush_us": 20, "submit_us": 5, "gap_us": 3},
    "curves": [[{"offset_us": 1, "slope": 0.1}] * 2] * 2,
}


def main():
    folder = Path(sys.argv[1])
    formats = [{"layout": n, "chroma_siting": n, "exit": n} for n in range(1, 6)]
    formats.append({"bit_depth": 10, "live_fps": 30, "deadline_ms": 20, "model": "m"})
    seeds = {
        "model": [random_model(seed, folder / "seed.onnx").read_bytes() for seed in range(60)],
        "frame": [api.settings(5, 3, **fields).settings.SerializeToString() for fields in formats],
        "carrier": [
            bytes([transport]) + api.frame(pixels, **fields).frame.SerializeToString()
            for transport, pixels, fields in [
                (1, bytes(40), {"planes": [{"offset": 3, "stride": 8}]}),
                (2, bytes(16), {}),
                (3, b"", {"slot": 5}),
            ]
        ],
        "sysfs": [((ZONES + adreno + DEVFREQ) * 3).encode() for adreno in (ADRENO, "\n" * 5)],
        "packages": [
            b"com.termux 10123 0 /data/user/0/com.termux default 3003\n"
            b"org.other 10124 1 /data/user/0/org.other default none\n"
        ],
        "packing": [
            bytes([7, 1, 0, 1, 3, 3, 0, 0, 0, 0]) + b"blocks",
            bytes([7, 1, 1, 7, 3, 3, 0, 0, 0, 0, 0, 0]) + b"blocks",
            bytes([2, 1, 0, 0]) + b"stored",
        ],
        "state": [
            b"\x000 3 kgsl-3d0\n",
            b"\x000 - kgsl-3d0\n",
            b"\x01" + json.dumps(LAUNCH_TABLE).encode(),
            b"\x02skin_c 38.50\ngpu_c 80.00\n",
            b"\x03ebbscale 1 0123456789abcdef 0123456789abcdef\ntext",
            b"\x04" + (ROOT / "configs/ebbscaled.toml").read_bytes(),
        ],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main()
