"""Would local features, which separate composition from relaxation, improve the age model?

    glassexplore campaign RUNS_DIRECTORY --recipe past
    python benchmarks/age_local_features.py RUNS_DIRECTORY

Target: 0.11 decade and an accuracy of 0.95 at Tq = 0.25, N = 10,000. It is not met: no feature
tried here reduces the error by more than a few percent, so none is in the shipped models.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import glassexplore as gx
from glassexplore.features.glass.ageing import minimize_in_stages
from glassexplore.features.glass.local import compute_local_age_features
from glassexplore.learn.age.estimators import BayesEstimator
from glassexplore.learn.age.local import compute_minimum_variance_weights
from glassexplore.measure.smoothing import smooth_values
from glassexplore.mechanics.kob_andersen import SIGMA, make_mixture_frame
from glassexplore.particles import Frame, find_pairs
from glassexplore.settings.campaign import TEST_TEMPERATURES, TRAINING_TEMPERATURES
from glassexplore.studies.age.dataset import load_shipped_runs
from glassexplore.studies.age_scores import accuracy, count_predictions, iter_folds, merge_scores
from glassexplore.studies.history.regions import compute_region_covariance, load_shipped_snapshot
from glassexplore.studies.history.runs import plan_passive_runs
from glassexplore.support.storage import load_dataset

# Patterns of the columns that are added to the energies and virials.
LOCAL_PATTERNS = {
    "none": "^$",
    "composition": "^composition",
    "order": "^psi",
    "shell": "^shell",
    "all": ".",
}
STORED_PATTERNS = {"none": "^$", "composition waves": "^demixing", "first shells": "^shell"}
REGION_WIDTH = 5.0
MEAN_ENERGY, B_FRACTION = -3.68, 0.35  # subtracted, to centre the features
BOND_CUTOFF = 1.4
load_snapshot = cache(load_shipped_snapshot)


@cache
def compute_candidate_features(frame: Frame) -> pd.DataFrame:
    """Return `compute_local_age_features` and the candidate features, with a row per particle."""
    table, n = compute_local_age_features(frame), len(frame)
    minimized = minimize_in_stages(frame)[-1]
    energy, species = (
        table.filter(like="energy").sum(axis=1).to_numpy() - MEAN_ENERGY,
        frame.species,
    )
    columns = {}
    for width in (0.7, 1.5, 3):
        excess = smooth_values(minimized, species - B_FRACTION, width)
        for name, factor in {"squared": excess, "cubed": excess**2, "energy": energy}.items():
            columns[f"composition {name} {width}"] = excess * factor
    i, j, vectors = find_pairs(minimized, BOND_CUTOFF)
    bonded = np.hypot(*vectors.T) < BOND_CUTOFF * SIGMA[species[i], species[j]]
    ends, neighbors = np.r_[i[bonded], j[bonded]], np.r_[j[bonded], i[bonded]]
    angles = np.arctan2(*np.r_[vectors[bonded], -vectors[bonded]].T)
    neighbor_count, b_count = (
        np.bincount(ends, minlength=n),
        np.bincount(ends, species[neighbors], n),
    )
    shell_features = {
        "shell size": neighbor_count,
        "shell B²": b_count**2,
        "shell no B": b_count == 0,
        "shell u²": energy**2,
    }
    for fold in (4, 5, 6, 7):
        parts = [np.bincount(ends, wave(fold * angles), n) for wave in (np.cos, np.sin)]
        shell_features[f"psi{fold}"] = (np.hypot(*parts) / np.maximum(neighbor_count, 1)) ** 2
    for k, species_name in enumerate("AB"):
        columns |= {
            f"{name} of {species_name}": values * (species == k)
            for name, values in shell_features.items()
        }
    return table.assign(**columns).astype(float)


def compute_region_statistics(temperatures: tuple[float, ...]) -> tuple[pd.DataFrame, pd.Series]:
    """Return the covariance of the candidates between regions, and their change per decade."""
    old_frames = [load_snapshot(t, age) for t in temperatures for age in (1_000, 10_000)]
    changes = [
        compute_candidate_features(load_snapshot(t, 10_000)).mean()
        - compute_candidate_features(load_snapshot(t, 1)).mean()
        for t in temperatures
    ]
    return compute_region_covariance(old_frames, compute_candidate_features, REGION_WIDTH), sum(
        changes
    ) / (4 * len(changes))


def load_test_frames(runs_directory: Path) -> pd.DataFrame:
    """Return the mean candidates of frames of the passive test runs, by run and age."""
    rows = {}
    for plan in plan_passive_runs():
        stored = load_dataset(runs_directory / f"{plan.name}.nc", plan.KIND).snapshots
        for positions in stored.sel(age=np.geomspace(1, plan.last_age, 13), method="nearest"):
            frame = make_mixture_frame(positions.values.astype(float))
            rows[plan.seed, float(positions.age)] = compute_candidate_features(frame).mean()
    return pd.DataFrame(rows).T.rename_axis(["run", "age"])


def compute_run_errors(predictor: pd.Series) -> pd.Series:
    """Return each run's rms error, with `predictor` mapped to age by a fit to the other runs."""
    runs, true_log_age = (
        predictor.index.get_level_values("run"),
        np.log10(predictor.reset_index().age.values),
    )
    errors = {}
    for run in runs.unique():
        held_out = runs == run
        slope, start = np.polyfit(true_log_age[~held_out], predictor[~held_out], 1)
        errors[run] = np.sqrt(
            np.mean(((predictor[held_out] - start) / slope - true_log_age[held_out]) ** 2)
        )
    return pd.Series(errors)


