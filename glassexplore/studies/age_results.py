"""The registry of the age studies, their shipped results, and summary tables of those results."""

from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.settings.age import AGE_CLASSES, AGE_MODEL_SIZES, PAPER_SIZE
from glassexplore.settings.campaign import MAIN_CONDITIONS, TEST_TEMPERATURES, Condition
from glassexplore.studies.age.training import compare_age_models
from glassexplore.studies.age_paper import (
    across_temperatures,
    feature_selection,
    single_temperature,
)
from glassexplore.studies.age_scores import accuracy, compute_class_f1
from glassexplore.support.errors import InputError
from glassexplore.support.storage import get_resource_path, load_dataset

RESULT_KIND = "age study"
STUDIES = {
    study.__name__: study
    for study in (single_temperature, feature_selection, across_temperatures, compare_age_models)
}
# The paper's Table 2: F1 of classes 0 to 4, and its overall score.
PAPER_SCORES = {
    "0.1": (1, 0.99, 0.97, 0.96, 0.98, 0.97),
    "0.25": (1, 0.98, 0.92, 0.91, 0.97, 0.94),
    "0.375": (1, 0.97, 0.93, 0.94, 0.96, 0.95),
    "0.25 active": (1, 0.96, 0.92, 0.91, 0.92, 0.93),
}


@cache
def age_results(study: str, n: int = PAPER_SIZE) -> xr.Dataset:
    """The scores of an age study on the shipped runs, by condition and held-out run.

    `study` is "single_temperature" (the age paper's Table 2), "feature_selection" (its Fig. 2),
    "across_temperatures" (Fig. 4) or "compare_age_models".

    Units: `confusion` counts frames, and errors are in decades of age.

    Limits: `n` is 1,000 or 10,000. `gx.reproduce_glass` recomputes the scores.

    >>> gx.age_results("compare_age_models").model.values.tolist()
    ['structure', 'pairs', 'energy']
    """
    path = get_resource_path("data", "glass", "results", f"{study}_n{n}.nc")
    if study not in STUDIES or not path.exists():
        raise InputError(
            f"study must be one of {', '.join(STUDIES)} and n one of {AGE_MODEL_SIZES}, "
            f"got study={study!r} and n={n}."
        )
    return load_dataset(path, RESULT_KIND)


def class_table(scores: xr.Dataset, splits: tuple[str, ...], with_paper: bool) -> pd.DataFrame:
    """Tabulate Table 2 from the `scores` of "single_temperature" at one `layers` and `input`.

    There is a row per condition and entry of `splits`, and `with_paper` adds the paper's values.
    """
    rows = {}
    for label in (condition.label for condition in MAIN_CONDITIONS):
        for split in splits:
            selected_scores = scores.sel(condition=label, split=split)
            run_accuracies = accuracy(selected_scores)
            rows[label, split] = [
                *compute_class_f1(selected_scores).mean("run").values,
                float(run_accuracies.mean()),
                float(run_accuracies.std(ddof=1)),
                float(accuracy(selected_scores, with_liquid=True).mean()),
            ]
        if with_paper:
            rows[label, "the paper"] = [*PAPER_SCORES[label], np.nan, np.nan]
    columns = [*(f"F1 {name}" for name in AGE_CLASSES), "accuracy", "spread", "with the liquid"]
    return pd.DataFrame(rows, columns).T.rename_axis(["Tq", "split"])


def model_table(scores: xr.Dataset) -> pd.DataFrame:
    """Tabulate the `scores` of "compare_age_models" at one value of `told`.

    There is a row per model for the training temperatures and another for the unseen ones.
    """
    unseen = [Condition(temperature).label for temperature in TEST_TEMPERATURES]
    trained = sorted(set(scores.condition.values) - set(unseen))
    groups = {"trained": trained, "unseen": unseen}
    rows = {}
    for group, labels in groups.items():
        for model in scores.model.values:
            selected_scores = scores.sel(model=model, condition=labels)
            rows[group, model] = {
                "accuracy": float(accuracy(selected_scores).mean()),
                "spread": float(accuracy(selected_scores).std(ddof=1)),
                "error (decades rms)": float(selected_scores.squared_error.mean()) ** 0.5,
                "interval covers": float(selected_scores.covered.mean()),
                "interval (decades)": float(selected_scores.width.mean()),
                "error of Tq": float(selected_scores.t_quench_squared_error.mean()) ** 0.5,
            }
    return pd.DataFrame(rows).T.rename_axis(["temperatures", "model"])
