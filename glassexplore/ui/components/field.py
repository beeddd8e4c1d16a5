"""A text input for a number or string parameter.

Material's number inputs lock after Enter, round small values, and only log invalid ones.
"""

from contextlib import suppress
from typing import Any

import param
from panel.custom import JSComponent

from glassexplore.support.errors import InputError
from glassexplore.ui.components.assets import STYLESHEET, read_assets
from glassexplore.ui.query_string import parse_value, quote_text


class Field(JSComponent):
    """An input linked both ways to `parameter`. Invalid text is reverted, and `error` says why.

    Empty text sets the parameter's default, and None is shown as the `placeholder`.
    """

    label = param.String()
    help = param.String()
    placeholder = param.String()
    value = param.String(doc="The text in the field.")
    error = param.String()
    is_integer = param.Boolean(doc="Integers get decrement and increment buttons.")
    disabled = param.Boolean()

    _esm = read_assets("typeset.js", "field.js")
    _stylesheets = [STYLESHEET, read_assets("field.css")]  # noqa: RUF012

    def __init__(self, parameter: Any, **params: Any) -> None:
        defaults = {
            "label": parameter.label,
            "help": parameter.doc or "",
            "placeholder": "automatic" if parameter.default is None else "",
            "is_integer": isinstance(parameter, param.Integer),
        }
        super().__init__(**(defaults | params))
        self._parameter = parameter
        self.value = self._parameter_text
        self.param.watch(self._on_input, "value")
        parameter.owner.param.watch(self._sync_from_parameter, parameter.name)

    @property
    def _parameter_value(self) -> Any:
        return getattr(self._parameter.owner, self._parameter.name)

    @property
    def _parameter_text(self) -> str:
        if self._parameter_value is None:
            return ""
        return (
            f"{self._parameter_value:.12g}"
            if isinstance(self._parameter_value, float)
            else str(self._parameter_value)
        )

    def _sync_from_parameter(self, event: Any) -> None:
        self.param.update(value=self._parameter_text, error="")

    def _on_input(self, event: Any) -> None:
        if event.new == self._parameter_text:
            return
        try:
            self._set_from_text(event.new)
        except InputError as error:
            self.param.update(
                value=self._parameter_text, error=f"Not {quote_text(event.new)}: {error}."
            )
        else:
            self._sync_from_parameter(event)

    def _handle_msg(self, step: Any) -> None:
        lower_bound = self._parameter.get_soft_bounds()[0] or 0
        with suppress(InputError):  # stepping stops at the bounds
            self._set_from_text(
                str(lower_bound if self._parameter_value is None else self._parameter_value + step)
            )

    def _set_from_text(self, text: str) -> None:
        value = parse_value(self._parameter, text, soft=True) if text else self._parameter.default
        setattr(self._parameter.owner, self._parameter.name, value)
