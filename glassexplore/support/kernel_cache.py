"""The disk cache of compiled kernels.

numba's cache misses changes to callees and constants in other files, and loads damaged files. Here
a file's name is a digest of every input to the compilation, and its content starts with a checksum.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import is_jitted
from platformdirs import user_cache_path

from glassexplore.support.storage import write_file_atomically

_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """The cache that a numba `dispatcher` queries before compiling and updates afterwards."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        # Any failure to load the file is a cache miss.
        with suppress(Exception):
            stored = self._get_cache_path(sig).read_bytes()
            checksum, code = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
            if hashlib.sha256(code).digest() == checksum:
                return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses of this process
            return
        code = serialize.dumps(cres._reduce())
        # If the cache directory is read-only or full, every process compiles the kernel.
        with (
            suppress(OSError),
            write_file_atomically(self._get_cache_path(sig), overwrite=True) as temporary_path,
        ):
            temporary_path.write_bytes(hashlib.sha256(code).digest() + code)

    def _get_cache_path(self, sig: Any) -> Path:
        config: Any = numba.config
        dispatcher = self._dispatcher
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        target = dispatcher.targetctx.codegen().magic_tuple(), config.BOUNDSCHECK, int(config.OPT)
        arguments = [
            (str(argument_type), getattr(argument_type, "instance_class", None))
            for argument_type in sig
        ]
        parts = "\0".join(_iter_fingerprint((versions, target, arguments, dispatcher), set()))
        directory = Path(config.CACHE_DIR) if config.CACHE_DIR else user_cache_path("glassexplore")
        return (
            directory / f"{dispatcher.__name__}-{hashlib.sha256(parts.encode()).hexdigest()[:32]}"
        )


def _iter_fingerprint(value: Any, visited: set[Any]) -> Iterator[str]:
    """Yield strings that change whenever `value` would compile to different code."""
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, str | bytes | int | float | complex | slice | np.generic | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, tuple | list | dict):
        yield str(len(value))
        for item in value.items() if isinstance(value, dict) else value:
            yield from _iter_fingerprint(item, visited)
    elif isinstance(value, type):
        yield f"{value!r}{getattr(value, '_fields', '')}{getattr(value, '_field_defaults', '')}"
    elif isinstance(value, CodeType):
        yield from _iter_fingerprint((value.co_code, value.co_names, value.co_consts), visited)
    elif is_jitted(value):
        yield from _iter_fingerprint(value.targetoptions, visited)
        yield from _iter_function_fingerprint(value.py_func, visited)
    elif (module_name := str(getattr(value, "__module__", ""))).startswith("glassexplore."):
        # An intrinsic or a numba type: its operators are defined in the same module.
        yield _read_module_source(module_name)
        if isinstance(function := inspect.unwrap(value), FunctionType):
            yield from _iter_function_fingerprint(function, visited)
    else:
        yield getattr(value, "__name__", "")


def _iter_function_fingerprint(function: Any, visited: set[Any]) -> Iterator[str]:
    yield f"{function.__module__}.{function.__qualname__}"
    if function in visited:
        return
    visited.add(function)
    names = list(dict.fromkeys(_iter_referenced_names(function.__code__)))
    dependencies = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(value) for value in dependencies if isinstance(value, ModuleType)]
    dependencies += [module[name] for module in modules for name in names if name in module]
    dependencies += [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _iter_fingerprint((function.__code__, function.__defaults__, dependencies), visited)


def _iter_referenced_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_referenced_names(constant)


@cache
def _read_module_source(module: str) -> str:
    return inspect.getsource(sys.modules[module])
