"""Serialize fitted scikit-learn estimators with skops. Loading runs no untrusted code."""

from importlib import import_module
from typing import Any

from glassexplore.learn.custom.migration import migrate_archive
from glassexplore.support.errors import InputError

# Trusted in addition to skops's defaults: these modules and names have no side effects.
_TRUSTED_MODULES = {
    "sklearn._loss.link",
    "sklearn._loss.loss",
    "sklearn.calibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor",
    "sklearn.feature_selection._mutual_info",
    "sklearn.feature_selection._univariate_selection",
    "sklearn.gaussian_process._gpc",
    "sklearn.gaussian_process.kernels",
    "sklearn.metrics._classification",
    "sklearn.metrics._dist_metrics",
    "sklearn.metrics._ranking",
    "sklearn.metrics._regression",
    "sklearn.metrics._scorer",
    "sklearn.model_selection._split",
    "sklearn.neighbors._ball_tree",
    "sklearn.neighbors._kd_tree",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.tree._tree",
}
_TRUSTED_NAMES = {
    "numpy.dtype",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
}


def serialize_estimator(estimator: Any) -> bytes:
    """Return `estimator` as bytes. Raise InputError if loading would reject them."""
    import skops.io

    try:
        packed = skops.io.dumps(estimator)
    except (RecursionError, TypeError, skops.io.exceptions.UnsupportedTypeException) as error:
        raise InputError(f"The model cannot be saved without pickle: {error}") from error
    _list_trusted_types(packed, "The model cannot be saved")
    return packed


def deserialize_estimator(packed: bytes) -> Any:
    import skops.io

    packed = migrate_archive(packed)
    return skops.io.loads(packed, trusted=_list_trusted_types(packed, "The model is refused"))


def _list_trusted_types(packed: bytes, error_prefix: str) -> list[str]:
    """Return the types that skops must be told to trust. Raise InputError if one is unsafe."""
    import skops.io

    names = skops.io.get_untrusted_types(data=packed)
    if untrusted := [name for name in names if not _is_trusted(name)]:
        raise InputError(f"{error_prefix}: loading it would run {', '.join(untrusted)}.")
    return names


def _is_trusted(name: str) -> bool:
    module, _, member = name.rpartition(".")
    if module not in _TRUSTED_MODULES:
        return name in _TRUSTED_NAMES
    # Trust only what the module defines, not what it imports.
    return getattr(getattr(import_module(module), member, None), "__module__", None) == module
