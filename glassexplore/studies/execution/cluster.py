"""A dask.distributed cluster as the executor of a campaign."""

import pkgutil
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from glassexplore.support.errors import InputError


class Cluster:
    """A connection to a scheduler that, like its workers, can import `plan_type`."""

    def __init__(self, client: Any, plan_type: type) -> None:
        self._client = client
        self._probe_name = f"{plan_type.__module__}:{plan_type.__name__}.KIND"
        self._checked_workers: set[str] = set()
        self.executor: Executor = client.get_executor(pure=False)
        try:  # the scheduler unpickles every task graph
            client.run_on_scheduler(pkgutil.resolve_name, self._probe_name)
        except ImportError as error:
            raise _build_import_error(f"scheduler at {client.scheduler.address}", error) from error

    def count_threads(self) -> int:
        """The thread count of the workers connected now. New workers are checked first."""
        thread_counts = self._client.nthreads()
        if new_workers := list(thread_counts.keys() - self._checked_workers):
            replies = self._client.run(
                pkgutil.resolve_name, self._probe_name, workers=new_workers, on_error="return"
            )
            for address, reply in replies.items():
                if isinstance(reply, ImportError):
                    raise _build_import_error(f"worker at {address}", reply)
            self._checked_workers.update(new_workers)
        return sum(thread_counts.values())


@contextmanager
def connect_cluster(address: str, plan_type: type) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs dask: install glassexplore's `cluster` extra."
        ) from error
    with Client(address) as client:
        yield Cluster(client, plan_type)


def _build_import_error(process: str, error: ImportError) -> InputError:
    return InputError(
        f"The dask {process} cannot import glassexplore ({error}). Install this version of "
        "glassexplore on the scheduler and on every worker, and restart them."
    )
