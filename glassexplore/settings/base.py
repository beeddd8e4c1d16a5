"""The base class of settings, and the validation of their names and values."""

import inspect
import math
import reprlib
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from numbers import Integral, Real
from typing import Any

import param

from glassexplore.support.errors import InputError

POSITIVE: dict[str, Any] = {"bounds": (0, None), "inclusive_bounds": (False, True)}


class Settings(param.Parameterized):
    """A group of settings. An unknown name or an invalid value raises `InputError`.

    A parameter's `bounds` are what the library accepts; its `softbounds` are a slider's range.
    """

    def __init__(self, **values: Any) -> None:
        _check_names(values, self.get_names())
        super().__init__(**values)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name not in self.get_names():
            super().__setattr__(name, value)
            return
        parameter = type(self).param[name]
        # Param accepts NaN and infinity, and treats a callable as a generator of values.
        if callable(value) or _has_nonfinite_number(value):
            raise _make_value_error(name, value, parameter)
        try:
            super().__setattr__(name, value)
        except TypeError, ValueError:
            raise _make_value_error(name, value, parameter) from None

    @classmethod
    def get_names(cls) -> list[str]:
        """Return the names of the settings, without Param's built-in `name`."""
        return [name for name in cls.param if name != "name"]

    def to_dict(self) -> dict[str, Any]:
        """Return the value of each setting by name."""
        return {name: getattr(self, name) for name in self.get_names()}


def validate_keywords[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` so that an unknown keyword raises an InputError with the valid ones."""
    # A method's annotations may name its class, which does not exist yet.
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    valid_names = set(signature.parameters) - {"self", "cls"}

    @wraps(function)
    def call_validated(*args: P.args, **keywords: P.kwargs) -> R:
        _check_names(keywords, valid_names)
        return function(*args, **keywords)

    return call_validated


def _check_names(names: Iterable[str], valid_names: Collection[str]) -> None:
    for name in names:
        if name not in valid_names:
            raise InputError(
                f"There is no setting {name!r}. The settings are: {', '.join(sorted(valid_names))}."
            )


def _has_nonfinite_number(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(
        isinstance(item, Real) and not isinstance(item, Integral) and not math.isfinite(item)
        for item in items
    )


def _make_value_error(name: str, value: Any, parameter: param.Parameter) -> InputError:
    value_text = str(value) if isinstance(value, Real) else reprlib.repr(value)
    return InputError(f"{name} must be {_describe_valid_values(parameter)}, got {value_text}.")


def _describe_valid_values(parameter: Any) -> str:
    match parameter:
        case param.Selector():
            return f"one of {', '.join(map(repr, parameter.objects))}"
        case param.Boolean():
            return "True or False"
        case param.Integer():
            return f"an integer{_describe_bounds(parameter)}"
        case param.Number():
            return f"a finite number{_describe_bounds(parameter)}"
        case param.NumericTuple():
            return f"a tuple of {parameter.length} finite numbers"
        case param.List():
            min_length = parameter.bounds[0] if parameter.bounds else 0
            return f"a list of {f'{min_length} or more ' if min_length else ''}finite numbers"
        case param.String():
            return "a string"
    return f"a valid {type(parameter).__name__.lower()}"


def _describe_bounds(parameter: Any) -> str:
    """Return the bounds of a numeric `parameter` with a leading space, or "" if it has none."""
    low, high = (
        None if bound is None else format(bound, "," if isinstance(bound, int) else "g")
        for bound in parameter.bounds or (None, None)
    )
    includes_low, includes_high = parameter.inclusive_bounds
    if low and high and includes_low and includes_high:
        return f" from {low} to {high}"
    limits = []
    if low:
        limits.append(f" of at least {low}" if includes_low else f" greater than {low}")
    if high:
        limits.append(f" no greater than {high}" if includes_high else f" less than {high}")
    return " and".join(limits)
