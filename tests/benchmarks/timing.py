"""Runs a command and measures it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.inputs import WORK

TRACKGEN = Path(sys.executable).with_name("trackgen")
OUT = WORK / "out"

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_maxrss * 1024 / 1e9)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float  # on the clock
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def clear():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.parent.mkdir(parents=True, exist_ok=True)


def run(*command, repeats=1, **environment):
    """The fastest of some runs. OUT is removed before each."""
    costs = []
    for _ in range(repeats):
        clear()
        os.sync()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs)


def trackgen(*arguments, repeats=3, **environment):
    return run(TRACKGEN, *arguments, repeats=repeats, **environment)


def seconds(call, repeats=3):
    """Of the fastest of some calls in this process."""
    times = []
    for _ in range(repeats):
        clear()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)
