"""our_races.py LOG...: prints the TSan reports that are about our code, and fails if there are any.

Debian's gRPC is not built with TSan, which therefore misses its locks and reports races on whatever
it hands between threads. A suppression would hide every stack that gRPC called, and so all of our
handlers. Here a data race counts if both of its accesses are ours.
"""

import re
import sys
from pathlib import Path

STANDARD = re.compile(r"/include/(x86_64-linux-gnu/)?c\+\+|libsanitizer|libtsan|libstdc")
OURS = re.compile(r"(daemon|kernels|governor|thermal|client)/[\w/]+\.(cc|h):\d+")
# It makes a call's object, which gRPC then hands to its other threads.
HANDS_OVER = "UpscaleCalls::start"


def is_ours(stack):
    frames = [frame for frame in re.findall(r"#\d+ .*", stack) if not STANDARD.search(frame)]
    return bool(frames and OURS.search(frames[0]) and HANDS_OVER not in frames[0])


def counts(report):
    return not report.startswith("data race") or all(map(is_ours, report.split("\n\n")[:2]))


def main():
    logs = "".join(Path(name).read_text(errors="replace") for name in sys.argv[1:])
    reports = [report for report in logs.split("WARNING: ThreadSanitizer: ")[1:] if counts(report)]
    sys.exit("".join(reports) or None)


if __name__ == "__main__":
    main()
