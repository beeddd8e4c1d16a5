"""The base class of per-particle models: input handling, the SHAP background and storage."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from glassexplore.learn.explain.explanation import iter_shap_estimates
from glassexplore.learn.explain.sampled_shap import Predict, Readout
from glassexplore.particles import Frame
from glassexplore.support.storage import PathLike, save_dataset

# Explained rows × background rows in one round of SHAP values, which then takes about a second.
_SHAP_ROUND_SIZE = 4000
_MIN_BACKGROUND_ROWS_PER_ROUND = 4


class ParticleModel(ABC):
    """Base class for a frozen dataclass that implements the protocol `Model`.

    A field named `background`, a DataFrame from `sample_background`, is stored automatically.
    """

    KIND: ClassVar[str]  # identifies the class in a stored file
    JSON_FIELDS: ClassVar[tuple[str, ...]] = ()  # stored as JSON; lists are loaded as tuples
    BACKGROUND_DIMENSION: ClassVar[str] = "row"  # its name in a stored file

    @abstractmethod
    def features(self, frame: Frame, *, check: bool = False) -> pd.DataFrame:
        """Return the inputs, a row per particle. With `check`, raise as the method `check` does."""

    @abstractmethod
    def predict(self, frame: Frame | pd.DataFrame) -> Any:
        """(N,) predictions for a frame, which is checked, or for its `features`, which are not."""

    @abstractmethod
    def _encode_arrays(self) -> xr.Dataset:
        """Encode the fields that are neither in `JSON_FIELDS` nor the `background`."""

    @classmethod
    @abstractmethod
    def _decode_arrays(cls, data: xr.Dataset) -> dict[str, Any]:
        """Decode the result of `_encode_arrays` to a dict of fields by name."""

    def check(self, frame: Frame) -> None:
        """Raise InputError if `frame` is unlike the training frames."""
        self.features(frame, check=True)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a file for `gx.load_model`. Of your own functions, only the names are stored."""
        data = self._encode_arrays()
        data.attrs |= {name: getattr(self, name) for name in self.JSON_FIELDS}
        if (background := getattr(self, "background", None)) is not None:
            data["background"] = (self.BACKGROUND_DIMENSION, "feature"), background.to_numpy()
            data.attrs["features"] = list(background.columns)
        save_dataset(data, path, self.KIND, overwrite=overwrite)

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> Self:
        """The model from the contents of a file that `save` wrote."""
        fields = cls._decode_arrays(data)
        for name in cls.JSON_FIELDS:
            value = data.attrs[name]
            fields[name] = tuple(value) if isinstance(value, list) else value
        if "background" in data:
            columns = data.attrs["features"]
            fields["background"] = pd.DataFrame(data.background.values, columns=columns)
        return cls(**fields)

    def _get_features(self, frame: Frame | pd.DataFrame) -> pd.DataFrame:
        """Return the checked features of `frame`; a DataFrame is returned unchanged."""
        return frame if isinstance(frame, pd.DataFrame) else self.features(frame, check=True)


def sample_background(
    features: pd.DataFrame, row_count: int, rng: np.random.Generator | np.random.RandomState
) -> pd.DataFrame:
    """Return at most `row_count` random rows of the training `features`, as SHAP background."""
    return features.iloc[rng.permutation(len(features))[:row_count]].reset_index(drop=True)


def explain_rows(
    predict: Predict,
    features: pd.DataFrame,
    rows: ArrayLike | None,
    background: pd.DataFrame,
    readout: Readout | None = None,
) -> Iterator[xr.Dataset]:
    """Yield SHAP estimates for `rows` of `features`, or for all if `rows` is None.

    The fewer rows are explained, the more `background` rows each round uses.
    """
    selected = features if rows is None else features.iloc[np.atleast_1d(rows)]
    per_round = max(_SHAP_ROUND_SIZE // max(len(selected), 1), _MIN_BACKGROUND_ROWS_PER_ROUND)
    per_round = min(per_round, len(background))
    return iter_shap_estimates(predict, selected, background, readout, per_round=per_round)
