"""Conversion of parameter values to and from text: URL queries and typed input."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import param

from glassexplore.support.errors import InputError
from glassexplore.ui.compat import ValidatedString

_MAX_LISTED_CHOICES = 10  # in an error message
_MAX_QUOTED_LENGTH = 30
_UNKNOWN_CHOICE_REASON = "there is no such choice"


class LinkText(ValidatedString):
    """A string parameter that is included in URLs. Subclasses define the valid values."""

    @staticmethod
    def normalize(text: str) -> str:
        """Return the canonical form of `text`, or raise an InputError with the expected form."""
        raise NotImplementedError

    def check_text(self, text: str) -> None:
        self.normalize(text)


class LinkableViewer(pn.viewable.Viewer):
    """A viewer that takes untrusted parameter values without changing class-level state."""

    def __init__(self, **params: Any) -> None:
        # Param's constructor would add a new choice to the class, which all sessions share.
        unchecked = {
            name: params.pop(name)
            for name in list_unchecked_selectors(type(self))
            if name in params
        }
        try:
            super().__init__(**params)
        except ValueError as error:
            raise InputError(str(error)) from error
        with param.discard_events(self):
            self.param.update(unchecked)


def list_unchecked_selectors(owner_class: type[param.Parameterized]) -> list[str]:
    """Return the names of Selectors that accept any value, as their choices depend on data."""
    return [
        name
        for name, parameter in owner_class.param.objects(False).items()
        if isinstance(parameter, param.Selector) and not parameter.check_on_set
    ]


def list_link_parameters(owner: param.Parameterized | type[param.Parameterized]) -> list[str]:
    """Return the names in URLs: booleans, numbers, Selectors and LinkTexts of precedence ≥ 0."""
    return [
        name
        for name, parameter in owner.param.objects("existing").items()
        if isinstance(parameter, param.Boolean | param.Number | param.Selector | LinkText)
        and not isinstance(parameter, param.Event | param.ListSelector)
        and not parameter.constant
        and (parameter.precedence or 0) >= 0
    ]


def to_query(owner: param.Parameterized) -> dict[str, str]:
    values = {name: getattr(owner, name) for name in list_link_parameters(owner)}
    return {name: _format_value(value) for name, value in values.items() if value not in (None, "")}


def from_query(
    owner: param.Parameterized | type[param.Parameterized], query: Mapping[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """Return the valid parameter values in `query`, and an error message for each invalid one."""
    values, errors = {}, []
    for name in list_link_parameters(owner):
        if name in query:
            try:
                values[name] = parse_value(owner.param[name], query[name])
            except InputError as error:
                errors.append(_format_link_error(name, query[name], str(error)))
    return values, errors


def defer_choice_validation(
    owner: param.Parameterized, query_values: Mapping[str, Any], on_error: Callable[[str], None]
) -> None:
    """Call `on_error` if a value in `query_values` is not among its Selector's later choices."""
    unvalidated = {
        name: query_values[name]
        for name in list_unchecked_selectors(type(owner))
        if name in query_values
    }

    def on_choices_changed(event: Any) -> None:
        text = unvalidated.pop(event.name, None)
        if text is not None and text not in list(owner.param[event.name].objects):
            on_error(_format_link_error(event.name, text, _UNKNOWN_CHOICE_REASON))

    owner.param.watch(on_choices_changed, list(unvalidated), what="objects", onlychanged=False)


def quote_text(text: str) -> str:
    ellipsis = "…" if len(text) > _MAX_QUOTED_LENGTH else ""
    return f"“{text[:_MAX_QUOTED_LENGTH]}{ellipsis}”"


def parse_value(parameter: Any, text: str, soft: bool = False) -> Any:
    """Parse `text` as a value of `parameter`, or raise an InputError with the expected form.

    With `soft`, a number must be within the parameter's soft bounds.
    """
    if isinstance(parameter, param.Number):
        return _parse_number(
            parameter, text, parameter.get_soft_bounds() if soft else parameter.bounds
        )
    if isinstance(parameter, param.Boolean):
        return _parse_choice([False, True], text)
    if isinstance(parameter, param.Selector) and parameter.check_on_set:
        return _parse_choice(parameter.objects, text)
    return parameter.normalize(text) if isinstance(parameter, LinkText) else text


def _format_link_error(name: str, text: str, reason: str) -> str:
    return f"The link sets {name} to {quote_text(text)}, but {reason}. It is back at its default."


def _format_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _parse_choice(choices: list[Any], text: str) -> Any:
    by_text = {_format_value(choice): choice for choice in choices if choice is not None}
    for choice_text, choice in by_text.items():
        if choice_text.lower() == text.lower():
            return choice
    if len(by_text) > _MAX_LISTED_CHOICES:
        raise InputError(_UNKNOWN_CHOICE_REASON)
    raise InputError(f"it must be one of {', '.join(by_text)}")


def _parse_number(parameter: Any, text: str, bounds: Any) -> float:
    is_integer = isinstance(parameter, param.Integer)
    try:
        number = int(text) if is_integer else float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < math.inf:
        raise InputError(f"it must be a {'whole number' if is_integer else 'number such as 0.5'}")
    low, high = bounds or (None, None)
    includes_low, includes_high = parameter.inclusive_bounds
    if low is not None and (number < low or (number == low and not includes_low)):
        raise InputError(f"it must be {'at least' if includes_low else 'above'} {low:,.12g}")
    if high is not None and (number > high or (number == high and not includes_high)):
        raise InputError(f"it must be {'at most' if includes_high else 'below'} {high:,.12g}")
    return number
