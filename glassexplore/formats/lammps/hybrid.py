"""The diameter column of a hybrid atom style whose substyles the data file does not name."""

from collections.abc import Callable

import numpy as np

from glassexplore.support.errors import InputError

_MAX_AREA_FRACTION = 3
_FIRST_EXTRA_COLUMN = 6  # counted from 1, after id, type, x, y and z


def find_diameter_column(
    extras: np.ndarray, area: float, has_bonds: bool, location: str
) -> int | None:
    """Return the index of the diameters among `extras`, the (columns, N) values after z.

    A sphere's diameter is followed by its density. A charge or a molecule id may come before or
    after them. Returns None if no column fits a box of `area`, and raises InputError if several do.
    """
    is_integer = np.array([(column == column.round()).all() for column in extras])
    varies, is_positive = np.ptp(extras, axis=1) > 0, extras.min(axis=1) > 0

    def list_other_indices(index: int) -> np.ndarray:
        return np.delete(np.arange(len(extras)), [index, index + 1])

    candidates = [
        index
        for index in range(len(extras) - 1)
        if extras[index].min() >= 0
        and 0 < np.pi / 4 * (extras[index] ** 2).sum() < _MAX_AREA_FRACTION * area
        and is_positive[index + 1]
        and (not has_bonds or is_integer[list_other_indices(index)].any())
    ]
    preferences: list[Callable[[int], bool]] = [
        lambda index: not (is_integer[index + 1] and varies[index + 1]),  # not molecule ids
        lambda index: varies[index] or not varies[index + 1],
        lambda index: (is_integer | ~is_positive)[list_other_indices(index)].all(),
        lambda index: not (is_integer[index] and varies[index]),
    ]
    for preference in preferences:
        candidates = list(filter(preference, candidates)) or candidates
    if any((extras[index] != extras[candidates[0]]).any() for index in candidates):
        numbers = " or ".join(str(index + _FIRST_EXTRA_COLUMN) for index in candidates)
        raise InputError(
            f"{location}: the diameters may be in column {numbers}. "
            "Name the parts of the style, as in 'Atoms # hybrid sphere bond', or state the columns."
        )
    return candidates[0] if candidates else None
