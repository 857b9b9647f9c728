"""The planner beside other policies, over an hour on the simulated phone."""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from heat_rig import config
from hot_hour_plot import draw
from hot_hours import SETTINGS, WORKLOADS, Hour
from programs import ROOT

RIVALS = ("none", "atm", "bands")
WORST = ("late_fraction", "exit_switches_per_min", "peak_skin_c")
PLOTS = {"steady": ("540p24", "25 °C"), "step": ("360p30", "25 → 31 °C")}


def row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def head(*titles):
    return [row(*titles), "|" + "---|" * len(titles)]


def mean(runs, key):
    return fmean(run[key] for run in runs)


def rival(runs):
    throttled = f" ({mean(runs, 'throttled_s') / 60:.0f})" if mean(runs, "throttled_s") else ""
    return f"{mean(runs, 'mean_psnr_db'):.2f}{throttled}"


def compare(seeds, flags, misses):
    titles = ("Best fixed", "Planner", "Gain", "Late, %", "Changes a minute", "Peak skin, °C")
    lines = head("Video", "Setting", *(f"`{name}`" for name in RIVALS), *titles)
    gains_db, events = [], 0
    for video, workload in WORKLOADS.items():
        for setting, changes in SETTINGS.items():
            hour = Hour(*workload, changes, flags=flags)
            fixed = hour.best_fixed()
            planned = [hour.run("planner", seed=seed, keep=True) for seed in seeds]
            misses += {f"{video}, {setting}: {m}" for p in planned for m in hour.misses(p, fixed)}
            events += sum(run["throttle_events"] for run in planned)
            psnr_db = mean(planned, "mean_psnr_db")
            best, gain = "none lasts", ""
            if fixed:
                gains_db.append(psnr_db - fixed["mean_psnr_db"])
                best = f"{fixed['mean_psnr_db']:.2f}: {fixed['exit']} at {fixed['mhz']:.0f}"
                gain = f"{gains_db[-1]:+z.2f}"
            rivals = (rival([hour.run(name, seed=seed) for seed in seeds]) for name in RIVALS)
            worst = {key: max(run[key] for run in planned) for key in WORST}
            late, changed, peak_c = worst.values()
            figures = (
                f"{psnr_db:.2f}",
                gain,
                f"{100 * late:.2f}",
                f"{changed:.1f}",
                f"{peak_c:.2f}",
            )
            lines.append(row(video, setting, *rivals, best, *figures))
            print(lines[-1], file=sys.stderr)
    if fmean(gains_db) < 0.08:
        misses.append(f"0.08 dB above the best fixed setting on average: {fmean(gains_db):.3f}")
    runs = len(WORKLOADS) * len(SETTINGS) * len(seeds)
    return [
        *lines,
        "",
        f"In its {runs} runs the planner was throttled {events} times. Over the {len(gains_db)} "
        "cases in which a fixed setting lasts,",
        f"its gain is {fmean(gains_db):+.3f} dB on average and {min(gains_db):+z.3f} dB at worst.",
    ]


def hard_cases(seeds, flags):
    """Each with its worst seed's figures, and whether they will do."""
    for size, fps in (("3840x2160", 30), ("2560x1440", 60)):
        hour = Hour(size, fps, {}, flags=flags)
        runs = [hour.run("planner", seed=seed) for seed in seeds]
        events, frames = max(r["throttle_events"] for r in runs), min(r["frames"] for r in runs)
        coolest = hour.run("fixed", "--exit", 1, "--gpu-mhz", 305)["frames"]
        result = (
            f"Throttled {events} times. {frames:,} frames; exit 1 at the lowest clock: {coolest:,}"
        )
        yield f"{size} at {fps} frames/s, too big to be on time", result, events == 0

    def beside(steps, phone="reference"):
        return Hour(*WORKLOADS["540p24"], {"other_apps_w": steps}, phone, flags)

    bursts = [[at, 1.5 * (at % 600 == 300)] for at in range(0, 3600, 300)]
    once = [[0, 0], [2400, 3], [2430, 0]]
    slow_switch = Hour("640x360", 24, {"switch_ms": 10, "gmac_per_s": 273}, flags=flags)
    hours = {
        "540p24 beside 1.5 W, five minutes off and five on": (beside(bursts), 0.03),
        "540p24 beside 3 W for 30 s, once the phone is hot": (beside(once), 0.03),
        "540p24 beside 1 W on `qualcomm-new`": (beside([[0, 1]], "qualcomm-new"), 0.01),
        "540p24 beside 0.5 W on `qualcomm-old`": (beside([[0, 0.5]], "qualcomm-old"), 0.01),
        "360p24, with 10 ms clock switches and 273 GMAC/s": (slow_switch, 0.01),
    }
    for case, (hour, most_late) in hours.items():
        runs = [hour.run("planner", seed=seed) for seed in seeds]
        events, late, changes = (
            max(run[key] for run in runs) for key in ("throttle_events", *WORST[:2])
        )
        result = f"Throttled {events} times, {late:.2%} late, {changes:.1f} changes a minute"
        yield case, result, events == 0 and late < most_late and changes <= 4


