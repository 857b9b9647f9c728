"""Kills the daemon at random moments while it holds three clocks, and counts their returns."""

import random
import tempfile
from pathlib import Path

from clock_rig import Phone, kill_and_recover

ROUNDS = 200


def main():
    seeded, changed = random.Random(2), 0
    with tempfile.TemporaryDirectory() as name:
        phone = Phone(Path(name))
        for round in range(ROUNDS):
            changed += kill_and_recover(phone, seeded)
            assert phone.untouched(), f"the clocks did not come back in round {round}"
    print(f"Clocks were changed at {changed} of {ROUNDS} deaths, and came back after every one")


if __name__ == "__main__":
    main()
