"""Concatenation of datasets along new, labelled dimensions."""

from typing import Any

import pandas as pd
import xarray as xr


def stack_datasets(
    parts: dict[Any, xr.Dataset], dimension: str, *inner_dimensions: str
) -> xr.Dataset:
    """Concatenate the values of `parts` along `dimension`, labelled by their keys, in order.

    With `inner_dimensions`, each key is a tuple with one label per dimension.
    """
    if inner_dimensions:
        groups: dict[Any, dict[Any, xr.Dataset]] = {}
        for (first, *rest), part in parts.items():
            groups.setdefault(first, {})[tuple(rest) if inner_dimensions[1:] else rest[0]] = part
        parts = {first: stack_datasets(group, *inner_dimensions) for first, group in groups.items()}
    return xr.concat(list(parts.values()), pd.Index(list(parts), name=dimension), join="outer")
