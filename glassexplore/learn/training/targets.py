"""The targets and lags of a per-particle model."""

from collections.abc import Sequence

from glassexplore.features.custom import TargetFunction
from glassexplore.learn.training.outcomes import TARGETS, Target
from glassexplore.support.errors import InputError


def require_lag(lag: float, lags: Sequence[float]) -> None:
    if lag not in lags:
        choices = ", ".join(f"{value:g}" for value in lags)
        raise InputError(f"The model has no lag {lag}. Choose from {choices}, or train one.")


def get_output_index(target: str, targets: Sequence[str], lag: float, lags: Sequence[float]) -> int:
    """Return the index among outputs that are the first target at each lag, then the next."""
    if target not in targets:
        raise InputError(f"There is no target {target!r}. Choose from: {', '.join(targets)}.")
    return targets.index(target) * len(lags) + lags.index(lag)


def resolve_target(target: str, function: TargetFunction | None, function_name: str) -> Target:
    """Return `function` or `target`. A loaded model has only the `function_name` until given it."""
    if target not in TARGETS and not function:
        raise InputError(f"Pass the target function {function_name} to load_model, as `target`.")
    return function or target
