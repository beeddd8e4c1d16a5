"""The sliders that edit the protocol of a running glass, and follow it during playback."""

from collections.abc import Callable
from typing import Any

from glassexplore.settings.protocol import QUANTITIES
from glassexplore.studies.age.protocol import make_schedule
from glassexplore.support.errors import InputError
from glassexplore.ui.pages.glass.state import CONDITION_PARAMETERS, GlassPageState
from glassexplore.ui.pages.glass.timeline import insert_jump, round_up_time

_QUANTITY_BY_PARAMETER = dict(zip(CONDITION_PARAMETERS, QUANTITIES, strict=True))


class ProtocolSliders:
    """Calls `branch_run(protocol, time)` when the user moves a slider at simulation time `time`."""

    def __init__(self, page: GlassPageState, branch_run: Callable[[str, float], None]) -> None:
        self.page, self._branch_run = page, branch_run
        self._time = 0.0
        self._is_syncing = False  # distinguishes updates by `show_conditions` from the user's
        page.param.watch(self._on_slider_moved, list(CONDITION_PARAMETERS))
        self.show_conditions(0.0)

    def show_conditions(self, time: float) -> None:
        """Set the sliders to the protocol's values at `time`, the time on the screen."""
        self._time, self._is_syncing = time, True
        try:
            conditions = make_schedule(self.page.settings).get_conditions(time)
            values = (round(value, 3) for value in conditions)
            self.page.param.update(dict(zip(CONDITION_PARAMETERS, values, strict=True)))
        finally:
            self._is_syncing = False

    def _on_slider_moved(self, *events: Any) -> None:
        if self._is_syncing:
            return
        protocol, time = self.page.protocol, round_up_time(self._time)
        try:
            for event in events:
                protocol = insert_jump(
                    protocol, _QUANTITY_BY_PARAMETER[event.name], event.new, time
                )
        except InputError as error:
            self.page.notify(f"The glass stays as it is: {error}.")
            return self.show_conditions(self._time)
        self._time = time
        self._branch_run(protocol, time)
