"""Times the daemon's refusal of input past a limit, under a 2 GB cap on its address space."""

import os
import resource
import tempfile
import time
from pathlib import Path

import api
import grpc
import onnx
from onnx_models import Model
from programs import DAEMON, Daemon, run

CAP = 2 << 30


def long_model(path):
    model, tensor = Model(), "luma"
    for _ in range(100_000):
        tensor = model.node("Relu", tensor)
    return model.save(path, tensor)


def boastful_model(path):
    """A small file whose weights claim a terabyte."""
    model = Model()
    model.save(path, model.shuffle(model.conv("luma", 1, 4)))
    file = onnx.load(path)
    file.graph.initializer[0].dims[0] = 1 << 35
    onnx.save(file, path)
    return path


def huge_file(path):
    path.touch()
    os.truncate(path, 8 << 30)
    return path


def refusal(daemon, *requests):
    try:
        api.stream(daemon, *requests)
    except grpc.RpcError as error:
        return error.details()
    raise AssertionError("it was let in")


def print_row(what, attempt, limit):
    started = time.perf_counter()
    message = attempt()
    assert limit in message, message
    print(f"| {what} | {1000 * (time.perf_counter() - started):.0f} |")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = {
            "A model of 8 GB": (huge_file(folder / "huge.onnx"), "64 MB"),
            "A model of 100,000 nodes": (long_model(folder / "long.onnx"), "256 nodes"),
            "A model that claims a terabyte": (boastful_model(folder / "boast.onnx"), "64 MB"),
        }
        print("| Input | Refused in, ms |\n| --- | --- |")
        for what, (file, limit) in models.items():
            command = ("prlimit", f"--as={CAP}", DAEMON, "bench", "--size", "8x8", "--model", file)
            print_row(what, lambda command=command: run(*command, status=1).stderr, limit)
        with Daemon(folder) as daemon:
            resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (CAP, CAP))
            vast, long = api.settings(10**9, 10**9), api.frame(bytes(100_000_000))
            print_row("A frame of 10⁹×10⁹", lambda: refusal(daemon, vast), "4096x2304")
            print_row("A request of 100 MB", lambda: refusal(daemon, long), "56624128")


if __name__ == "__main__":
    main()
