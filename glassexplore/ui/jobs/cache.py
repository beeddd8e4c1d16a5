"""The cache of job results, which is limited by their estimated memory use."""

from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from cachetools import LRUCache

_OBJECT_OVERHEAD_BYTES = 64
_TABLE_CELL_BYTES = 8


class CacheEntry(NamedTuple):
    """A result with its size, which is too slow to estimate while the pool is locked."""

    value: Any
    size_bytes: int


def make_result_cache(max_bytes: int) -> LRUCache[Hashable, CacheEntry]:
    """Return an LRU cache of at most `max_bytes`. It is not thread-safe."""
    return LRUCache(max_bytes, getsizeof=lambda entry: entry.size_bytes)


def estimate_size(root: Any) -> int:
    """Return the approximate bytes of all arrays, tables and objects reachable from `root`."""
    total_bytes, visited_ids, stack = 0, set(), [root]
    while stack:
        value = stack.pop()
        if id(value) in visited_ids or isinstance(value, type | ModuleType | FunctionType):
            continue
        visited_ids.add(id(value))
        total_bytes += _OBJECT_OVERHEAD_BYTES
        if isinstance(value, str | bytes):
            total_bytes += len(value)
        elif hasattr(type(value), "nbytes"):
            total_bytes += int(value.nbytes)
        elif hasattr(type(value), "memory_usage"):
            total_bytes += _TABLE_CELL_BYTES * int(value.size)
        elif isinstance(value, dict):
            stack += value.values()
        elif isinstance(value, list | tuple | set):
            stack += value
        else:
            stack += getattr(value, "__dict__", {}).values()
    return total_bytes