def score_local_features(runs_directory: Path) -> pd.DataFrame:
    """Score each group of `LOCAL_PATTERNS`, with weights fitted at the training temperatures.

    The test sets are the regions of large glasses at the unseen temperatures, and whole frames of
    new runs of N = 1,000.
    """
    covariance, slope = compute_region_statistics(TRAINING_TEMPERATURES)
    test_covariance, test_slope = compute_region_statistics(TEST_TEMPERATURES)
    test_frames, rows, errors = load_test_frames(runs_directory), {}, {}
    for name, pattern in LOCAL_PATTERNS.items():
        feature_names = list(slope.filter(regex=f"^minimised|^B$|{pattern}").index)
        weights = compute_minimum_variance_weights(
            covariance.loc[feature_names, feature_names], slope
        )
        deviation = np.sqrt(weights @ test_covariance.loc[feature_names, feature_names] @ weights)
        errors[name] = compute_run_errors(test_frames[feature_names] @ weights)
        change = errors[name] - errors["none"]
        rows[name] = {
            "features": len(feature_names),
            "error of a region": deviation / (weights @ test_slope[feature_names]),
            "error on fresh runs": errors[name].mean(),
            "change": change.mean(),
            "±": change.sem(),
        }
    return pd.DataFrame(rows).T


def score_stored_features() -> pd.DataFrame:
    """Score the model "structure" with further stored features, at Tq = 0.25 and N = 10,000.

    Each run is held out in turn. `offsets` is the fraction of the squared error in the runs' means.
    """
    frames, rows = load_shipped_runs(10_000).frames(*TRAINING_TEMPERATURES), {}
    for name, pattern in STORED_PATTERNS.items():
        added = frames.filter(regex=pattern)
        common = added.columns[(added > 0).mean() > 0.99]
        columns = [*common, *gx.age_model().estimator.columns]
        scores, residuals = [], []
        for train, test in iter_folds(frames, "by run"):
            held_out = test[(test.t_quench == 0.25) & (test.age > 0)]
            estimates = BayesEstimator.fit(train, columns).estimate(held_out)
            scores.append(count_predictions(held_out, estimates))
            residuals.append(estimates.log_age - held_out.log_age)
        squared = np.mean(np.square(residuals))
        rows[name] = {
            "features": len(columns) - 1,
            "accuracy": float(accuracy(merge_scores(scores)).mean()),
            "error": np.sqrt(squared),
            "offsets": np.mean(np.mean(residuals, axis=1) ** 2) / squared,
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(score_stored_features().round(3).to_string())
    print(score_local_features(Path(sys.argv[1])).round(3).to_string())
