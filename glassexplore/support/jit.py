"""The decorator for all numba kernels: serial, without the GIL, and cached on disk."""

from collections.abc import Callable
from typing import Any

from numba.core.registry import CPUDispatcher

from glassexplore.support.interrupts import defer_signals, deliver_interrupts
from glassexplore.support.kernel_cache import KernelCache

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    # Everything in fastmath except the promise of no NaN or infinity, which kernels must detect.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` with numba on first call."""
    return _Kernel(function, targetoptions=dict(_OPTIONS))


class _Kernel(CPUDispatcher):
    """A dispatcher that defers signals and uses `KernelCache`.

    numba runs Python code to return arrays and tuples, and crashes if Ctrl+C interrupts that code.
    """

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self._cache = KernelCache(self)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        with defer_signals():
            return super().__call__(*args, **keywords)

    def compile(self, sig: Any) -> Any:
        compiled = super().compile(sig)
        deliver_interrupts()  # a first call compiles many kernels, and Ctrl+C need not wait for all
        return compiled
