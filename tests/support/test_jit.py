import importlib
import signal
import sys
import threading

import numba
import numpy as np
import pytest

import glassexplore as gx
from glassexplore.particles import find_neighbors
from glassexplore.support.interrupts import defer_signals

CONSTANTS_SOURCE = """
import numpy as np
from glassexplore.support.jit import kernel

SCALE, OFFSET, TABLE, HIDDEN = 2, 30, np.array([400]), 5000

@kernel
def hidden():
    return HIDDEN + 60000
"""
CALLER_SOURCE = """
import sample_constants
from sample_constants import SCALE, TABLE, hidden, kernel

@kernel
def total(x):
    return x * SCALE + sample_constants.OFFSET + TABLE[0] + hidden()
"""


@pytest.fixture
def import_and_call_kernel(tmp_path, monkeypatch):
    """Import a kernel as a new process would; its result, and whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sample_user.py").write_text(CALLER_SOURCE)

    def run(constants=CONSTANTS_SOURCE):
        (tmp_path / "sample_constants.py").write_text(constants)
        importlib.invalidate_caches()
        for name in ("sample_user", "sample_constants"):
            sys.modules.pop(name, None)
        total = importlib.import_module("sample_user").total
        return total(1), bool(total.stats.cache_hits)

    return run


def test_a_kernel_is_rebuilt_when_a_constant_or_callee_from_another_file_changes(
    import_and_call_kernel,
):
    assert [import_and_call_kernel(), import_and_call_kernel()] == [(65432, False), (65432, True)]
    for value in ("2", "30", "400", "5000", "60000"):
        assert import_and_call_kernel(CONSTANTS_SOURCE.replace(value, "0")) == (
            65432 - int(value),
            False,
        )


def test_a_kernel_is_rebuilt_when_a_slice_changes(import_and_call_kernel):
    sliced = CONSTANTS_SOURCE.replace("+ 60000", "+ np.arange(9)[:3].sum()")
    assert import_and_call_kernel(sliced) == (5432 + 3, False)
    assert import_and_call_kernel(sliced.replace("[:3]", "[:4]")) == (5432 + 6, False)


def test_a_damaged_cache_is_rebuilt(import_and_call_kernel, tmp_path):
    import_and_call_kernel()
    for damage in (
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"\x7fELF", b"\x7fELG")[:-1],
    ):
        for file in (tmp_path / "cache").iterdir():
            file.write_bytes(damage(file.read_bytes()))
        assert [import_and_call_kernel(), import_and_call_kernel()] == [
            (65432, False),
            (65432, True),
        ]


def test_kernels_run_without_a_cache_directory(import_and_call_kernel, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert import_and_call_kernel() == (65432, False)


@pytest.fixture
def default_sigint_handler():
    """Install the default handler, as a shell starts background jobs with SIGINT ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def test_ctrl_c_waits_for_the_end_of_a_block_and_is_not_lost(default_sigint_handler):
    done = []
    with pytest.raises(KeyboardInterrupt), defer_signals():
        with defer_signals():
            signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_in_a_kernel_that_returns_named_tuples(default_sigint_handler):
    frame = gx.Frame(np.random.default_rng(0).uniform(0, 100, (10_000, 2)), gx.Box((100, 100)))
    expected = find_neighbors(frame, 2.0)
    for delay in np.linspace(0.001, 0.01, 20):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(delay, signal.raise_signal, [signal.SIGINT]).start()
            for _ in range(100_000):
                find_neighbors(frame, 2.0)
    np.testing.assert_array_equal(find_neighbors(frame, 2.0).j, expected.j)
