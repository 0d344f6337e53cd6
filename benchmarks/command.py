"""A fresh command, with its peak memory."""

import os
import subprocess
import sys

from benchmarks.timing import timed

# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURING = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(*arguments: str) -> tuple[float, int, str]:
    """Its seconds, its peak memory in megabytes, and what it printed."""
    words = [sys.executable, "-c", _MEASURING, sys.executable, "-m", "clusterdeck", *arguments]
    seconds, printed = timed(lambda: subprocess.check_output(words, cwd=os.sep, text=True))
    output, _, peak = printed.rstrip().rpartition("\n")
    return seconds, int(peak) // (2**20 if sys.platform == "darwin" else 2**10), output
