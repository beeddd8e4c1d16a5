"""The roles of columns, from their names and from the `columns` setting."""

import re
from collections.abc import Sequence

from glassexplore.support.errors import InputError

_AXIS_NAME_TEMPLATE = (
    "{0} position{0} {0}position pos{0} {0}pos centroid{0} {0}centroid center{0} centre{0} "
)
_AXIS_NAME_TEMPLATE += (
    "{0}center {0}coord {0}coordinate {0}px {0}um {0}µm {0}nm {0}mm {0}pixel {0}pixels {0}u {0}m"
)
_NUMBER_SUFFIXES = (
    "",
    "id",
    "number",
    "no",
    "nr",
    "n",
    "index",
    "num",
    "idx",
)  # "n" is ImageJ's "n°"


def _list_numbered_names(*nouns: str) -> list[str]:
    return [noun + suffix for noun in nouns for suffix in _NUMBER_SUFFIXES]


# The names for each role in order of preference, as `normalize_name` returns them.
ROLES = {
    **{axis: _AXIS_NAME_TEMPLATE.format(axis).split() for axis in "xyz"},
    "id": [*_list_numbered_names("particle", "track", "trajectory", "tracklet"), "tid", "id"],
    "frame": [*_list_numbered_names("frame"), "step", "timestep", *_list_numbered_names("slice")],
    "time": ["positiont", "time", "t", "times", "T"],
    "species": ["species", "type", "particletype", "kind", "element", "typelabel"],
    "radius": ["radius", "r"],
    "diameter": ["diameter"],
}
# Read as the time only in a table that has neither a frame nor a time under the names above.
FALLBACK_TIME_NAMES = ["timestamp", "datetime", "timepoint", "elapsedtime", "timems", "timesec"]
_SIZE_ROLES = ("radius", "diameter")


def normalize_name(name: str) -> str:
    """Return `name` without punctuation or a bracketed unit, in lower case except a lone T."""
    word = re.sub(r"\(.*\)|\[.*\]|[^A-Za-z0-9µ]", "", name.replace("\u03bc", "µ"))
    return word if word == "T" else word.lower()


def parse_column_roles(columns: str) -> dict[str, str]:
    """Return the column name by role in a setting such as 'x=cx, time='; "" disables a role."""
    entries = [entry.partition("=") for entry in columns.split(",") if entry.strip()]
    roles = {role.strip().lower(): name.strip() for role, _, name in entries if "=" in columns}
    if unknown := [role for role in roles if role not in ROLES]:
        raise InputError(f"columns: {unknown[0]!r} is not one of {', '.join(ROLES)}.")
    return roles


def apply_column_setting(
    columns: str, file_names: Sequence[str], location: str | None
) -> list[str]:
    """Return `file_names` renamed by the `columns` setting, with "_" for an ignored column.

    A missing column raises an InputError that names `location`, or is skipped if that is None.
    """
    if columns.strip() and "=" not in columns:
        names = columns.replace(",", " ").lower().split()
        if location and len(names) > len(file_names):
            raise InputError(
                f"{location}: columns lists {len(names)} names, but there are only "
                f"{len(file_names)} columns."
            )
        return names + ["_"] * (len(file_names) - len(names))
    explicit_roles = parse_column_roles(columns)
    replaced = [
        *explicit_roles,
        *(_SIZE_ROLES if any(map(explicit_roles.get, _SIZE_ROLES)) else ()),
    ]
    reserved_names = {alias for role in replaced for alias in ROLES[role]}
    names = (
        ["_" if normalize_name(name) in reserved_names else name for name in file_names]
        if reserved_names
        else list(file_names)
    )
    for role, name in explicit_roles.items():
        if name and (column := _find_column(name, file_names)) is not None:
            names[column] = role
        elif name and location:
            raise InputError(
                f"{location}: {role}={name} was stated, but there is no such column among "
                f"{', '.join(file_names)[:200]!r}."
            )
    return names


def label_columns(columns: str, names: Sequence[str], file_names: Sequence[str]) -> tuple[str, ...]:
    """Return each column's property name: from `columns` if it lists names, else `file_names`."""
    if not columns.strip() or "=" in columns:
        return tuple(file_names)
    return tuple(
        label if name == "_" else name for name, label in zip(names, file_names, strict=True)
    )


def _find_column(name: str, file_names: Sequence[str]) -> int | None:
    """Return the index of `name`: by exact match, else ignoring case, else ignoring units."""
    unitless_names = [re.sub(r"\s*\(.*\)|\s+\[.*\]", "", other) for other in file_names]
    for normalize, candidates in (
        (str, file_names),
        (str.lower, file_names),
        (str.lower, unitless_names),
    ):
        if normalize(name) in (normalized := [normalize(other.strip()) for other in candidates]):
            return normalized.index(normalize(name))
    return None


def find_roles(names: Sequence[str]) -> dict[str, int]:
    """Return the column index for each role that one of `names` suggests."""
    words = [normalize_name(name) for name in names]
    candidates = {
        role: [words.index(alias) for alias in aliases if alias in words]
        for role, aliases in ROLES.items()
    }
    return {role: columns[0] for role, columns in candidates.items() if columns}
