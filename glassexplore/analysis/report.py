"""The result of training or applying a model on a user's runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.analysis.scoring import format_verdict, format_with_spread
from glassexplore.learn.explain.explanation import to_shap_table
from glassexplore.learn.protocol import Explainable, NeighborModel, get_targets
from glassexplore.particles import Frame, Trajectory
from glassexplore.support.errors import InputError

Runs = Frame | Sequence[Frame] | Iterable[Sequence[Frame]]


@dataclass(frozen=True, eq=False)
class Report:
    model: Any  # of the protocol `Model`
    target: str  # "d2min", "events", the user's "own" or "own events", "age" (a class) or "log_age"
    split: str  # a description of the split into training and test
    scores: pd.DataFrame  # on the test frames: the model, then its baselines
    samples: pd.DataFrame  # features of some test particles or frames, to explain
    tested: pd.DataFrame  # truth and prediction: for each test frame (age), or particle of `frame`
    frame: Frame | None = None
    by_part: pd.DataFrame | None = None  # the scores of each fold, or of each test run or block
    judged_by: str = ""  # the score that the verdict rests on; by default the first
    no_verdict: str = ""  # why there is no verdict; empty if there is one

    @property
    def spread(self) -> pd.DataFrame:
        """The standard deviation of each of `scores` over folds, or over test runs or blocks."""
        if self.by_part is None:
            return self.scores * np.nan
        return self.by_part.groupby("predictor").std().reindex_like(self.scores)

    @property
    def verdict(self) -> str:
        """Whether the model beats its best baseline by more than the larger of their spreads."""
        if self.no_verdict:
            return self.no_verdict
        name = self.judged_by or self.scores.columns[0]
        return format_verdict(self.scores[name], self.spread[name])

    def table(self) -> pd.DataFrame:
        """`scores` with each one's spread in the next column."""
        joined = self.scores.join(self.spread.add_suffix(" spread"))
        return joined[[name + suffix for name in self.scores for suffix in ("", " spread")]]

    def readable(self) -> pd.DataFrame:
        """`scores` as text, such as "0.812 ± 0.020"."""
        spread = self.spread
        text = {
            name: map(format_with_spread, self.scores[name], spread[name], strict=True)
            for name in spread
        }
        return pd.DataFrame({name: list(cells) for name, cells in text.items()}, spread.index)

    def shap_rounds(self) -> Iterator[xr.Dataset]:
        """Yield successive estimates of the SHAP values of `samples`."""
        self._require_explainable()
        if len(get_targets(self.model)) > 1:
            return self.model.explain(self.samples, self.target)
        return self.model.explain(self.samples)

    def shap(self, rounds: int = 2) -> pd.DataFrame:
        """SHAP values in the shape of `samples`. `gx.shap_explanation` takes them."""
        *_, estimate = islice(self.shap_rounds(), max(rounds, 1))
        return to_shap_table(estimate, self.samples.index)

    def partial_dependence(self, feature: str) -> pd.Series:
        """The mean prediction by the value of `feature`."""
        self._require_explainable()
        if len(get_targets(self.model)) > 1:
            return self.model.partial_dependence(feature, self.target, self.samples)
        return self.model.partial_dependence(feature)

    def influence(self, particle: int | None = None) -> pd.DataFrame:
        """Each neighbour's contribution to a graph network's prediction for `particle`.

        `particle` is a row of `frame`, by default the one with the highest prediction.
        """
        if not isinstance(self.model, NeighborModel) or self.frame is None:
            raise InputError("Only a graph network has the influence of neighbours. Use `shap`.")
        particle = int(self.tested.prediction.idxmax()) if particle is None else particle
        return self.model.influence(self.model.features(self.frame), particle, self.target)

    def _require_explainable(self) -> None:
        if not isinstance(self.model, Explainable):
            message = f"{type(self.model).__name__} has no SHAP values and no partial dependence."
            if isinstance(self.model, NeighborModel):
                message += " `influence` shows which neighbours mattered."
            raise InputError(message)

    def __repr__(self) -> str:
        table = [] if self.scores.empty else [self.readable().to_string()]
        return "\n".join([self.split, *table, self.verdict])

    def _repr_html_(self) -> str:
        table = "" if self.scores.empty else self.readable().to_html()
        return f"<p>{escape(self.split)}</p>{table}<p>{escape(self.verdict)}</p>"


def as_runs(runs: Runs) -> list[Trajectory]:
    """Convert one run or several to a list of trajectories."""
    items: list[Any] = [runs] if isinstance(runs, Frame | Trajectory) else list(runs)
    if not items:
        raise InputError("runs must contain at least one frame, got no frames.")
    if not all(isinstance(run, Frame | Iterable) and not isinstance(run, str) for run in items):
        raise InputError(
            "runs must be a sequence of frames, or several such sequences. Open a file with "
            "gx.read."
        )
    return [Trajectory.of(run) for run in ([items] if isinstance(items[0], Frame) else items)]
