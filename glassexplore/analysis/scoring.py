"""Scores on held-out data, their spread, and the verdict against the baselines."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from glassexplore.learn.evaluation.splits import assign_blocks

# Maps rows of truth and predictions to a row of scores for "model" and each "baseline: …".
Scorer = Callable[[pd.DataFrame], pd.DataFrame]

CEILING = "ceiling"  # a row of scores that bounds the model, and is no baseline

_BLOCK_COUNT = 4  # of a single test run
_ROUND_OFF = 1e-9  # relative to the model's error: a smaller baseline error counts as 0


def compute_held_out_scores(
    folds: Sequence[pd.DataFrame], score: Scorer
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the overall scores and those of each part, whose standard deviation is the spread.

    Each of `folds` has the test rows of one fitted model, with the columns `run` and `time`.
    Several folds are the parts, and are averaged. A single fold is scored whole, and its parts
    are its runs, or four blocks of its one run. Replicas must have the same `run`.
    """
    parts = list(folds)
    if len(folds) == 1:
        (rows,) = folds
        labels = (
            rows.run.to_numpy()
            if rows.run.nunique() > 1
            else assign_blocks(rows.time, _BLOCK_COUNT)
        )
        parts = [part for _, part in rows.groupby(labels)]
    by_part = pd.concat(dict(enumerate(map(score, parts), 1)), names=["part", "predictor"])
    overall = (
        score(folds[0]) if len(folds) == 1 else by_part.groupby("predictor", sort=False).mean()
    )
    return overall.rename_axis("predictor"), by_part


def format_verdict(scores: pd.Series, spread: pd.Series) -> str:
    """Compare the model's entry in `scores` with the best baseline's, in one sentence.

    Lower is better if `scores.name` contains "error". There is no verdict if the baselines are
    degenerate: all unscored, or one with an error of 0.
    """
    model_score = scores["model"]
    is_error = "error" in str(scores.name)
    signed_scores = -scores if is_error else scores
    baselines = signed_scores.drop(["model", CEILING], errors="ignore").dropna()
    if np.isnan(model_score) or baselines.empty:
        subject = "The model" if np.isnan(model_score) else "The baselines"
        return f"No verdict. {subject} could not be scored by {scores.name}: too little varies."
    best = baselines.idxmax()
    if is_error and scores[best] <= _ROUND_OFF * model_score:
        baseline = str(best).removeprefix("baseline: ")
        return f"No verdict. The baseline ({baseline}) has no error: the truth varies too little."
    advantage, margin = signed_scores["model"] - baselines[best], spread[["model", best]].max()
    comparison = (
        f"its best baseline ({str(best).removeprefix('baseline: ')}): "
        f"{scores.name} {_format_number(model_score)} against {_format_number(scores[best])}"
    )
    if advantage <= 0:
        return f"The model does not beat {comparison}."
    if np.isnan(margin):
        return (
            "No verdict, as the test is too short for a spread. The model is ahead of "
            f"{comparison}."
        )
    spread_text = f"the spread of {margin:{_get_format_spec(model_score)}}"
    if advantage <= margin:
        return f"The model does not clearly beat {comparison}, within {spread_text}."
    return f"The model beats {comparison}, by more than {spread_text}."


def format_with_spread(score: float, spread: float) -> str:
    if np.isnan(score):
        return ""
    return _format_number(score) + (
        "" if np.isnan(spread) else f" ± {spread:{_get_format_spec(score)}}"
    )


def _format_number(value: float) -> str:
    return f"{value:{_get_format_spec(value)}}"


def _get_format_spec(value: float) -> str:
    """Return a format spec for `value`. The error of a custom target can have any magnitude."""
    return ".3f" if value == 0 or 5e-4 <= abs(value) < 1e4 else ".1e"
