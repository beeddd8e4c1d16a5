"""Figures of the relaxation and ageing of a user's run."""

import math

import pandas as pd

from glassexplore.figures.expression import PROGRESS, Call
from glassexplore.figures.spec import FigureSpec, define_figure
from glassexplore.figures.user_data.context import (
    SNAPSHOT_MESSAGE,
    CachedCall,
    FigureUnavailableError,
)
from glassexplore.measure.dynamics.relaxation_time import relaxation_time
from glassexplore.plots.measures import (
    plot_correlations_by_lag,
    plot_relaxation_times,
    plot_two_time,
)

_PARAMETERS = ["analysis", "wavenumber"]
_NO_TRACKS_MESSAGE = "No two particles could be followed from frame to frame. The MSD says why."


@define_figure(
    "Relaxation",
    "How much is still in place after a lag. Long waves spare the cage-relative curves.",
    parameters=_PARAMETERS,
)
def draw_relaxation(analysis: CachedCall, k: float | None) -> FigureSpec | str:
    return _build_correlation_spec(analysis, k, "fs", "overlap", "unbroken")


@define_figure(
    "χ₄", "Its peak counts, roughly, the particles that move together.", parameters=_PARAMETERS
)
def draw_susceptibility(analysis: CachedCall, k: float | None) -> FigureSpec | str:
    if analysis.value.frames.evenly_spaced and not analysis.value.settings["from_first"]:
        return _build_correlation_spec(analysis, k, "chi4")
    # Each lag has only one time origin, so the variance is taken over spatial regions instead.
    table = _make_two_time_call(analysis, k)
    note = Call(_format_scales, table, "chi4")
    spec = FigureSpec(data=note, plot=Call(plot_two_time, table, "chi4"), note=note)
    return spec if analysis.value.pairs else SNAPSHOT_MESSAGE


@define_figure(
    "Cage-relative MSD",
    "Motion relative to the first neighbours, beside all.",
    parameters=_PARAMETERS,
)
def draw_cage_relative_msd(analysis: CachedCall, k: float | None) -> FigureSpec | str:
    return _build_correlation_spec(analysis, k, "msd")


@define_figure(
    "Fₛ by waiting time",
    "In a steady state the curves coincide. Ageing parts them.",
    parameters=_PARAMETERS,
)
def draw_two_time_scattering(analysis: CachedCall, k: float | None) -> FigureSpec | str:
    table = _make_two_time_call(analysis, k)
    spec = FigureSpec(data=Call(_format_scales, table, "fs"), plot=Call(plot_two_time, table, "fs"))
    return spec if analysis.value.pairs else SNAPSHOT_MESSAGE


@define_figure(
    "Relaxation time", "The lag τα at which Fₛ falls to 1/e, by age.", parameters=_PARAMETERS
)
def draw_relaxation_times(analysis: CachedCall, k: float | None) -> FigureSpec | str:
    table = _make_two_time_call(analysis, k)
    times = [Call(relaxation_time, table.get_item(name)) for name in ("fs", "fs_cage")]
    unit = table.get_attribute("attrs").get_item("units").get_item("time")
    plot = Call(plot_relaxation_times, Call(dict, fs=times[0], fs_cage=times[1]), unit)
    return (
        FigureSpec(data=Call(_require_decay, *times), plot=plot)
        if analysis.value.pairs
        else SNAPSHOT_MESSAGE
    )


FIGURES = {
    "relaxation": draw_relaxation,
    "chi4": draw_susceptibility,
    "cage_msd": draw_cage_relative_msd,
    "two_time": draw_two_time_scattering,
    "relaxation_time": draw_relaxation_times,
}


def _build_correlation_spec(
    analysis: CachedCall, k: float | None, *columns: str
) -> FigureSpec | str:
    table = CachedCall(
        analysis.get_attribute("intermediate_scattering"), k, progress=PROGRESS
    ).assign_name("decay")
    note = Call(_format_scales, table, columns[0])
    spec = FigureSpec(data=note, plot=Call(plot_correlations_by_lag, table, *columns), note=note)
    return spec if analysis.value.pairs else SNAPSHOT_MESSAGE


def _make_two_time_call(analysis: CachedCall, k: float | None) -> CachedCall:
    return CachedCall(analysis.get_attribute("two_time"), k, progress=PROGRESS).assign_name(
        "two_time"
    )


def _format_scales(table: pd.DataFrame, column: str) -> str:
    """Format the scales behind `column` of `table`, or raise if that column is undefined."""
    if table.fs.isna().all():
        raise FigureUnavailableError(_NO_TRACKS_MESSAGE)
    if table[column].isna().all():
        raise FigureUnavailableError("χ₄ is a variance over origins, and no lag has two of them.")
    k, a, cutoff = (table.attrs[name] for name in ("k", "a", "cutoff"))
    by_lag = table.index.nlevels == 1
    averaging = "over origins, so ageing adds to it" if by_lag else "over 4 × 4 regions"
    parts = {
        "fs": [f"k = {k:.3g}", f"overlap within {a:.3g}"],
        "chi4": [f"of the overlap within {a:.3g}", averaging],
        "msd": [],
    }[column]
    if column == "fs" and by_lag and not math.isnan(tau := relaxation_time(table.fs)):
        parts.append(f"τα = {float(f'{tau:.3g}'):,g}")
    parts.append(f"cages within {cutoff:.3g}" if cutoff else "no cages, unless you state a cutoff")
    return "; ".join(parts)


def _require_decay(*times: pd.Series) -> None:
    if all(series.isna().all() for series in times):
        raise FigureUnavailableError(
            "Fₛ does not cross 1/e between the shortest and the longest lag."
        )
