"""The planner for an hour on each of many random simulated phones, with random video."""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from random_hours import judge


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phones", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=5001)
    parser.add_argument("--model", help="an .onnx file with five exits and their PSNRs")
    options = parser.parse_args()
    flags = ("--model", options.model) if options.model else ()
    seeds = range(options.first_seed, options.first_seed + options.phones)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda seed: judge(seed, flags), seeds))

    for verdict in verdicts:
        if verdict.misses():
            print(verdict.seed, *verdict.misses(), json.dumps(verdict.planned), file=sys.stderr)
    lasting = [verdict for verdict in verdicts if verdict.fixed]
    throttled, late, restless = (
        sum(name in verdict.misses() for verdict in verdicts)
        for name in ("throttled", "late", "restless")
    )
    good = sum(not {"late", "restless"} & set(v.misses()) for v in lasting) / len(lasting)
    print(f"Simulated: {len(verdicts)} phones, {sum(v.bursts for v in verdicts)} with bursts")
    print(f"Throttled where the coolest fixed setting is not: {throttled}")
    print(f"A fixed setting lasts on {len(lasting)}. There the planner is too often late on {late}")
    print(f"and changes exit too often on {restless}, so {good:.1%} hold")
    if throttled or good < 0.99:
        sys.exit("Targets missed: no such throttling, and 99% that hold")


if __name__ == "__main__":
    main()
