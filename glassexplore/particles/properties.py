"""Per-particle columns that are parsed on first use."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np


class LazyProperties(Mapping[str, np.ndarray]):
    """A read-only mapping from `names` to arrays of `row_count` values, which `load` returns.

    Most measures use positions only, so they do not pay for parsing a file's other columns.
    """

    def __init__(
        self, names: Iterable[str], row_count: int, load: Callable[[], Mapping[str, np.ndarray]]
    ) -> None:
        self._names, self.row_count, self._load = tuple(names), row_count, load

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        loaded = self._load()
        columns = {name: np.array(loaded[name]) for name in self._names}
        for values in columns.values():
            values.flags.writeable = False
        return columns

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Properties of {self.row_count:,} particles: {', '.join(self._names)}>"

    def __reduce__(self) -> tuple[type[LazyProperties], tuple]:
        """Pickle the values, so that the copy needs no file."""
        return LazyProperties, (self._names, self.row_count, self._columns.copy)
