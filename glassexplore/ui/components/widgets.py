"""Widgets generated from Param declarations."""

import html
import re
from decimal import Decimal
from typing import Any

import panel as pn
import panel_material_ui as mui
import param
from panel.custom import JSComponent

from glassexplore.ui.components.assets import STYLESHEET, read_assets
from glassexplore.ui.components.field import Field

_MAX_SLIDER_STEPS = 2000
_SELECT_STYLESHEET = read_assets("select.css")
_FULL_ROW_STYLE = {"grid-column": "1 / -1"}  # spans all columns of a multi-column control panel


class Tabs(JSComponent):
    label = param.String()
    choices = param.List(doc="Pairs of a value and its label.")
    value = param.String()

    _esm = read_assets("tabs.js")
    _stylesheets = [STYLESHEET]  # noqa: RUF012


def make_page_parameter(parameter: Any, **changes: Any) -> Any:
    """Copy a library `parameter` for a page, with its soft bounds as hard bounds.

    `changes` overrides attributes of the copy.
    """
    attributes = {"default": parameter.default, "label": parameter.label, "doc": parameter.doc}
    if isinstance(parameter, param.Number):
        attributes |= {"bounds": parameter.softbounds or parameter.bounds, "step": parameter.step}
    elif isinstance(parameter, param.Selector):
        attributes |= {"objects": dict(parameter.names) or list(parameter.objects)}
    return type(parameter)(**(attributes | changes))


def make_seed_parameter() -> param.Integer:
    return param.Integer(0, bounds=(0, 999_999), doc="The same seed gives the same run.")


def make_widget(parameter: Any, typed: bool = False, **options: Any) -> Any:
    """Return a widget linked both ways to `parameter`. A slider sets it on release.

    A number gets a text field instead of a slider if `typed` is set, or if it has no step or
    bounds.
    """
    options = {"sizing_mode": "stretch_width", "margin": (5, 12)} | options
    if isinstance(parameter, param.Event):
        return mui.Button.from_param(parameter, **({"variant": "outlined"} | options))
    if isinstance(parameter, param.Boolean):
        return mui.Switch.from_param(parameter, **(options | {"margin": (0, 12)}))
    if isinstance(parameter, param.Selector):  # Material's Select has no keyboard support
        defaults = {
            "stylesheets": [STYLESHEET, _SELECT_STYLESHEET],
            "description": _format_subscripts(parameter.doc or "") or None,
        }
        return pn.widgets.Select.from_param(parameter, **(defaults | options))
    if typed or not isinstance(parameter, param.Number):
        return Field(parameter, **options)
    is_integer = isinstance(parameter, param.Integer)
    low, high = parameter.get_soft_bounds()
    step = parameter.step or (1 if is_integer else None)
    if (
        not step
        or None in (low, high, parameter.default)
        or (high - low) / step > _MAX_SLIDER_STEPS
    ):
        return Field(parameter, **options)
    return _make_slider(parameter, mui.IntSlider if is_integer else mui.FloatSlider, step, options)


def make_tabs(parameter: Any, labels: dict[str, str], label: str) -> Tabs:
    """Return tabs linked to `parameter`. `labels` maps values to texts; `label` is for ARIA."""
    tabs = Tabs(label=label, choices=list(map(list, labels.items())), margin=0)
    link_parameters(parameter, tabs.param.value)
    return tabs


def link_parameters(first: Any, second: Any) -> None:
    """Keep two parameters equal, starting from the value of the first."""
    setattr(second.owner, second.name, getattr(first.owner, first.name))
    first.owner.param.watch(lambda event: setattr(second.owner, second.name, event.new), first.name)
    second.owner.param.watch(lambda event: setattr(first.owner, first.name, event.new), second.name)


def make_heading(text: str) -> pn.pane.HTML:
    """Return the heading of a group of controls."""
    styles = {"font-size": "12px", "font-weight": "700", "letter-spacing": ".06em", "opacity": ".7"}
    return pn.pane.HTML(
        html.escape(text.upper()), styles=styles | _FULL_ROW_STYLE, margin=(12, 12, 2, 12)
    )


def make_description(text: str, **options: Any) -> pn.pane.Markdown:
    """Return a pane for the Markdown `text`, which is not escaped and must not be user input."""
    styles = {"font-size": "14px"} | _FULL_ROW_STYLE
    return pn.pane.Markdown(_format_subscripts(text), styles=styles, margin=(0, 14), **options)


def _format_subscripts(markdown: str) -> str:
    return re.sub(
        r"\b(?:f_ext|t_w)\b", lambda match: match[0].replace("_", "<sub>") + "</sub>", markdown
    )


def _make_slider(parameter: Any, slider_class: Any, step: float, options: dict[str, Any]) -> Any:
    owner, name = parameter.owner, parameter.name
    decimals = max(0, -int(Decimal(str(step)).as_tuple().exponent))
    low, high = parameter.get_soft_bounds()
    defaults = {
        "label": parameter.label,
        "description": _format_subscripts(parameter.doc or ""),
        "format": "0." + "0" * decimals + "[00]" if decimals else "0[.]00",
        "tooltips": False,
        "size": "small",
    }
    value = getattr(owner, name)
    slider = slider_class(start=low, end=high, step=step, value=value, **(defaults | options))
    slider.margin = (0, 12)

    def on_release(event: Any) -> None:
        if event.new is not None and slider.start <= event.new <= slider.end:
            setattr(owner, name, round(event.new, 9))

    def sync_value(event: Any) -> None:
        # Also set value_throttled, or a release at the previous position would fire no event.
        with param.edit_constant(slider):
            slider.param.update(value=event.new, value_throttled=event.new)

    def sync_bounds(event: Any) -> None:
        slider.start, slider.end = parameter.get_soft_bounds()

    slider.param.watch(on_release, "value_throttled")
    owner.param.watch(sync_value, name)
    owner.param.watch(sync_bounds, name, what="bounds")
    return slider
