"""Times 540p frames at the deepest exit with milestones and without, in turns on one daemon."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
from api import frame, messages, settings, stream
from programs import Daemon

ROUNDS = 12
FRAMES = 6
NOISE = frame(np.random.default_rng(1).bytes(960 * 540 * 3 // 2))


def replies(daemon, **fields):
    first = settings(960, 540, layout=messages.LAYOUT_YUV420, **fields)
    return stream(daemon, first, *[NOISE] * FRAMES)[1:]


def main():
    plain, steered = [], []
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        for _ in range(ROUNDS):
            plain += replies(daemon)
            steered += replies(daemon, deadline_ms=60_000)
    plain_ms, steered_ms = (statistics.median(r.gpu_ms for r in of) for of in (plain, steered))
    count = statistics.median(len(reply.milestones) for reply in steered)
    print(f"{plain_ms:.2f} ms with no milestone, {steered_ms:.2f} ms with {count:.0f}", end=": ")
    print(f"{steered_ms / plain_ms - 1:+.1%}, by the medians of {len(plain)} frames each")


if __name__ == "__main__":
    main()
