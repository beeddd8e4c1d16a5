"""A HoloViews pane that renders with Bokeh, and can inherit the zoom of another."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bokeh.models import Range1d

from glassexplore.plots.common.backend import use_bokeh_backend
from glassexplore.ui.compat import RenderHookPane


class _Zoom(NamedTuple):
    axis_labels: tuple[str, ...]  # the zoom applies only to a plot with the same labels
    ranges: dict[str, dict[str, Any]]  # start and end of each range that the user has changed


class PlotPane(RenderHookPane):
    _figure: Any = None
    _inherited_zoom: _Zoom | None = None

    def copy_zoom(self, previous: PlotPane) -> None:
        """Start at the user's zoom of `previous`. Reset still restores this plot's full range."""
        self._inherited_zoom = (
            _read_zoom(previous._figure) if previous._figure else previous._inherited_zoom
        )

    def render_plot(self, render: Callable[[], Any]) -> Any:
        with use_bokeh_backend():
            plot = render()
        self._figure = plot.state
        zoom = self._inherited_zoom
        if zoom and zoom.axis_labels == _read_zoom(self._figure).axis_labels:
            for name, limits in zoom.ranges.items():
                getattr(self._figure, name).update(**limits)
        return plot


def _read_zoom(figure: Any) -> _Zoom:
    all_ranges = {name: getattr(figure, name) for name in ("x_range", "y_range")}
    ranges = {
        name: {"start": axis_range.start, "end": axis_range.end}
        for name, axis_range in all_ranges.items()
        if isinstance(axis_range, Range1d)
        and (axis_range.start, axis_range.end) != (axis_range.reset_start, axis_range.reset_end)
    }
    return _Zoom(tuple(axis.axis_label for axis in figure.axis), ranges)
