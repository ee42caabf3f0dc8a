"""What a whole process costs."""

import resource
import subprocess
from typing import NamedTuple

import cli


class Usage(NamedTuple):
    seconds: float  # of CPU time, which other work on the machine changes little
    kibibytes: int  # of memory, at its peak


def usage_of(*command: cli.Argument, runs: int = 3, status: int = 0) -> Usage:
    """The least of each figure. Every run must end with `status`."""
    usages = []
    for _ in range(runs):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        # A child of this process would inherit its peak, so a small one is put in between.
        timed = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert timed.returncode == status, timed.stderr
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        usages.append(Usage(seconds, int(timed.stderr.split()[-1])))
    return Usage(min(usage.seconds for usage in usages), min(usage.kibibytes for usage in usages))