def special_cases(seeds, flags, misses):
    paper = Hour("960x540", 0, {}, "paper", flags)
    events = sum(paper.run("planner", seed=seed)["throttle_events"] for seed in seeds)
    ours, unmanaged = (paper.run(name, minutes=30)["frames"] for name in ("planner", "none"))

    early = [
        Hour(*w, {}, "early", flags).run("planner", seed=s)
        for w in WORKLOADS.values()
        for s in seeds
    ]
    most, longest_s = (max(run[key] for run in early) for key in ("throttle_events", "throttled_s"))

    pinned = Hour(*WORKLOADS["540p24"], {}, flags=(*flags, "--exit", 3))
    with tempfile.TemporaryDirectory() as name:
        off = config(Path(name), "[governor]\nmilestone_ms = 0\n")
        runs = [("fixed",), ("planner", *off), ("planner",)]
        top, unsteered, steered = (pinned.run(*how, minutes=2)["mj_per_frame"] for how in runs)

    cases = [
        *hard_cases(seeds, flags),
        (
            "The paper's unpaced workload",
            f"Throttled {events} times in an hour. {ours:,} frames in 30 minutes; "
            f"`none` does {unmanaged:,}",
            events == 0 and ours > unmanaged,
        ),
        (
            "An OS that throttles 2 °C early and does not say so",
            f"Times throttled in an hour: at most {most}, for at most {longest_s:.0f} s in all",
            most <= 2 and longest_s < 600 * most,
        ),
        (
            "Energy at 540p24, pinned to exit 3",
            f"{steered:.1f} mJ a frame: {1 - steered / top:.0%} below the top clock's {top:.1f}, "
            f"and {1 - steered / unsteered:.0%} below the {unsteered:.1f} without milestones",
            steered <= 0.7 * top,
        ),
    ]
    misses += [case for case, _, met in cases if not met]
    return [*head("Case", "The planner"), *(row(case, result) for case, result, _ in cases)]


def write_docs(tables, flags):
    page = ROOT / "docs/governor.md"
    marked = r"(?s)(<!-- hot_hour -->\n).*(<!-- /hot_hour -->)"
    page.write_text(re.sub(marked, lambda m: f"{m[1]}{tables}\n{m[2]}", page.read_text()))
    for name, (video, setting) in PLOTS.items():
        hour = Hour(*WORKLOADS[video], SETTINGS[setting], flags=flags)
        runs = {p: hour.run(p, keep=True)["samples"] for p in ("none", "atm", "planner")}
        plot = draw(f"Simulated: {video} at {setting}; means over 10 s", runs, hour.limit_c)
        (ROOT / f"docs/governor-{name}.svg").write_text(plot)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--model", help="an .onnx file with five exits and their PSNRs")
    parser.add_argument("--docs", action="store_true", help="rewrite the results in docs/")
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    flags = ("--model", options.model) if options.model else ()

    misses = []
    tables = "\n".join([*compare(seeds, flags, misses), "", *special_cases(seeds, flags, misses)])
    print(tables)
    if options.docs:
        write_docs(tables, flags)
    if misses:
        sys.exit("\n".join(["Targets missed:", *misses]))


if __name__ == "__main__":
    main()
