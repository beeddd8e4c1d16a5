"""The time in which a correlation decays."""

import math
from typing import Any

import numpy as np
import pandas as pd


def relaxation_time(correlation: pd.Series, level: float = 1 / math.e) -> Any:
    r"""$\tau_\alpha$: the lag at which `correlation` first falls to `level`.

    A column of `gx.intermediate_scattering` gives a number, and one of `gx.two_time` a Series by
    waiting time, $\tau_\alpha(t_w)$. It is interpolated in the logarithm of the lag.

    Units: those of the lags.

    Limits: NaN if the correlation is not yet that low at the last lag, or already at the first.

    >>> import pandas as pd
    >>> lags = np.geomspace(0.1, 100, 200)
    >>> round(gx.relaxation_time(pd.Series(np.exp(-lags / 7), lags)), 2)
    7.0
    """
    if correlation.index.nlevels > 1:
        curves = correlation.groupby(level=0)
        times = {wait: relaxation_time(curve.droplevel(0), level) for wait, curve in curves}
        return pd.Series(times, dtype=float, name="tau").rename_axis("t_w")
    valid = correlation[correlation.index > 0].dropna()
    below = np.flatnonzero(valid <= level)
    if not len(below) or below[0] == 0:
        return math.nan
    bracket = valid.iloc[[below[0], below[0] - 1]]
    return math.exp(np.interp(level, bracket, np.log(bracket.index.to_numpy(float))))
