"""Simulated hours of video, and what the planner must achieve in them."""

import json
import re
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from api import messages
from programs import DAEMON, ROOT, run

WORKLOADS = {
    "360p30": ("640x360", 30),
    "540p24": ("960x540", 24),
    "540p30": ("960x540", 30),
    "540p60": ("960x540", 60),
    "720p30": ("1280x720", 30),
}
# Changes to the reference phone's file.
SETTINGS = {
    **{f"{c} °C": {"ambient_c": [[0, c]]} for c in (20, 25, 28, 31)},
    "cover": {"r_k_per_w": [6.72, 5.57, 5.12 * 1.3]},
    "25 → 31 °C": {"ambient_c": [[0, 25], [1200, 31]]},
    "+1 W": {"other_apps_w": [[0, 1]]},
}


@dataclass
class Hour:
    """A workload on a shipped phone, some of whose keys may be changed."""

    size: str
    fps: float
    changes: dict
    phone: str = "reference"
    flags: tuple = ()

    def phone_file(self):
        text = (ROOT / f"configs/phones/{self.phone}.toml").read_text()
        for key, value in self.changes.items():
            text, count = re.subn(f"(?m)^{key} = .*", f"{key} = {json.dumps(value)}", text, count=1)
            assert count == 1, key
        return text

    @property
    def limit_c(self):
        return tomllib.loads(self.phone_file())["os"]["throttle_skin_c"]

    def run(self, policy, *flags, minutes=60, seed=1, keep=False):
        """The summary; with `keep`, it has each second's sample too."""
        with tempfile.TemporaryDirectory() as name:
            phone, saved = Path(name, "phone.toml"), Path(name, "run")
            phone.write_text(self.phone_file())
            flags += ("--phone", phone, "--size", self.size, "--fps", self.fps, *self.flags)
            flags += ("--policy", policy, "--minutes", minutes, "--seed", seed)
            flags += ("--save", saved) if keep else ()
            result = json.loads(run(DAEMON, "simulate", "--json", *flags).stdout)
            if keep:
                result["samples"] = messages.History.FromString(saved.read_bytes()).samples
        return result

    def best_fixed(self, exits=5):
        """The best exit and clock that last the hour, with their summary; or None."""
        clocks = tomllib.loads(self.phone_file())["gpu"]["mhz"]
        for exit in range(exits, 0, -1):
            lasting = []
            for mhz in clocks:
                flags = ("fixed", "--exit", exit, "--gpu-mhz", mhz)
                if self.run(*flags, minutes=0.2)["late_fraction"] > 0.1:
                    continue
                result = self.run(*flags)
                if result["peak_skin_c"] > self.limit_c - 0.5:
                    break  # a faster clock is hotter still
                if result["late_fraction"] <= 0.01:
                    lasting.append({**result, "exit": exit, "mhz": mhz})
                if result["late_fraction"] == 0:
                    break
            if lasting:
                return max(lasting, key=lambda result: result["mean_psnr_db"])
        return None

    def misses(self, planned, fixed):
        """The targets that a kept run of the planner does not meet."""
        skipping_c = [s.skin_temp_c for s in planned["samples"] if s.skipped_frames]
        targets = {
            "never throttles": planned["throttle_events"] == 0,
            "skips only within 1 °C of the limit": all(c >= self.limit_c - 1 for c in skipping_c),
        }
        if fixed:
            loss_db = fixed["mean_psnr_db"] - planned["mean_psnr_db"]
            targets |= {
                "at most 1% late": planned["late_fraction"] <= 0.01,
                "at most 4 changes a minute": planned["exit_switches_per_min"] <= 4,
                "within 0.03 dB of the best fixed setting": loss_db <= 0.03,
            }
        return [target for target, met in targets.items() if not met]
