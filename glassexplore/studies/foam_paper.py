"""The driver of all foam studies, their shipped results, and the paper's published scores."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import pandas as pd
import xarray as xr

from glassexplore.settings.foam import ANY_PRESET, DEFAULT_PRESET, LAGS, make_foam_settings
from glassexplore.studies.foam import maps
from glassexplore.studies.foam.ablation.features import BEST_LINEAR, compute_feature_tables
from glassexplore.studies.foam.ablation.learning_curves import SIZES, compute_learning_curves
from glassexplore.studies.foam.ablation.study import run_ablation
from glassexplore.studies.foam.evaluation import score_models, score_noisy_inputs
from glassexplore.studies.foam.runs import simulate_runs
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import get_resource_path, load_dataset

RESULT_KIND = "foam study"
STUDIES = (
    "activity", "regression", "classification", "predictions", "curves", "perturbation", "models",
    "noise", "sweep", "gliding",
)  # fmt: skip
CAMPAIGN_STUDIES = ("drawn", "landscape")  # they span all settings, so they have no preset

# The values that the paper plots, at each of LAGS, from its authors' public code.
_PUBLISHED_SCORES: dict[str, dict[str, tuple[float, ...]]] = {
    "pearson": {
        "D²min, 1 component": (0.269, 0.282, 0.301, 0.314, 0.357, 0.387, 0.403),
        "log D²min": (0.385, 0.374, 0.366, 0.362, 0.363, 0.367, 0.369),
        "3 components": (0.487, 0.475, 0.466, 0.461, 0.461, 0.465, 0.466),
        BEST_LINEAR: (0.810, 0.830, 0.836, 0.835, 0.829, 0.824, 0.824),
        "coarse-grained": (0.810, 0.829, 0.835, 0.833, 0.827, 0.822, 0.822),
        "MLP (8, 8)": (0.811, 0.829, 0.834, 0.811, 0.826, 0.820, 0.821),
    },
    "f1": {
        "1 component": (0, 0, 0.090, 0.178, 0.303, 0.332, 0.316),
        "3 components": (0, 0.027, 0.161, 0.248, 0.401, 0.432, 0.403),
        BEST_LINEAR: (0, 0.033, 0.218, 0.322, 0.480, 0.547, 0.518),
        "coarse-grained": (0, 0.017, 0.192, 0.307, 0.482, 0.548, 0.518),
    },
}


def get_published_scores(score: str) -> xr.DataArray:
    """Return the paper's "pearson" (Fig. 2) or "f1" (Fig. 4) by `rung` (model variant) and `lag`.

    They correspond to the preset "published".
    """
    scores = _PUBLISHED_SCORES[score]
    return xr.DataArray(
        list(scores.values()), {"rung": list(scores), "lag": list(LAGS)}, name=score
    )


def run_foam_studies(
    preset: str = DEFAULT_PRESET, quick: bool = False, progress: Progress = ignore_progress
) -> Iterator[tuple[str, xr.Dataset]]:
    """Simulate and compute each of `STUDIES`; yield its name and result.

    The studies use 800 training and 200 test frames from 50 runs. `quick` uses 26 frames, which
    reproduces the trends but not the values.
    """
    settings = make_foam_settings(preset).to_dict()
    training_run_count, test_run_count, frames_per_run = (10, 3, 2) if quick else (40, 10, 20)
    attributes = {
        "preset": preset,
        "quick": quick,
        "settings": settings,
        "frames_per_run": frames_per_run,
    }
    progress_bounds = (0, 0.05, 0.07, 0.1, 0.3, 0.5, 0.53, 0.58, 0.93, 1)
    stage_progress = (
        scale_progress(progress, start, end) for start, end in pairwise(progress_bounds)
    )

    def iter_results() -> Iterator[tuple[str, xr.Dataset]]:
        yield "activity", maps.compute_activity_maps(preset)
        train = simulate_runs(
            preset, "paper", training_run_count, frames_per_run, next(stage_progress)
        )
        test = simulate_runs(preset, "test", test_run_count, frames_per_run, next(stage_progress))
        tables = compute_feature_tables(train, test, next(stage_progress))
        yield from run_ablation(preset, train, test, tables, next(stage_progress)).items()
        table = tables[BEST_LINEAR].train
        del tables
        yield (
            "curves",
            compute_learning_curves(train, table, (2, 6) if quick else SIZES, next(stage_progress)),
        )
        del table
        yield (
            "perturbation",
            maps.compute_perturbation_maps(preset, 1 if quick else 8, next(stage_progress)),
        )
        yield "models", score_models(preset, test, next(stage_progress))
        yield "noise", score_noisy_inputs(preset, test, next(stage_progress))
        grid = ((3e-4, 1e-3), (1.1, 1.6)) if quick else ()
        yield "sweep", maps.simulate_flow_sweep(preset, *grid, progress=next(stage_progress))
        yield "gliding", maps.simulate_gliding(preset)

    return ((name, result.assign_attrs(attributes)) for name, result in iter_results())


@cache
def foam_results(study: str, preset: str = DEFAULT_PRESET) -> xr.Dataset:
    """The shipped, full-size result of a study of the foam, as an xarray Dataset.

    | `study` | holds |
    |---|---|
    | `activity`, `predictions`, `perturbation` | the paper's maps: Figs. 1, 3 and 5, and 6 |
    | `regression`, `classification`, `curves` | its scores: Figs. 2, 4 and 8, and 7 |
    | `models`, `noise` | scores of the shipped models, on exact and on noisy positions |
    | `sweep`, `gliding` | the yield transition, and the flow of a crystal |
    | `drawn` | scores of the models for any foam, at settings drawn at random |
    | `landscape` | flow regime and predictability over `phi` and `f_ext` |

    `preset` is "stated" or "published". The last two studies span the settings and ignore it.

    Units: lengths in mean diameters, and lags in the foam's time unit.

    Limits: every caller gets the same Dataset, so copy it before you change it.

    >>> gx.foam_results("regression", "published").pearson.dims
    ('rung', 'run', 'lag')
    """
    if study in CAMPAIGN_STUDIES:
        preset = ANY_PRESET
    elif study in STUDIES:
        make_foam_settings(preset)  # validates `preset`
    else:
        study_names = ", ".join(STUDIES + CAMPAIGN_STUDIES)
        raise InputError(f"study must be one of {study_names}, got {study!r}.")
    return load_dataset(
        get_resource_path("data", "foam", preset, "results", f"{study}.nc"), RESULT_KIND
    )


def score_table(scores: xr.DataArray) -> pd.DataFrame:
    """Average `scores` over runs, and return a table with a column for each lag."""
    means = scores.mean("run") if "run" in scores.dims else scores
    return means.transpose(..., "lag").to_pandas().rename_axis(columns="Δt")


def load_sweep() -> xr.Dataset:
    """Load the shipped summary of the campaign "landscape", by `phi` and `f_ext`."""
    return foam_results("landscape").squeeze()
