"""Random plausible phones and video, and what the planner must achieve in an hour of them."""

import math
import random
from dataclasses import dataclass

from hot_hours import Hour

SIZES = ("426x240", "640x360", "854x480", "960x540", "1280x720", "1920x1080", "2560x1440")
RATES = (24, 25, 30, 48, 50, 60)
CLOCKS = (
    [305, 400, 441.6, 490, 525, 587, 670],  # Adreno 650
    [285, 350, 421, 492, 545, 599, 640, 734, 791, 818],  # 730
    [220, 295, 348, 401, 475, 550, 615, 680],  # 740
    [300, 500, 800],
)


def any_other_apps(dice):
    """Their watts as a schedule, and whether that has bursts."""
    steady = dice.choice([0, 0, dice.uniform(0, 0.6)])
    if dice.random() < 0.65:
        return [[0, steady]], False
    watts = dice.uniform(0.3, 2)
    on_s = dice.uniform(20, 400)
    off_s = on_s * dice.uniform(1, 4)
    steps, start = [[0, steady]], dice.uniform(1, 900)
    while start < 3600:
        steps += [[start, steady + watts], [start + on_s, steady]]
        start += on_s + off_s * dice.uniform(0.8, 1.2)
    return steps, True


def any_hour(seed, flags=()):
    """The reference phone with nearly every constant drawn anew, and whether it has bursts."""
    dice = random.Random(seed)

    def between(least, most):
        return math.exp(dice.uniform(math.log(least), math.log(most)))

    mhz, top_w, power = dice.choice(CLOCKS), dice.uniform(3.5, 8), dice.uniform(1.6, 2.4)
    limit_c, air_c, board = dice.uniform(39, 45), dice.uniform(18, 32), dice.uniform(0.1, 0.35)
    air = [[0, air_c]] + [[dice.uniform(300, 2400), air_c + dice.uniform(-4, 5)]] * (seed % 4 == 0)
    start_c = min(air_c + dice.uniform(2, 10), limit_c - 3)
    other_apps, bursts = any_other_apps(dice)
    changes = {
        "r_k_per_w": [r * between(0.65, 1.4) for r in (6.72, 5.57, 5.12)],
        "c_j_per_k": [c * between(0.5, 1.7) for c in (0.79, 11.5, 120)],
        "idle_w": [dice.uniform(0.3, 0.7), 0, dice.uniform(0.2, 0.6)],
        "skin_weights": [0, board, 1 - board],
        "start_c": [start_c + 6, start_c + 2.7, start_c],
        "ambient_c": air,
        "other_apps_w": other_apps,
        "die_noise_c": between(0.1, 1),
        "die_step_c": dice.choice([0.1, 0.4, 1]),
        "skin_noise_c": between(0.02, 0.3),
        "throttle_skin_c": limit_c,
        "release_skin_c": limit_c - dice.uniform(1, 3),
        "severe_skin_c": limit_c + dice.uniform(3, 7),
        "throttled_gpu_mhz": mhz[len(mhz) // 3],
        "mhz": mhz,
        "busy_w": [top_w * (clock / mhz[-1]) ** power for clock in mhz],
        "gmac_per_s": between(50, 500),
        "clock_exponent": dice.uniform(0.85, 1.1),
        "jitter": dice.uniform(0.01, 0.06),
        "switch_ms": between(0.1, 20),
        "ms_per_frame": dice.uniform(1, 6),
        "copy_ms_per_megapixel": between(0.5, 4),
    }
    size = dice.choice([*SIZES, *SIZES[:5], "3840x2160"])
    return Hour(size, dice.choice(RATES), changes, flags=flags), bursts


@dataclass
class Verdict:
    seed: int
    bursts: bool
    planned: dict
    coolest: dict | None  # run only if the planner throttled
    fixed: dict | None  # if any setting lasts, exit 1 does

    def misses(self):
        late, changes = self.planned["late_fraction"], self.planned["exit_switches_per_min"]
        faults = {
            "throttled": self.coolest and not self.coolest["throttle_events"],
            "late": self.fixed and late > (0.03 if self.bursts else 0.01),
            "restless": self.fixed and changes > 4,
        }
        return [name for name, found in faults.items() if found]


def judge(seed, flags=()):
    hour, bursts = any_hour(seed, flags)
    planned, coolest = hour.run("planner", seed=seed), None
    if planned["throttle_events"]:
        coolest = hour.run("fixed", "--exit", 1, "--gpu-mhz", hour.changes["mhz"][0], seed=seed)
    return Verdict(seed, bursts, planned, coolest, hour.best_fixed(exits=1))
