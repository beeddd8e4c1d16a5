"""Calls a user's feature and target functions, and validates their results."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glassexplore.particles import Frame
from glassexplore.support.errors import InputError

FeatureFunction = Callable[[Frame], pd.DataFrame | ArrayLike]
TargetFunction = Callable[[Frame, Frame], ArrayLike]


def get_function_name(function: Callable[..., Any]) -> str:
    """Return a name of `function` that, unlike `repr`, is the same in every process."""
    inner = getattr(function, "func", function)  # of a functools.partial
    return getattr(inner, "__name__", type(inner).__name__)


def compute_custom_features(function: FeatureFunction, frame: Frame, name: str) -> pd.DataFrame:
    """Return `function(frame)` as a row per particle. Unnamed columns are named after `name`."""
    subject = f"The feature function {name}"
    table = _as_table(function(frame), frame, subject, "a DataFrame with a row")
    if isinstance(table.columns, pd.RangeIndex):
        table.columns = [f"{name} {k}" for k in table] if table.shape[1] > 1 else [name]
    return table.rename(columns=str)


def compute_custom_target(function: TargetFunction, before: Frame, after: Frame) -> np.ndarray:
    """Return `function(before, after)` as (N,) floats, with NaN for unknown values."""
    subject = f"The target function {get_function_name(function)}"
    table = _as_table(function(before, after), before, subject, "one number")
    if table.shape[1] > 1:
        raise InputError(f"{subject} must give one number for each particle, not {table.shape[1]}.")
    return table.to_numpy(float)[:, 0]


def _as_table(result: Any, frame: Frame, subject: str, expected_value: str) -> pd.DataFrame:
    """Validate `result`, and convert it to floats with NaN for non-finite values."""
    requirement = f"{subject} must give {expected_value} for each of the {len(frame):,} particles"
    try:
        table = pd.DataFrame(dict(result) if isinstance(result, Mapping) else result)
    except (TypeError, ValueError) as error:
        shape = getattr(result, "shape", None)
        actual = f"the shape {shape}" if shape else f"a {type(result).__name__}"
        raise InputError(f"{requirement}, not {actual}.") from error
    if len(table) != len(frame) or not table.shape[1]:
        actual = "None" if result is None else f"{len(table):,} rows of {table.shape[1]:,} columns"
        raise InputError(f"{requirement}, not {actual}.")
    for column, dtype in table.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(f"{subject} must give real numbers, but its {column!r} holds {dtype}.")
    precision = np.float32 if (table.dtypes == np.float32).all() else float
    values = table.to_numpy(precision, na_value=np.nan)
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=table.columns)
