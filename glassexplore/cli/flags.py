"""Command-line flags generated from Param settings classes."""

from dataclasses import field, make_dataclass
from typing import Annotated, Any, Literal

import param
from cyclopts import Parameter

from glassexplore.settings.base import Settings


def make_flags_type(settings: type[Settings]) -> Any:
    """Return the annotation of a command argument: a dataclass with a flag per setting."""
    fields = []
    for name in settings.get_names():
        parameter = settings.param[name]
        default, value_type = parameter.default, _get_python_type(parameter)
        value_type = value_type | None if default is None else value_type
        is_list = isinstance(parameter, param.List)
        flag = Parameter(help=parameter.doc, consume_multiple=is_list or None, negative_iterable=())
        fields.append(
            (
                name,
                Annotated[value_type, flag],
                field(default_factory=default.copy) if is_list else default,
            )
        )
    flags = make_dataclass(f"{settings.__name__}Flags", fields, frozen=True)
    flags.__module__ = __name__  # cyclopts does not expand classes of the standard library
    return Annotated[flags | None, Parameter(name="*")]


def _get_python_type(parameter: param.Parameter) -> Any:
    if isinstance(parameter, param.Selector):
        return Literal[tuple(parameter.objects)]
    if isinstance(parameter, param.List):
        return list[float]
    if isinstance(parameter, param.NumericTuple):
        return tuple[(float,) * parameter.length]  # type: ignore[misc, operator]
    scalar_types = {param.Boolean: bool, param.String: str, param.Integer: int}
    return scalar_types.get(type(parameter), float)
