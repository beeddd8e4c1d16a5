"""Requests the Foam page's models, which are either shipped or trained live."""

from collections.abc import Callable

from glassexplore.figures.expression import PROGRESS, Call, GeneratorCall
from glassexplore.figures.foam.analysis import ModelPair
from glassexplore.settings.foam import ANY_PRESET, PAPER_MODELS
from glassexplore.ui.jobs.client import JobCallbacks
from glassexplore.ui.pages.foam import jobs
from glassexplore.ui.pages.foam.state import FoamPageState


class ModelProvider:
    """Holds the latest `models` or their job's `error`, independently of the run on the screen.

    `on_change` is called for the first and the final models, and on failure. Intermediate models
    take effect with the next segment.
    """

    def __init__(self, page: FoamPageState, on_change: Callable[[], None]) -> None:
        self._page, self._on_change = page, on_change
        self._requested_call: Call | None = None
        self.models: ModelPair | None = None
        self.error: str | None = None

    def update_request(self) -> bool:
        """Request the models for the page's settings. Return whether the request has changed."""
        page, call = self._page, self._make_model_call()
        if call == self._requested_call:
            return False
        self._requested_call, self.models, self.error, page.training = call, None, None, None
        page.job_client.cancel(self)
        if call:
            callbacks = JobCallbacks(self._on_models, self._on_error)
            page.job_client.request(self, call, callbacks, shared=True, heavy=page.trains_live)
        return True

    def _make_model_call(self) -> Call | None:
        page = self._page
        if page.view in ("Perturb", "Flow", "Landscape"):
            return None
        if not page.trains_live:
            preset = page.preset if page.model in PAPER_MODELS else ANY_PRESET
            return Call(jobs.load_shipped_models, page.model, page.lag, preset)
        # Outside the "Train" view, all seeds share one trained model, as they do a shipped one.
        settings = page.settings | ({} if page.view == "Train" else {"seed": 0})
        return GeneratorCall(
            jobs.train_models, page.model, page.lag, page.frames, settings, PROGRESS
        )

    def _on_models(self, models: ModelPair) -> None:
        is_first, self.models = self.models is None, models
        self._page.training = models if models.training_step else None
        if is_first or not models.training_status:
            self._on_change()

    def _on_error(self, message: str) -> None:
        self.models, self.error, self._page.training = None, message, None
        self._on_change()
