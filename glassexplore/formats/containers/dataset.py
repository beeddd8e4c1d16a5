"""What each container lists: its tables and arrays, with their sizes, before any is loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassexplore.formats.columns import apply_column_setting, find_roles

FLOAT_BYTES = 8  # the least that a value takes in a table, once loaded


@dataclass(frozen=True)
class ContainerDataset:
    name: str  # as the `dataset` setting gives it
    column_names: Sequence[str] | None  # None for an array without named columns
    row_count: int
    byte_count: int  # once decompressed
    load: Callable[[], pd.DataFrame | np.ndarray]
    unreadable_columns: Sequence[str] = ()  # stored as objects, which are never loaded
    first_row: int = 0  # the number of the first row, for messages


def find_named_roles(names: Sequence[str], columns: str) -> dict[str, str]:
    """Return the name for each role among `names`, following the roles in the `columns` setting."""
    roles = find_roles(apply_column_setting(columns if "=" in columns else "", names, None))
    return {role: names[index] for role, index in roles.items()}
