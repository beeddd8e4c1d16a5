"""The base class of the pages that play a running simulation."""

from collections.abc import Callable, Sequence
from typing import Any

import param

from glassexplore.figures.spec import Figure
from glassexplore.particles import Frame
from glassexplore.ui.components.card import Card
from glassexplore.ui.components.live_plot import LivePlot
from glassexplore.ui.components.widgets import link_parameters
from glassexplore.ui.pages.base import Page
from glassexplore.ui.playback.player import Player
from glassexplore.ui.playback.screen import Screen
from glassexplore.ui.playback.segments import Cursor
from glassexplore.ui.playback.source import BufferedSegment, PlaybackSource


class LivePage(Page):
    """Plays the run that `settings` define, once a subclass has called `install_player`."""

    playing = param.Boolean(True)
    speed: Any = param.Selector(
        default=1.0,
        objects={"½ ×": 0.5, "1 ×": 1.0, "2 ×": 2.0, "4 ×": 4.0, "8 ×": 8.0},
        doc="How fast the run is played. It never changes the run itself.",
    )
    reset = param.Event(doc="Start the run again.")
    analysis = param.Parameter(doc="The results that the cards show; None while there are none.")
    error = param.String(doc="The message of the recording or analysis job that failed.")

    def install_player(self, source: PlaybackSource, card: Card) -> None:
        """Create `screen` and `player`, which plays `source` in `card`."""
        self.screen = Screen()
        self.player = Player(self.job_client, source, self.screen, card, self._on_player_error)
        self.active_settings: dict[str, Any] | None = None  # the settings of the run on the screen
        link_parameters(self.param.playing, self.screen.param.playing)
        self.screen.on("reset", lambda value: self.param.trigger("reset"))
        self.param.watch(lambda event: self.restart() if self.active_settings else None, "reset")
        self.param.watch(lambda event: self.player.flush(), "speed")

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments of the simulator."""
        raise NotImplementedError

    @property
    def current_segment(self) -> BufferedSegment | None:
        return self.player.buffer[0] if self.player.buffer else None

    @property
    def frame(self) -> Frame | None:
        """The frame on the screen, with positions quantized to 1/65,536 of the box."""
        if self.current_segment is None:
            return None
        return self.current_segment.segment.decode_frame(self.player.position.frame_index)

    def play(self) -> None:
        """Start the run of the current `settings`, unless it is already on the screen."""
        if self.settings != self.active_settings:
            self.restart()

    def restart(self) -> None:
        self.active_settings = self.settings
        self.param.update(analysis=None, error="")
        self.player.start(Cursor(tuple(self.active_settings.items())))

    def restart_analysis(self) -> None:
        """Discard and recompute the analysis. An error that left no segment is kept."""
        self.param.update(analysis=None, error="" if self.current_segment else self.error)
        self.player.reanalyze()

    def attach_screen_card(self) -> Card:
        """Add the screen's card, which all views share, to the current view and return it."""
        self.cards[self.player.card.title] = self.player.card
        return self.player.card

    def add_live_card(
        self,
        figure: Figure,
        plot: LivePlot | None = None,
        *,
        results: Sequence[str] = ("analysis",),
        partial: Callable[[], str] = str,
        immediate: bool = False,
    ) -> Card:
        """Add a card for `figure`, which is redrawn as the run plays.

        `figure.build_spec` receives the page parameters named in `results`, then
        `figure.parameters`. It returns a spec, None while its inputs are pending, or a message that
        says why there is no figure. New results update the card in place; a changed setting clears
        it first.

        The figure is drawn into `plot`, if given. With `immediate`, it bypasses the draw queue.
        `partial()` returns the status text of a provisional result, or "" for a final one.
        """
        card = self.blank_card(figure.title, figure.hint)
        card.keeps_zoom = True
        inputs, view = [*results, *figure.parameters], plot.draw if plot else None

        def draw_card() -> None:
            arguments = (getattr(self, name) for name in inputs)
            spec = figure.build_spec(*arguments) if self.analysis else self.error or None
            if spec is None:
                card.start_waiting()
            elif isinstance(spec, str):
                card.fail(spec)
            else:
                card.show_spec(spec, view=view, partial=partial(), shared=True)

        def refresh_card() -> None:
            if immediate or not self.analysis:
                draw_card()
            else:
                self.job_client.schedule_draw(card, draw_card)

        self.follow(card.start_waiting, *figure.parameters)
        self.follow(refresh_card, "error", *inputs)
        return card

    def close(self) -> None:
        super().close()
        self.player.stop()  # frees the large segments now, since the page is collected much later

    def _on_player_error(self, message: str) -> None:
        self.error = message
        if self.current_segment is None:
            self.player.card.fail(message)
        else:
            self.notify(message)
