"""The result type and the time and memory measurements that the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class BenchmarkResult:
    """One measured `value`, with an optional peer program and targets."""

    description: str
    interface: str  # "library", "command line" or "app"
    size: str
    value: float
    unit: str = "s"
    peer: str = ""
    peer_value: float | None = None  # the peer's time for the same work, in the same unit
    min_speedup: float | None = None  # target against the peer
    at_most: float | None = None  # target for the value
    at_least: float | None = None

    @property
    def speedup(self) -> float | None:
        return None if self.peer_value is None else self.peer_value / self.value

    @property
    def misses_target(self) -> bool:
        return (
            (self.at_most is not None and self.value > self.at_most)
            or (self.at_least is not None and self.value < self.at_least)
            or (None not in (self.min_speedup, self.speedup) and self.speedup < self.min_speedup)
        )


def measure_best_time(
    function: Callable[[], object], repeats: int = 3, warm_up: bool = True
) -> float:
    """Return the shortest of `repeats` wall times of `function`, in seconds."""
    if warm_up:
        function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def time_command(*arguments: object, repeats: int = 1) -> float:
    """Return the wall time of the process `glassexplore ARGUMENTS`, in seconds."""
    command = [sys.executable, "-m", "glassexplore", *map(str, arguments)]
    return measure_best_time(
        lambda: subprocess.run(command, check=True, capture_output=True), repeats, warm_up=False
    )


def measure_peak_megabytes(*command: object) -> float:
    """Return the peak resident memory of the process `command`, in megabytes."""
    # Through a small launcher, as a child's peak would count this process's memory.
    peak = float(
        subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY_SCRIPT, *map(str, command)])
    )
    return peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


_PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
