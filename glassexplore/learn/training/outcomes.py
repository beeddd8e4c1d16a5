"""Measure the targets of plasticity models: D²min and neighbour changes."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from glassexplore.features.custom import TargetFunction, compute_custom_target
from glassexplore.features.foam.conditions import compute_cutoff_scale
from glassexplore.features.foam.shells import INNER_CUTOFF, OUTER_CUTOFF
from glassexplore.measure.neighborhood import Neighborhood
from glassexplore.measure.rearrangements import compute_log_d2min, compute_scale_free_log
from glassexplore.particles import Frame
from glassexplore.simulate.foam.foam import Foam
from glassexplore.support.errors import InputError

Cutoffs = tuple[float, float]  # a bond is made under the first and lost over the second
PAPER_CUTOFFS = (INNER_CUTOFF, OUTER_CUTOFF)
TARGETS = ("d2min", "events")
Target = str | TargetFunction

_POSITION_ERROR = 2e-15  # relative: all that is left of D²min if the particles move as one


class FoamArrestedError(InputError):
    """The foam does not flow, so there is nothing to learn from it."""


class Outcome(NamedTuple):
    """A frame and its measured targets: (N,) arrays for one lag, or (lags, N)."""

    frame: Frame
    log_d2min: np.ndarray
    events: np.ndarray  # 1 for a neighbour change, 0 for none, NaN if unknown


def measure_target(
    target: Target, neighborhood: Neighborhood | None, before: Frame, after: Frame
) -> np.ndarray:
    """(N,) values of `target` on any data, in its own unit; NaN where unknown."""
    if callable(target):
        return compute_custom_target(target, before, after)
    assert neighborhood, "a named target needs neighbours"
    if target == "events":
        return neighborhood.mark_changes(before, after)
    d2min = neighborhood.compute_d2min(before, after)
    round_off = (_POSITION_ERROR * np.abs(after.positions).max(initial=0)) ** 2
    return compute_scale_free_log(np.where(d2min < round_off, 0, d2min))


def compute_outcome(before: Frame, after: Frame, cutoffs: Cutoffs = PAPER_CUTOFFS) -> Outcome:
    """Measure both targets as the foam paper does: in mean diameters, with its D²min floor."""
    neighborhood = make_paper_neighborhood(cutoffs)
    return Outcome(
        before,
        compute_log_d2min(neighborhood.compute_d2min(before, after)),
        neighborhood.mark_changes(before, after),
    )


def make_paper_neighborhood(cutoffs: Cutoffs) -> Neighborhood:
    """Return the paper's neighbourhood, in which D²min uses the outer of `cutoffs`."""
    return Neighborhood(cutoffs[1], *cutoffs)


def compute_cutoffs(frame: Frame) -> Cutoffs:
    """Return the cutoffs of a foam of mean diameter 1, which are the paper's at both presets.

    They vary smoothly with the foam's settings.
    """
    scale = compute_cutoff_scale(frame)
    return INNER_CUTOFF * scale, OUTER_CUTOFF * scale


def iter_future_frames(
    foam: Foam, lags: Sequence[float], spacing: float
) -> Iterator[tuple[Frame, list[Frame]]]:
    """Yield, without end, a frame every `spacing` and the frames at `lags` after it.

    All come from one trajectory, which is simulated once. Raises `FoamArrestedError` if the flow
    stops.
    """
    if min(lags) < foam.dt or spacing < foam.dt:
        raise InputError(
            f"lags and spacing must be at least one time step, {foam.dt}, got "
            f"{min(*lags, spacing):g}."
        )
    offsets = [round(lag / foam.dt) for lag in (0, *lags)]
    stride, first = round(spacing / foam.dt), foam.steps
    frames_by_step: dict[int, Frame] = {}
    for start in count(first, stride):
        end = start + max(offsets)
        required_steps = {
            begin + offset for begin in range(start, end + 1, stride) for offset in offsets
        }
        for step in sorted(step for step in required_steps - set(frames_by_step) if step <= end):
            frames_by_step[step] = foam.advance((step - foam.steps) * foam.dt)
        if foam.arrested:
            raise FoamArrestedError(
                "The foam is arrested, so there is nothing to learn. "
                "Raise the driving force or lower the packing fraction."
            )
        yield frames_by_step[start], [frames_by_step[start + offset] for offset in offsets[1:]]
        frames_by_step = {step: frame for step, frame in frames_by_step.items() if step > start}
