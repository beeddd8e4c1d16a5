"""A simulator's speed with its kernels compiled for AVX2 only, which is what most laptops have."""

import os
import pickle
import subprocess
import sys
import tempfile

from harness import measure_best_time
from llvmlite.binding import get_host_cpu_features

AVAILABLE = bool(get_host_cpu_features().get("avx2"))


def measure_run_time(simulator, duration):
    """Return the seconds that `simulator` needs to run for `duration` from its current state."""
    return measure_best_time(lambda: simulator.copy().run(duration))


def measure_avx2_run_time(simulator, duration):
    """Call `measure_run_time` in a process that compiles for Haswell, the first CPU with AVX2."""
    with tempfile.TemporaryDirectory() as cache:  # a cached kernel would not show its assembly
        target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": cache}
        job = pickle.dumps((simulator, duration))
        command = [sys.executable, __file__]
        return float(subprocess.check_output(command, input=job, env=os.environ | target))


if __name__ == "__main__":
    from glassexplore.simulate.foam import steps as foam
    from glassexplore.simulate.glass import steps as glass

    print(measure_run_time(*pickle.load(sys.stdin.buffer)))
    (assembly,) = (foam.run_steps.inspect_asm() | glass.run_steps.inspect_asm()).values()
    assert "ymm" in assembly and "zmm" not in assembly
