"""The time and memory of a call, or of a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HSI_RVM = [Path(sys.executable).with_name("hsi-rvm")]


def timed(function, *arguments, **settings):
    started = time.perf_counter()
    result = function(*arguments, **settings)
    return time.perf_counter() - started, result


def quickest(function, *arguments, **settings):
    """The best of three runs, so that compiling and loading are left out."""
    return min((timed(function, *arguments, **settings) for _ in range(3)), key=lambda run: run[0])


class Process(NamedTuple):
    seconds: float
    megabytes: int
    output: str


# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak >> (20 if sys.platform == "darwin" else 10))
"""


def measured(*command, settings=None):
    """Run a whole process, with these further environment variables."""
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
        text=True,
        env=os.environ | (settings or {}),
    )
    *output, last = printed.splitlines()
    seconds, megabytes = last.split()
    return Process(float(seconds), int(megabytes), "\n".join(output))
