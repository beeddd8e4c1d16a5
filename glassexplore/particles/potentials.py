"""Pair potentials: immutable, hashable values that say which force law a frame obeys."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glassexplore.support.errors import InputError

__all__ = [
    "KOB_ANDERSEN",
    "Harmonic",
    "Hertzian",
    "InversePowerLaw",
    "LennardJones",
    "Potential",
    "Tabulated",
]

type PairTable = tuple[tuple[float, ...], ...]

_MIN_SAMPLE_COUNT, _DEFAULT_SAMPLE_COUNT, _MAX_SAMPLE_COUNT = 6, 1_001, 100_000


@dataclass(frozen=True)
class Potential:
    """The base class of pair potentials. Two potentials are equal if their parameters are.

    Units: lengths are those of the frame's positions.

    Limits: `from_dict` builds only the classes of `gx.potentials`.

    >>> stored = gx.potentials.KOB_ANDERSEN.to_dict()
    >>> gx.potentials.Potential.from_dict(stored) == gx.potentials.KOB_ANDERSEN
    True
    """

    def to_dict(self) -> dict[str, Any]:
        """Return the class name, under "type", and the parameters, as JSON-serializable values."""
        return {"type": type(self).__name__, **asdict(self)}

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> Potential:
        """Return the potential whose `to_dict()` is `stored`."""
        try:
            parameters = dict(stored)
            return _POTENTIAL_TYPES[parameters.pop("type")](**parameters)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f'A stored potential must have a "type" out of {", ".join(_POTENTIAL_TYPES)} and '
                f"valid parameters for that type, got {stored!r}."
            ) from error

    def describe(self) -> str:
        """Return a one-line description of the potential."""
        return "Kob-Andersen" if self == KOB_ANDERSEN else repr(self)


@dataclass(frozen=True, init=False)
class LennardJones(Potential):
    r"""The Lennard-Jones potential, truncated at `cutoff` and shifted to zero there.

    $$
    V(r) = 4 \epsilon_{ab} \left[ (\sigma_{ab}/r)^{12} - (\sigma_{ab}/r)^6 \right] - V_c
    $$

    `sigma` and `epsilon` are symmetric (S, S) tables indexed by species, or one number for all
    pairs. `KOB_ANDERSEN` is the instance that `gx.Glass` simulates. It alone applies to a frame
    in either order of species: the frame's contact distances tell which species is A.

    Units: `sigma` is in the unit of the positions, and `cutoff` in each pair's `sigma`.

    Limits: positive, finite parameters.

    >>> mixture = gx.potentials.LennardJones([[1, 0.8], [0.8, 0.88]], [[1, 1.5], [1.5, 0.5]])
    >>> mixture == gx.potentials.KOB_ANDERSEN
    True
    """

    sigma: PairTable
    epsilon: PairTable
    cutoff: float

    def __init__(
        self, sigma: ArrayLike = 1.0, epsilon: ArrayLike = 1.0, cutoff: float = 2.5
    ) -> None:
        sigmas, epsilons = _make_pair_tables(sigma, epsilon)
        vars(self).update(sigma=sigmas, epsilon=epsilons, cutoff=_check_positive("cutoff", cutoff))


@dataclass(frozen=True)
class Harmonic(Potential):
    r"""The linear repulsion of overlapping soft discs.

    $$
    V(r) = \frac{\epsilon}{2} \left(1 - \frac{r}{\sigma_{ij}}\right)^2, \quad r < \sigma_{ij}
    $$

    $\sigma_{ij}$ is the mean of the two particles' `frame.diameters`.

    Units: `epsilon` is the unit of energy.

    Limits: `epsilon` must be positive and finite.

    >>> pair = gx.Frame([[1, 1], [1.8, 1]], gx.Box((5, 5)), diameters=[1, 1])
    >>> gx.local_energy(pair.replace(potential=gx.potentials.Harmonic()))
    array([0.01, 0.01])
    """

    epsilon: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", _check_positive("epsilon", self.epsilon))


@dataclass(frozen=True)
class Hertzian(Potential):
    r"""The repulsion of overlapping soft discs. `Hertzian()` is the potential of `gx.Foam`.

    $$
    V(r) = \frac{\epsilon}{2.5} \left(1 - \frac{r}{\sigma_{ij}}\right)^{2.5}, \quad r < \sigma_{ij}
    $$

    $\sigma_{ij}$ is the mean of the two particles' `frame.diameters`.

    Units: `epsilon` is the unit of energy.

    Limits: `epsilon` must be positive and finite. `gx.Foam` accepts only `epsilon=1`.

    >>> gx.Foam(n=300, obstacle_diameter=4).frame.potential == gx.potentials.Hertzian()
    True
    """

    epsilon: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", _check_positive("epsilon", self.epsilon))


@dataclass(frozen=True)
class InversePowerLaw(Potential):
    r"""The soft repulsion of polydisperse glasses.

    $$
    V(r) = \epsilon \left[ x^{-n} + c_0 + c_2 x^2 + c_4 x^4 \right], \quad x = r / \sigma_{ij}
    $$

    $n$ is `exponent`. The constants take $V$ and its first two derivatives to zero at
    $x$ = `cutoff`. From `frame.diameters`,
    $\sigma_{ij} = \frac12 (\sigma_i + \sigma_j)(1 - \eta |\sigma_i - \sigma_j|)$, where $\eta$ is
    `nonadditivity`.

    Units: `cutoff` is in each pair's $\sigma_{ij}$, and `nonadditivity` in 1 / length. The defaults
    assume a mean diameter of 1.

    Limits: positive, finite parameters; `nonadditivity` may be 0.

    >>> gx.potentials.InversePowerLaw(nonadditivity=0).exponent
    12.0
    """

    exponent: float = 12.0
    epsilon: float = 1.0
    cutoff: float = 1.25
    nonadditivity: float = 0.2

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            is_additive = name == "nonadditivity" and value == 0
            object.__setattr__(self, name, 0.0 if is_additive else _check_positive(name, value))


@dataclass(frozen=True, init=False)
class Tabulated(Potential):
    r"""Any pair potential, from samples of its shape $f$.

    $$
    V(r) = \epsilon_{ab} \left[ f(r / \sigma_{ab}) - f(x_c) \right], \quad r < x_c \sigma_{ab}
    $$

    `energies` are $f$ at evenly spaced points from `start` to $x_c$ = `cutoff`, and a quintic
    spline interpolates them. `from_function` samples a Python function. `sigma` and `epsilon` are
    as in `LennardJones`; `sigma=None` takes the mean of the two `frame.diameters`.

    Units: `start` and `cutoff` are in each pair's `sigma`.

    Limits: 6 to 100,000 finite samples. Under `start`, $f$ continues as a parabola.

    >>> yukawa = gx.potentials.Tabulated.from_function(lambda r: np.exp(-2 * r) / r, cutoff=5)
    >>> pair = gx.Frame([[1, 1], [2, 1]], gx.Box((20, 20)), potential=yukawa)
    >>> print(gx.local_energy(pair).sum().round(4))
    0.1353
    """

    energies: tuple[float, ...] = field(repr=False)
    start: float
    cutoff: float
    sigma: PairTable | None
    epsilon: PairTable

    def __init__(
        self,
        energies: ArrayLike,
        start: float,
        cutoff: float,
        sigma: ArrayLike | None = 1.0,
        epsilon: ArrayLike = 1.0,
    ) -> None:
        start, cutoff = _check_positive("start", start), _check_positive("cutoff", cutoff)
        if start >= cutoff:
            raise InputError(f"start must be less than cutoff={cutoff:g}, got {start:g}.")
        samples = np.asarray(energies, dtype=float)
        if samples.ndim != 1 or not _MIN_SAMPLE_COUNT <= len(samples) <= _MAX_SAMPLE_COUNT:
            raise InputError(
                f"energies must be {_MIN_SAMPLE_COUNT} to {_MAX_SAMPLE_COUNT:,} numbers, got shape "
                f"{samples.shape}."
            )
        if not np.isfinite(samples).all():
            index = np.isfinite(samples).argmin()
            distance = np.linspace(start, cutoff, len(samples))[index]
            raise InputError(f"energies must be finite, got {samples[index]} at r = {distance:g}.")
        sigmas, epsilons = _make_pair_tables(1.0 if sigma is None else sigma, epsilon)
        vars(self).update(
            energies=tuple(samples.tolist()),
            start=start,
            cutoff=cutoff,
            sigma=None if sigma is None else sigmas,
            epsilon=epsilons,
        )

    @classmethod
    def from_function(
        cls,
        function: Callable[[float], float],
        cutoff: float,
        sigma: ArrayLike | None = 1.0,
        epsilon: ArrayLike = 1.0,
        start: float | None = None,
    ) -> Tabulated:
        """Sample `function(r)` at 1,001 points from `start` (default `cutoff` / 20) to `cutoff`."""
        cutoff = _check_positive("cutoff", cutoff)
        start = cutoff / 20 if start is None else _check_positive("start", start)
        distances = np.linspace(start, cutoff, _DEFAULT_SAMPLE_COUNT)
        return cls([function(r) for r in distances], start, cutoff, sigma, epsilon)


def _make_pair_tables(sigma: ArrayLike, epsilon: ArrayLike) -> tuple[PairTable, PairTable]:
    sigmas, epsilons = _check_pair_table("sigma", sigma), _check_pair_table("epsilon", epsilon)
    if sigmas.ndim and epsilons.ndim and sigmas.shape != epsilons.shape:
        raise InputError(
            f"sigma and epsilon must have the same shape, got {sigmas.shape} and {epsilons.shape}."
        )
    sigmas, epsilons = np.atleast_2d(*np.broadcast_arrays(sigmas, epsilons))
    return tuple(map(tuple, sigmas.tolist())), tuple(map(tuple, epsilons.tolist()))


def _check_positive(name: str, value: float) -> float:
    try:
        if 0 < value < math.inf:
            return float(value)
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} must be a positive, finite number, got {value!r}.")


def _check_pair_table(name: str, values: ArrayLike) -> np.ndarray:
    """Return `values` as a scalar array or a symmetric (S, S) array of positive numbers."""
    message = f"{name} must be a positive number or a symmetric table of them, got {values!r}."
    try:
        table = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    is_symmetric = table.ndim in (0, 2) and table.size > 0 and np.array_equal(table, table.T)
    if not is_symmetric or not (np.isfinite(table) & (table > 0)).all():
        raise InputError(message)
    return table


_POTENTIAL_TYPES: dict[str, type[Potential]] = {
    potential_type.__name__: potential_type
    for potential_type in (Harmonic, Hertzian, InversePowerLaw, LennardJones, Tabulated)
}

KOB_ANDERSEN = LennardJones(sigma=[[1.0, 0.8], [0.8, 0.88]], epsilon=[[1.0, 1.5], [1.5, 0.5]])
