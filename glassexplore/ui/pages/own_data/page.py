"""The page for a user's simulation or experiment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import panel as pn
import param

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.figures.spec import Figure, list_parameters
from glassexplore.figures.user_data import measures, models, order
from glassexplore.figures.user_data.context import AnalysisContext
from glassexplore.support.errors import InputError
from glassexplore.ui.components.transfer import Downloads
from glassexplore.ui.components.widgets import make_heading
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.own_data import exports
from glassexplore.ui.pages.own_data.controls import READ_SETTING_NAMES, get_control_groups
from glassexplore.ui.pages.own_data.file_input import FileInput
from glassexplore.ui.pages.own_data.settings import DEFAULT_COLORING, FILE_DEFAULTS, OwnDataSettings
from glassexplore.ui.pages.own_data.sources import format_source_name
from glassexplore.ui.pages.own_data.stages import StageCache

_SELECTORS = ("frame", "pair", "color_by")  # shown above the cards; a change redraws its cards
_PLACEHOLDERS = {"length_unit": "as in 0.13 µm", "time_unit": "as in 0.1 s or 30 fps"}
_PARTICLE_MAPS = (
    measures.draw_snapshot,
    measures.draw_d2min,
    measures.draw_neighbor_change,
    order.draw_voronoi_cells,
    order.draw_psi6,
    models.draw_truth,
    models.draw_prediction,
)
_NO_SOURCE_MESSAGE = "Drop a trajectory above, or try the example."


class OwnDataPage(OwnDataSettings):
    """Analyses uploads or, from Python, any `source` that `gx.read` accepts."""

    title = "Your data"

    view = param.Selector(objects=[*measures.FIGURES, "Learn"])
    source = param.Parameter(precedence=-1)
    pending_status = param.String(precedence=-1, doc="Status of a pending upload or example.")
    example = param.Event(label="Try an example")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.file_input = FileInput(self.job_client, self.param.update)
        self.file_input.upload.current = format_source_name(self.source)
        self._stage_cache = StageCache()
        self._context: AnalysisContext | None = None  # None until it is computed
        self._analysis_downloads = Downloads(
            self.job_client, exports.ANALYSIS_EXPORTS, lambda: self._context
        )
        self._model_downloads = Downloads(
            self.job_client, exports.MODEL_EXPORTS, lambda: self._context
        )
        for name, placeholder in _PLACEHOLDERS.items():
            self.widget(name, placeholder=placeholder)
        # Outside the tabs, so that the file name stays visible and an upload survives a tab change.
        example = self.widget("example", sizing_mode="fixed", margin=(0, 0, 0, 8), align="center")
        files = pn.Row(
            self.file_input.upload, example, sizing_mode="stretch_width", margin=(6, 0, 0, 0)
        )
        self.main.insert(1, files)
        self.param.watch(self._reset_file_settings, ["source", *FILE_DEFAULTS], onlychanged=False)
        self.param.watch(lambda event: self.file_input.load_example(), "example")
        self._card_layout_key = self.task, self.uses_graph
        self.param.watch(self._rebuild_if_layout_changed, ["task", "estimator", "model"])

    def controls(self, view: str) -> Sequence[Any]:
        controls: list[Any] = []
        for title, names in get_control_groups(view, self.task, self.uses_graph).items():
            controls += [make_heading(title), *names]
        if view != "Data":
            controls += [
                make_heading("Download"),
                self._model_downloads if view == "Learn" else self._analysis_downloads,
            ]
        return controls

    def section(self, view: str) -> Sequence[Any]:
        for figure in self._list_figures():
            self.blank_card(figure.title, figure.hint, wide=figure.wide)
        self._context, self._card_layout_key = None, (self.task, self.uses_graph)
        selectors = [name for name in list_parameters(self._list_figures()) if name in _SELECTORS]
        for name in selectors:
            self.follow(partial(self._draw_cards, name), name)
        self.follow(
            self._refresh,
            "source",
            "pending_status",
            *{*READ_SETTING_NAMES, *self._list_visible_settings()},
        )
        return [*map(self.widget, selectors), *self.cards.values()]

    def close(self) -> None:
        super().close()
        self.file_input.discard_unless(None)
        self._stage_cache, self._context = StageCache(), None

    def _list_figures(self) -> list[Figure]:
        figures = measures.FIGURES.get(self.view) or models.select_figures(
            self.task, self.uses_graph
        )
        return list(figures.values())

    def _list_visible_settings(self) -> list[str]:
        return list(chain(*get_control_groups(self.view, self.task, self.uses_graph).values()))

    def _rebuild_if_layout_changed(self, *events: Any) -> None:
        if self._opened and self._card_layout_key != (self.task, self.uses_graph):
            self.rebuild()

    def _reset_file_settings(self, *events: Any) -> None:
        """Reset per-file settings when `source` changes, except those set in the same update."""
        events_by_name = {event.name: event for event in events}
        if "source" not in events_by_name or events_by_name["source"].old is self.source:
            return
        self.file_input.upload.current, self._stage_cache = (
            format_source_name(self.source),
            StageCache(),
        )
        defaults = {
            name: value for name, value in FILE_DEFAULTS.items() if name not in events_by_name
        }
        if self.source is not None:
            self.file_input.discard_unless(self.source)
            self.pending_status = ""
        if events_by_name["source"].old is not None:
            self.param.update(defaults)

    def _refresh(self) -> None:
        """Request the `AnalysisContext` of the current view; its arrival redraws the cards."""
        self._context = None
        self.job_client.cancel(self)
        for name in _SELECTORS:
            self.widget(name).visible = False
        for card in self.cards.values():
            card.start_waiting(self.pending_status or "Computing")
            if self.source is None and not self.pending_status:
                card.show(_NO_SOURCE_MESSAGE)
        if self.source is None:
            return
        try:
            options = self.collect_options(self._list_visible_settings())
        except InputError as error:
            return self._show_error(str(error))
        job = Call(
            self._stage_cache.compute_context,
            self.view,
            self.source,
            self.several,
            options,
            PROGRESS,
        )
        callbacks = JobCallbacks(self._on_context_ready, self._show_error, self._report_progress)
        self.job_client.request(self, job, callbacks, heavy=self.view == "Learn")

    def _on_context_ready(self, context: AnalysisContext) -> None:
        counts = {"frame": len(context.runs[0].value)}
        if context.analysis:
            counts["pair"] = len(context.analysis.value.pairs)
        for name, count in counts.items():
            setattr(self, name, max(0, min(getattr(self, name), count - 1)))
            self.param[name].softbounds = None
            self.param[name].bounds = (0, max(count - 1, 1))
            self.widget(name).visible = count > 1
        self._update_color_options(context.property_names)
        self._context = context
        self._draw_cards()

    def _update_color_options(self, names: tuple[str, ...]) -> None:
        selected = self.color_by if self.color_by in names else ""
        self.param.color_by.objects = DEFAULT_COLORING | {name: name for name in names}
        self.color_by = selected
        self.widget("color_by").visible = bool(names)

    def _draw_cards(self, selector: str = "") -> None:
        """Redraw the cards that depend on `selector` or, by default, all cards."""
        if self._context is None:
            return
        context = replace(
            self._context,
            frame=self.frame,
            pair=self.pair,
            wavenumber=self.wavenumber,
            color_by=self.color_by,
        )
        for figure in self._list_figures():
            if selector and selector not in figure.parameters:
                continue
            card, spec = self.cards[figure.title], context.get_spec(figure)
            if figure in _PARTICLE_MAPS and context.particle_count > exports.MAX_DRAWN_PARTICLES:
                card.fail(exports.TOO_MANY_PARTICLES_MESSAGE)
            elif isinstance(spec, str):
                card.show(spec)
            else:
                card.show_spec(spec)

    def _show_error(self, reason: str) -> None:
        for card in self.cards.values():
            card.fail(reason)

    def _report_progress(self, fraction: float, task: str) -> None:
        for card in self.cards.values():
            card.report_progress(fraction, task)
