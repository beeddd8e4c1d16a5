"""Apply a shipped age model to a user's run of the Kob-Andersen glass."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple

import numpy as np
import pandas as pd

from glassexplore.analysis.report import Report
from glassexplore.analysis.scoring import compute_held_out_scores
from glassexplore.learn.age.domain import infer_length_unit
from glassexplore.learn.age.equilibrium import FictiveTemperature, fictive_temperature
from glassexplore.learn.age.model import ACTIVE_TUNING_MESSAGE, AgeModel
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.time_axis import check_ages, explain_unknown_age
from glassexplore.settings.age import PASSIVE_AGE, TRAINED_AGES
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress

_SAMPLE_AGES = np.geomspace(*TRAINED_AGES, 33)  # the frames nearest to these ages are evaluated
_MIN_TEST_AGE_RATIO = 2.0  # of a test frame's age to the oldest fine-tuning age
_FICTIVE_COLUMNS = ["fictive", "fictive_low", "fictive_high", "temperature", "equilibrated"]
_ACTIVE_MESSAGE = (
    "No score: the glass is active, so its passive age is not the time since its quench."
)
_NO_AGE_MESSAGE = "No score: no frame has a time between 1 and 10,000. State the time step."
_MIN_AGE_RATIO = 10  # of the oldest test frame to the youngest, for a verdict
_NARROW_RANGE_MESSAGE = (
    "No verdict: the ages of the frames span less than a decade, so the baseline (mean age) is "
    "nearly the true answer."
)


@validate_keywords
def apply_age(
    model: AgeModel,
    frames: Frame | Iterable[Frame],
    t_quench: float | None = None,
    fine_tune_on: int = 0,
    *,
    active: bool = False,
    progress: Progress = ignore_progress,
) -> Report:
    """Read the passive age of `frames`: the age of a passive quench with the same structure.

    It is scored against their times, counted from the quench, unless the glass is `active`, as
    frames of an active `Glass` say themselves. The model is first fine-tuned on `fine_tune_on` of
    the youngest. The report's `tested` has a row for each frame read: the fields of the model's
    `estimate`, and those of `gx.fictive_temperature`, whose interval is `fictive_low` to
    `fictive_high`. For a liquid warmer than the model's range, leave `t_quench` out.

    Units: times are in the glass's unit, and errors in decades.

    Limits: up to 33 frames are read, evenly in log time. Frames of another size, density or mixture
    than the model's are left out. Step numbers, frame numbers and Unix times are not scored, and a
    verdict needs ages that span a decade.

    >>> glass = gx.Glass(n=1000)
    >>> report = gx.apply_age(gx.age_model(1000), [glass.advance(2), glass.advance(8)], 0.25)
    >>> report.tested.equilibrated.tolist()
    [False, False]
    """
    if not isinstance(model, AgeModel):
        raise InputError(
            f"model must be a model of gx.age_model, got {type(model).__name__}. Call predict "
            "on other models."
        )
    if fine_tune_on < 0:
        raise InputError(f"fine_tune_on must be a number of frames >= 0, got {fine_tune_on}.")
    if t_quench is not None and t_quench > (max_t_quench := model.t_range[1]):
        raise InputError(
            f"Tq = {t_quench:g} is outside the trained range, which ends at {max_t_quench:g}. "
            "To read the fictive temperature of a warmer liquid, leave Tq out."
        )
    run = Trajectory.of(frames).increasing()
    if not len(run):
        raise InputError("frames must contain at least one frame, got no frames.")
    unknown_age = explain_unknown_age(run[0])
    in_range = np.flatnonzero(
        (run.times >= _SAMPLE_AGES[0]) & (run.times <= _SAMPLE_AGES[-1]) & (not unknown_age)
    )
    if len(in_range):
        run = run.take(
            in_range[np.unique(np.abs(np.log(run.times[in_range, None] / _SAMPLE_AGES)).argmin(0))]
        )
    run = run.spread(len(_SAMPLE_AGES))
    selected = list(model.fitting(run, t_quench))
    active = active or any(frame.active for frame in selected)
    remarks = []
    if rejected_count := len(run) - len(selected):
        remarks.append(f"Left out, as they do not fit: {rejected_count}.")
    if (unit := infer_length_unit(selected[0])) != 1:
        remarks.append(f"From the density, σAA is a length of {unit:.4g}.")
    description = "The model as shipped"
    if fine_tune_on:
        if active:
            raise InputError(ACTIVE_TUNING_MESSAGE)
        tuning_frames = selected[:fine_tune_on]
        check_ages(tuning_frames)
        model, description = (
            model.fine_tune(tuning_frames, t_quench),
            f"Fine-tuned up to t = {tuning_frames[-1].time:g}",
        )
        if not (
            selected := [
                frame
                for frame in selected
                if frame.time >= _MIN_TEST_AGE_RATIO * tuning_frames[-1].time
            ]
        ):
            raise InputError(
                f"No frame is left to test on with fine_tune_on={fine_tune_on}. Fine-tune on "
                "fewer frames."
            )

    samples, tested = _estimate_ages(model, selected, t_quench, progress)
    tested = tested.join(_estimate_fictive_temperatures(selected, t_quench, active))
    if outlier_count := tested.unlike.map(bool).sum():
        remarks.append(f"Unlike any in training: {outlier_count}.")
    description += (
        f"; frames: {len(selected)}, from t = {selected[0].time:g}. It reads {PASSIVE_AGE}."
    )
    description = " ".join([description, *remarks])
    if active or not len(in_range):
        no_scores = pd.DataFrame(index=pd.Index([], name="predictor"))
        reason = (
            _ACTIVE_MESSAGE
            if active
            else f"No score: {unknown_age}"
            if unknown_age
            else _NO_AGE_MESSAGE
        )
        return Report(model, "log_age", description, no_scores, samples, tested, no_verdict=reason)
    scores, by_part = _score_log_ages(tested.log_age)
    reason = _NARROW_RANGE_MESSAGE if selected[-1].time < _MIN_AGE_RATIO * selected[0].time else ""
    return Report(
        model, "log_age", description, scores, samples, tested, by_part=by_part, no_verdict=reason
    )


def tabulate_fictive_temperatures(report: Report) -> pd.DataFrame:
    """Return the fields of `FictiveTemperature` by time, from a `report` of `apply_age`."""
    table = report.tested[_FICTIVE_COLUMNS].set_axis(
        list(FictiveTemperature.__annotations__), axis=1
    )
    return table.dropna()


def _estimate_fictive_temperatures(
    frames: list[Frame], temperature: float | None, active: bool
) -> pd.DataFrame:
    rows = {}
    for frame in frames:
        with suppress(InputError):  # particles overlap, which the age model reports as unusual
            rows[frame.time] = astuple(
                fictive_temperature(frame.replace(active=active), temperature)
            )
    return pd.DataFrame.from_dict(rows, "index", columns=_FICTIVE_COLUMNS)


def _estimate_ages(
    model: AgeModel, frames: list[Frame], t_quench: float | None, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the features and the estimates of `frames`, each with a row per time.

    The features include `t_quench`, which is estimated if it is None.
    """
    rows, estimates = [], []
    for index, frame in enumerate(frames):
        progress(index / len(frames), "Reading passive ages")
        rows.append(model.features(frame, t_quench))
        estimates.append(vars(model.estimate_from(rows[-1])))
    tested = pd.DataFrame(estimates, pd.Index([frame.time for frame in frames], name="time"))
    return pd.concat(rows).set_axis(tested.index).assign(t_quench=tested.t_quench), tested


def _score_log_ages(log_age: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rms error of `log_age`, which is indexed by time, overall and by block."""
    truth = np.log10(log_age.index.to_numpy())
    errors = pd.DataFrame({"model": log_age - truth, "baseline: mean age": truth.mean() - truth})

    def compute_rms_error(rows: pd.DataFrame) -> pd.DataFrame:
        return ((rows[errors.columns] ** 2).mean() ** 0.5).to_frame("rms error, decades")

    return compute_held_out_scores([errors.reset_index().assign(run=0)], compute_rms_error)
