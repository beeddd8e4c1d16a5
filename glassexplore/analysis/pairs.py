"""The frame pairs of a user's runs, with their features and targets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glassexplore.analysis.measurement import Analysis, analyze
from glassexplore.analysis.report import Runs, as_runs
from glassexplore.features.custom import FeatureFunction
from glassexplore.features.general import (
    FOAM_CUTOFF,
    Features,
    FeatureSpec,
    make_particle_spec,
    split_names_and_functions,
)
from glassexplore.learn.training.examples import Pair, is_usable_pair
from glassexplore.learn.training.outcomes import TARGETS, Target, measure_target
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.structure import compute_neighbor_distance, select_typical_frame
from glassexplore.particles import Frame
from glassexplore.particles.time_axis import LAG_TOLERANCE, select_commonest_lag
from glassexplore.settings.analysis import AnalysisSettings
from glassexplore.support.errors import InputError

UNEVEN_LAGS_MESSAGE = (
    "The pairs of frames differ in lag, and too few share one for a model to learn. It needs "
    "evenly spaced frames, or several runs with the same times. An age model takes any spacing."
)


@dataclass(frozen=True, eq=False)
class RunPairs:
    """Frame pairs at one lag. A pair index is a row of `table`."""

    analyses: list[Analysis]
    table: pd.DataFrame  # run; before and after, as the frames' indices; time, end and lag
    target: Target
    neighborhood: Neighborhood | None = None  # one for all runs

    @classmethod
    def from_runs(cls, runs: Runs, settings: AnalysisSettings, target: Target) -> RunPairs:
        """Pair the frames `settings.lag` apart, or else consecutive ones at the commonest lag."""
        if not callable(target) and not (isinstance(target, str) and target in TARGETS):
            raise InputError(
                f"target must be {' or '.join(map(repr, TARGETS))}, or a function of two "
                f"frames, got {target!r:.80}."
            )
        analyses = [analyze(run, **settings.to_dict()) for run in as_runs(runs)]
        rows = [row for run, analysis in enumerate(analyses) for row in _list_pairs(run, analysis)]
        table = pd.DataFrame(rows, columns=["run", "before", "after", "time", "end", "lag"])
        if len(table):
            is_commonest = select_commonest_lag(table.lag.to_numpy())
            if is_commonest.sum() < min(len(table), 2):
                raise InputError(UNEVEN_LAGS_MESSAGE)
            table = table[is_commonest].reset_index(drop=True)
        return cls(analyses, table, target)

    @property
    def is_uneven(self) -> bool:
        """Whether most pairs were dropped for their lag, as with log-spaced frames."""
        return 2 * len(self.table) < sum(len(analysis.pairs) for analysis in self.analyses)

    @cached_property
    def lag(self) -> float:
        return float(self.table.lag.median())

    @cached_property
    def typical_frame(self) -> Frame:
        """A frame of the first run that is not sparse."""
        return select_typical_frame(self.analyses[0].frames)

    @cached_property
    def unit(self) -> float:
        """The length that stands for one diameter in the foam's features."""
        neighborhood = self.neighborhood
        return (
            neighborhood.cutoff / FOAM_CUTOFF
            if neighborhood
            else compute_neighbor_distance(self.typical_frame)
        )

    def prepare_features(
        self, features: Features
    ) -> tuple[RunPairs, FeatureSpec, tuple[FeatureFunction, ...]]:
        """Return these pairs with a neighbourhood, and the spec and functions of `features`.

        The neighbourhood is the first run's, or None if all features and the target are functions.
        """
        names, functions = split_names_and_functions(features)
        needs_neighborhood = names or not callable(self.target)
        pairs = replace(
            self, neighborhood=self.analyses[0].neighborhood if needs_neighborhood else None
        )
        return (
            pairs,
            make_particle_spec(pairs.typical_frame, names, functions, pairs.unit),
            functions,
        )

    def compute_min_separation(self, gap: float | None) -> float:
        """Return the start-time difference above which pairs are `gap` (default: `lag`) apart."""
        stamp_error = max(analysis.frames.time_axis.stamp_error for analysis in self.analyses)
        tolerance = min(stamp_error, LAG_TOLERANCE * self.lag)
        return self.lag + (self.lag if gap is None else gap) - tolerance

    def load_frames(self, pair: int) -> Pair:
        frames = self.analyses[self.table.run[pair]].frames
        return frames[int(self.table.before[pair])], frames[int(self.table.after[pair])]

    def measure_truth(self, before: Frame, after: Frame) -> np.ndarray:
        return measure_target(self.target, self.neighborhood, before, after)

    def measure_previous_target(self, pair: int, frame: Frame) -> np.ndarray:
        """Return the (N,) targets over the lag that ends at `frame`, the start of `pair`."""
        table = self.table
        earlier = table[(table.run == table.run[pair]) & (table.after == table.before[pair])]
        if len(earlier):
            past = self.analyses[table.run[pair]].frames[int(earlier.before.iloc[-1])]
            if is_usable_pair((past, frame)):
                return np.append(self.measure_truth(past, frame), np.nan)[frame.match(past)]
        return np.full(len(frame), np.nan)


def _list_pairs(run: int, analysis: Analysis) -> list[tuple]:
    """Return the rows of `RunPairs.table` for the run with the index `run`."""
    axis = analysis.frames.time_axis
    starts, ends = np.array(analysis.pairs, int).reshape(-1, 2).T
    columns = starts, ends, axis.stamps[starts], axis.stamps[ends], axis.get_lags(starts, ends)
    return [(run, *row) for row in zip(*columns, strict=True)]
