"""What the tests of heat need: a phone-like sysfs tree, small models, and the API itself."""

import os
import time

import numpy as np
import onnx
from api import connect, frame, messages, services, settings
from programs import BUILD, ROOT


class Snapdragon:
    """A constructed 8 Gen 2, in the place where `Daemon(folder)` looks for /sys."""

    def __init__(self, folder, gpu_c):
        self.root = folder / "sys"
        self.write("devices/soc0/soc_id", 519)
        for number, name in enumerate(["ocp_gpu", "gpuss-0", "skin-msm-therm"]):
            self.write(f"class/thermal/thermal_zone{number}/type", name)
            self.write(f"class/thermal/thermal_zone{number}/temp", 33000)
        self.write("class/kgsl/kgsl-3d0/gpu_available_frequencies", "680000000 401000000 ")
        self.write("class/kgsl/kgsl-3d0/gpuclk", 401000000)
        self.write("class/kgsl/kgsl-3d0/thermal_pwrlevel", 0)
        self.gpu_file = self.root / "class/thermal/thermal_zone1/temp"
        self.skin_file = self.root / "class/thermal/thermal_zone2/temp"
        self.set_gpu(gpu_c)

    def write(self, name, value):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        whole = path.with_suffix(".new")
        whole.write_text(f"{value}\n")
        whole.replace(path)

    def set_gpu(self, celsius):
        self.write(self.gpu_file, round(celsius * 1000))


def android(hang_file):
    """An environment with Android 15's thermal service, which hangs while `hang_file` exists."""
    libraries = f"{BUILD}/tests/android-15:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    return {**os.environ, "LD_LIBRARY_PATH": libraries, "STAND_IN_HANG_FILE": str(hang_file)}


def config(folder, text):
    """The flags for a config file that holds `text`."""
    (folder / "config.toml").write_text(text)
    return "--config", folder / "config.toml"


def cut_model(path, exits, psnr_db=None):
    """Writes the clean model's first exits, with other PSNR metadata or none."""
    model = onnx.load(ROOT / "models/clean.onnx")
    del model.graph.output[exits:]
    onnx.helper.set_model_props(model, {"psnr_db": psnr_db} if psnr_db else {})
    onnx.save(model, path)
    return path


def until(read, wanted):
    """Calls `read` until its result is `wanted`, and returns that result."""
    deadline = time.monotonic() + 120
    while not wanted(result := read()):
        assert time.monotonic() < deadline, result
        time.sleep(0.05)
    return result


class Api:
    """One connection, for the many calls that a test makes while it waits."""

    def __init__(self, daemon):
        self.stub = services.UpscalerStub(connect(daemon))

    def status(self):
        return self.stub.GetStatus(messages.StatusRequest())

    def history(self):
        return self.stub.GetHistory(messages.HistoryRequest())

    def watch(self):
        return self.stub.Watch(messages.WatchRequest())

    def upscale(self, exit=0, width=32, height=24):
        """The reply to one frame of noise, the same each time."""
        noise = frame(np.random.default_rng(1).bytes(width * height))
        (reply,) = self.stub.Upscale(iter([settings(width, height, exit=exit), noise]))
        return reply
