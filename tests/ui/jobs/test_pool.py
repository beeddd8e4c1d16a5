import gc
import threading
import time
import weakref

import numpy as np
import pytest

from glassexplore import InputError
from glassexplore.figures.expression import PROGRESS, Call, GeneratorCall
from glassexplore.ui.jobs.cache import estimate_size
from glassexplore.ui.jobs.client import JobCallbacks, SessionJobClient
from glassexplore.ui.jobs.pool import Pool, Priority

CALLS = []


def compute_square(x, gate):
    CALLS.append(x)
    gate.wait()
    return x * x


def run_forever(ticks, progress):
    while True:
        ticks.append(None)
        time.sleep(0.002)
        progress(0.5, "Spinning")


def submit_request(client, function, *args, slot="slot", shared=True, call_class=Call, **options):
    results = []
    client.request(
        slot,
        call_class(function, *args),
        JobCallbacks(results.append, results.append),
        shared=shared,
        **options,
    )
    return results


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def clients():
    pool = Pool(worker_count=1, max_heavy=1)
    pool_clients = [SessionJobClient(pool) for _ in range(3)]
    CALLS.clear()
    yield pool_clients
    for client in pool_clients:
        client.close()
    wait_until(lambda: len(pool) == 0)  # closing stops all work


def test_identical_requests_are_computed_once(clients):
    gate = threading.Event()
    results = [submit_request(client, compute_square, 3, gate) for client in clients[:2]]
    gate.set()
    clients[0].wait(30)
    results.append(submit_request(clients[2], compute_square, 3, gate))
    for client in clients:
        client.wait(30)
    assert (results, CALLS) == ([[9]] * 3, [3])


def test_unshared_requests_are_not_cached(clients):
    gate = threading.Event()
    gate.set()
    submit_request(clients[0], compute_square, 3, gate, shared=False)
    clients[0].wait(30)
    assert clients[0].pool.cache.currsize == 0


def test_closing_one_client_does_not_cancel_a_shared_job(clients):
    gate = threading.Event()
    closed_results, open_results = (
        submit_request(client, compute_square, 4, gate) for client in clients[:2]
    )
    clients[0].close()
    gate.set()
    clients[1].wait(30)
    assert (closed_results, open_results) == ([], [16])


def test_an_old_result_is_dropped_even_if_it_has_finished(clients):
    old = submit_request(clients[0], lambda: "old")
    wait_until(lambda: len(clients[0].pool) == 0)
    new = submit_request(clients[0], lambda: "new")
    clients[0].wait(30)
    assert (old, new) == ([], ["new"])


def test_cpu_time_is_shared_per_client_not_per_job(clients):
    many_job_ticks, single_job_ticks = [], []
    for slot in range(5):
        submit_request(clients[0], run_forever, many_job_ticks, PROGRESS, shared=False, slot=slot)
    submit_request(clients[1], run_forever, single_job_ticks, PROGRESS, shared=False)
    wait_until(lambda: len(many_job_ticks) + len(single_job_ticks) > 400)
    assert len(single_job_ticks) > 0.4 * len(many_job_ticks)  # by job, it would be 0.2


def test_cpu_time_is_accounted_per_priority(clients):
    def consume_cpu():
        start = time.thread_time()
        while time.thread_time() - start < 0.4:
            pass

    def start_playback(client):
        ticks, callbacks = [], JobCallbacks(print, print, priority=Priority.PREFETCH)
        client.request("play", Call(run_forever, ticks, PROGRESS), callbacks)
        return ticks

    submit_request(clients[0], consume_cpu)
    clients[0].wait(30)
    first_ticks, second_ticks, background_ticks = (
        start_playback(clients[0]),
        start_playback(clients[1]),
        [],
    )
    submit_request(clients[2], run_forever, background_ticks, PROGRESS, shared=False)
    wait_until(lambda: len(first_ticks) + len(second_ticks) > 600)
    assert len(first_ticks) > 0.4 * len(second_ticks) and 0 < len(background_ticks) < 0.7 * len(
        second_ticks
    )


def test_a_job_that_never_reports_does_not_block_the_pool(clients):
    gate = threading.Event()
    submit_request(clients[0], compute_square, 5, gate)
    results = submit_request(clients[1], lambda: "done")
    clients[1].wait(30)
    gate.set()
    assert results == ["done"]


def test_jobs_of_an_inactive_client_are_suspended_and_resume(clients):
    ticks, other_ticks = [], []
    submit_request(clients[0], run_forever, ticks, PROGRESS, shared=False)
    wait_until(lambda: ticks)
    clients[0].set_active(False)
    submit_request(clients[1], run_forever, other_ticks, PROGRESS, shared=False)
    wait_until(lambda: len(other_ticks) > 50)
    stopped_at = len(ticks)
    wait_until(lambda: len(other_ticks) > 150)
    assert len(ticks) == stopped_at
    clients[0].set_active(True)
    wait_until(lambda: len(ticks) > stopped_at)


def test_a_cancelled_job_frees_its_memory_without_the_garbage_collector(clients):
    def train(progress):
        references.append(weakref.ref(examples := np.zeros(9)))
        run_forever([], progress)
        yield examples

    references = []
    gc.disable()
    try:
        submit_request(clients[0], train, PROGRESS, call_class=GeneratorCall)
        wait_until(lambda: references)
        clients[0].close()
        wait_until(lambda: references[0]() is None)
    finally:
        gc.enable()


def test_heavy_jobs_queue(clients):
    first, second = [], []
    submit_request(clients[0], run_forever, first, PROGRESS, shared=False, heavy=True)
    submit_request(clients[1], run_forever, second, PROGRESS, shared=False, heavy=True)
    wait_until(lambda: len(first) > 60)
    assert not second
    clients[0].close()
    wait_until(lambda: second)


def test_errors_are_reported_and_other_jobs_continue(clients):
    def raise_input_error():
        raise InputError("Too hot.")

    results = [
        submit_request(clients[0], job, slot=job)
        for job in (raise_input_error, lambda: 1 / 0, lambda: 2)
    ]
    clients[0].wait(30)
    assert (results[0], results[2]) == (["Too hot."], [2])
    assert "log" in results[1][0] and "division" not in results[1][0]


def test_a_generator_ends_with_its_best_result(clients):
    results = submit_request(clients[0], range, 50, call_class=GeneratorCall)
    clients[0].wait(30)
    assert results == sorted(results) and results[-1] == 49


def test_cache_evicts_least_recently_used_results_and_skips_oversized_ones():
    def allocate_bytes(size):
        computed_sizes.append(size)
        return bytes(size)

    client, computed_sizes = SessionJobClient(Pool(worker_count=1, cache_bytes=250_000)), []
    first, second, third, oversized = 100_000, 100_001, 100_002, 300_000
    for size in (first, second, first, third, oversized, oversized, first, second):
        results = submit_request(client, allocate_bytes, size)
        client.wait(30)
        assert results == [bytes(size)]
    assert computed_sizes == [first, second, third, oversized, oversized, second]


def test_estimate_size_counts_each_nested_array_once():
    array = np.zeros(100_000)
    assert estimate_size({"a": [array, JobCallbacks(array, array)]}) == pytest.approx(
        800_000, rel=0.01
    )
