"""Pair potentials as short text, for command-line flags and form fields."""

import json
import re
from dataclasses import fields
from typing import Any

from glassexplore.particles.potentials import (
    KOB_ANDERSEN,
    Harmonic,
    Hertzian,
    InversePowerLaw,
    LennardJones,
    Potential,
)
from glassexplore.support.errors import InputError

_KOB_ANDERSEN_NAME = "kob-andersen"
_POTENTIAL_TYPES: dict[str, type[Potential]] = {
    "harmonic": Harmonic,
    "hertzian": Hertzian,
    "inverse-power-law": InversePowerLaw,
    "lennard-jones": LennardJones,
}
_MAX_TEXT_LENGTH = 2_000
_SEPARATORS = " ,;:"


def parse_potential(text: str) -> Potential:
    """Return the potential in `text`, such as 'harmonic' or 'lennard-jones sigma=1.1 cutoff=3'.

    The name is followed by any `parameter=value` entries. A value is a number or a nested list of
    numbers, such as [[1, 0.8], [0.8, 0.88]], and is never evaluated as code.
    """
    if len(text) > _MAX_TEXT_LENGTH:
        raise InputError(
            f"potential must have at most {_MAX_TEXT_LENGTH:,} characters, got {len(text):,}."
        )
    normalized = " ".join(re.sub(r"[()]", " ", text.lower()).split())
    name, *entries = re.split(r"\b([a-z]+) ?=", normalized)
    name = re.sub(r"[ _–]", "-", name.strip(_SEPARATORS))
    if name == _KOB_ANDERSEN_NAME:
        if entries:
            raise InputError(
                f"potential {name!r} takes no parameters, got {text!r}. Use 'lennard-jones'."
            )
        return KOB_ANDERSEN
    if name not in _POTENTIAL_TYPES:
        raise InputError(
            f"potential must be one of {_KOB_ANDERSEN_NAME}, {', '.join(_POTENTIAL_TYPES)}, with "
            f"any parameters as in 'harmonic epsilon=2', got {text!r}."
        )
    expected_names = [field.name for field in fields(_POTENTIAL_TYPES[name])]
    parameters = {}
    for parameter, value in zip(entries[::2], entries[1::2], strict=True):
        if parameter not in expected_names or parameter in parameters:
            raise InputError(
                f"potential {name!r} takes each of {', '.join(expected_names)} at most once, "
                f"got {parameter}= in {text!r}."
            )
        parameters[parameter] = _parse_value(parameter, value.strip(_SEPARATORS))
    try:
        return _POTENTIAL_TYPES[name](**parameters)
    except InputError as error:
        raise InputError(f"potential {name!r}: {error}") from error


def _parse_value(parameter: str, text: str) -> Any:
    try:
        if re.fullmatch(r"\[[-+.\de, \[\]]*", text):
            return json.loads(re.sub(r"(?<!\d)\.", "0.", text), parse_int=float)
        return float(text)
    except ValueError, RecursionError:
        raise InputError(
            f"potential: {parameter} must be a number with a decimal point, or a table such as "
            f"[[1, 0.8], [0.8, 0.88]], got {text!r}."
        ) from None
