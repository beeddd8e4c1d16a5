"""Generates the Python source code that evaluates expression trees."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from glassexplore.figures.expression import (
    PROGRESS,
    Attribute,
    BinaryOperation,
    Call,
    Expression,
    FreeVariable,
    Item,
    Mutation,
    PrecomputedValue,
    WithSetup,
)
from glassexplore.support.public_api import MODULE_PATHS, PACKAGE, find_public_name

_LINE_LENGTH = 100
_INDENT = "    "
_IMPORT_ALIASES = {PACKAGE: "gx", "numpy": "np"}


class Script:
    """Collects statements and their imports.

    Each distinct named expression is assigned once. A different one with the same name gets a
    numeric suffix, so no variable is ever reassigned.
    """

    def __init__(self) -> None:
        self._packages: set[str] = set()
        self._imported_names: dict[str, set[str]] = defaultdict(set)  # by module
        self._lines: list[str] = []
        self._variables: dict[tuple[str, str], str] = {}  # by requested name and definition

    def __str__(self) -> str:
        imports = [f"import {name} as {_IMPORT_ALIASES[name]}" for name in sorted(self._packages)]
        for module, names in sorted(self._imported_names.items()):
            imports.append(f"from {module} import {', '.join(sorted(names))}")
        return "\n".join([*imports, "", *self._lines]).strip() + "\n"

    def add(self, *lines: str) -> None:
        self._lines += lines

    def assign(self, variable: str, expression: Expression) -> None:
        if expression.name:
            self.add(f"{variable} = {self._format_value(expression)}")
        else:
            self.add(self._format_assignment(variable, expression))

    def _format_value(self, value: Any) -> str:
        """Source for `value`. The statements and imports that it depends on are added."""
        if isinstance(value, Expression):
            if value.name or _needs_statement(_unwrap(value)):
                return self._define_variable(value)
            return self._format_expression(_unwrap(value))
        if type(value) is list:
            source = f"[{', '.join(map(self._format_value, value))}]"
            if all(isinstance(entry, Real) for entry in value):  # no string to break
                return textwrap.fill(source, _LINE_LENGTH - 8, subsequent_indent=2 * _INDENT)
            return source
        if type(value) is tuple:
            return f"({', '.join(map(self._format_value, value))}{',' * (len(value) == 1)})"
        if isinstance(value, np.generic):
            return self._format_value(value.item())
        if isinstance(value, float) and not np.isfinite(value):
            return f"float('{value}')"
        if inspect.ismethod(value):
            return f"{self._format_value(value.__self__)}.{value.__name__}"
        if callable(value):
            return self._import_name(value)
        if is_dataclass(value) or isinstance(value, tuple):
            return self._import_name(type(value)) + repr(value).removeprefix(type(value).__name__)
        return repr(value)

    def _define_variable(self, expression: Expression) -> str:
        name = expression.name or "result"
        key = name, self._format_assignment(name, expression)
        if key not in self._variables:
            candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
            variable = next(c for c in candidates if c not in self._variables.values())
            self._variables[key] = variable
            self.add(key[1] if variable == name else self._format_assignment(variable, expression))
        return self._variables[key]

    def _format_assignment(self, variable: str, expression: Expression) -> str:
        expression = _unwrap(expression)
        if isinstance(expression, Mutation):
            creation = self._format_assignment(variable, expression.constructor)
            arguments = ", ".join(self._format_arguments(expression.args, {}))
            return f"{creation}\n{variable}.{expression.method_name}({arguments})"
        if isinstance(expression, WithSetup):
            setup = self._format_expression(expression.setup)
            return f"{setup}\n{self._format_assignment(variable, expression.result)}"
        target = f"*_, {variable} = " if expression.is_progressive else f"{variable} = "
        if not isinstance(expression, Call):
            return target + self._format_expression(expression)
        function = self._format_value(expression.function)
        arguments_list = self._format_arguments(expression.args, expression.kwargs)
        line = f"{target}{function}({', '.join(arguments_list)})"
        if len(line) <= _LINE_LENGTH or not arguments_list:
            return line
        return "\n".join([f"{target}{function}(", *(f"{_INDENT}{a}," for a in arguments_list), ")"])

    def _format_expression(self, expression: Expression) -> str:
        match expression:
            case FreeVariable():
                return expression.identifier
            case Attribute():
                return f"{self._format_operand(expression.owner)}.{expression.attribute_name}"
            case Item(index=slice(start=None, step=None) as index):
                return f"{self._format_operand(expression.owner)}[:{index.stop}]"
            case Item():
                owner = self._format_operand(expression.owner)
                return f"{owner}[{self._format_value(expression.index)}]"
            case BinaryOperation():
                left, right = map(self._format_operand, (expression.left, expression.right))
                return f"{left} {expression.symbol} {right}"
            case Call():
                function = self._format_value(expression.function)
                arguments = self._format_arguments(expression.args, expression.kwargs)
                return f"{function}({', '.join(arguments)})"
        raise TypeError(f"Cannot generate code for a {type(expression).__name__}.")

    def _format_operand(self, value: Any) -> str:
        source = self._format_value(value)
        is_inline_operation = isinstance(_unwrap(value), BinaryOperation) and not value.name
        return f"({source})" if is_inline_operation else source

    def _format_arguments(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> list[str]:
        positional = [self._format_value(value) for value in args if value is not PROGRESS]
        return positional + [
            f"{name}={self._format_value(value)}"
            for name, value in kwargs.items()
            if value is not PROGRESS
        ]

    def _import_name(self, value: Any) -> str:
        """Add the import for a function or class, and return the name to use for it."""
        path = find_public_name(value) or f"{value.__module__}.{value.__name__}"
        package, _, rest = path.partition(".")
        if package in _IMPORT_ALIASES and path not in MODULE_PATHS:
            self._packages.add(package)
            return f"{_IMPORT_ALIASES[package]}.{rest}"
        module, _, name = path.rpartition(".")
        if module != "builtins":
            self._imported_names[module].add(name)
        return name


def _unwrap(value: Any) -> Any:
    """The expression to print for `value`."""
    while isinstance(value, PrecomputedValue):
        value = value.expression
    return value


def _needs_statement(expression: Expression) -> bool:
    return expression.is_progressive or isinstance(expression, Mutation | WithSetup)
