"""Inference of column roles from names, checked against units, other columns and values."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassexplore.formats.columns import (
    FALLBACK_TIME_NAMES,
    ROLES,
    apply_column_setting,
    find_roles,
    label_columns,
    normalize_name,
    parse_column_roles,
)
from glassexplore.formats.properties import make_unique_names
from glassexplore.formats.scan import AXES
from glassexplore.particles import Units
from glassexplore.support.errors import InputError

_LENGTH_UNIT_NAMES = {
    "pixel": "pixel pixels px pix",
    "µm": "µm μm um micron microns micrometer micrometers micrometre micrometres",
    "Å": "å angstrom angstroms",
    "σ": "σ sigma",
    **{unit: unit for unit in ("nm", "mm", "cm", "m", "inch")},
}
_TIME_UNIT_NAMES = {
    "s": "s sec second seconds",
    "ms": "ms msec",
    "µs": "µs μs us",
    "min": "min minute minutes",
    "h": "h hr hour hours",
    "frame": "frame frames",
    "τ": "τ tau",
    **{unit: unit for unit in ("ns", "ps", "fs")},
}
_ANGLE_NAMES = {"theta", "phi", "angle", "azimuth"}
_MAX_COVERAGE = 4  # disc area over that of the field of view, for a column r to be a radius
_UNNAMED = re.compile(r"(_|Unnamed: \d+)?(\.\d+)?")  # such as the index that pandas writes


@dataclass
class TableHeader:
    names: list[str]
    roles: dict[str, int]  # the column index of each role
    explicit_roles: set[str]  # set by the user, and so never demoted
    labels: list[str]  # each column's unique name as a property

    def list_other_columns(self) -> dict[str, int]:
        """Return the index of each named column that has no role, by label."""
        return {
            label: index
            for index, label in enumerate(self.labels)
            if index not in self.roles.values() and not _UNNAMED.fullmatch(label)
        }

    def get_inferred_name(self, role: str) -> str:
        """Return the normalized name that suggested `role`; "" if it is explicit or absent."""
        is_inferred = role in self.roles and role not in self.explicit_roles
        return normalize_name(self.names[self.roles[role]]) if is_inferred else ""

    def get_unit(self, role: str) -> str:
        """Return the unit in the column name of `role`, as in "x (µm)" or "x_um"; "" if unknown."""
        name = self.names[self.roles[role]].strip().lower() if role in self.roles else ""
        match = re.search(r"[(\[]\s*(\w+)\s*[)\]]|[_ ]([^\W_]{2,})$", name)
        units = (_TIME_UNIT_NAMES if role == "time" else _LENGTH_UNIT_NAMES).items()
        return next(
            (
                unit_name
                for unit_name, spellings in units
                if match and (match[1] or match[2]) in spellings.split()
            ),
            "",
        )

    def get_units(self, location: str) -> Units:
        lengths = {self.get_unit(axis) for axis in [a for a in AXES if a in self.roles][:2]} - {""}
        if len(lengths) > 1:
            raise InputError(f"{location}: the coordinates are in {' and '.join(sorted(lengths))}.")
        return Units("".join(lengths), self.get_unit("time"))

    def describe(self) -> str:
        named = ((role, self.names[column].strip()) for role, column in self.roles.items())
        return ", ".join(role if name.lower() == role else f"{role}={name}" for role, name in named)


def read_header(file_names: list[str], columns: str, location: str) -> TableHeader:
    """Infer the roles of `file_names` under the `columns` setting. Two coordinates are required."""
    names = apply_column_setting(columns, file_names, location)
    roles = find_roles(names)
    if sum(axis in roles for axis in AXES) < 2:
        raise InputError(
            f"{location}: there is no {'xy'['x' in roles]} column among "
            f"{', '.join(file_names)[:200]!r}. "
            "State the columns, as in 'x=cx, y=cy' or, without a header, 'frame id x y'."
        )
    is_name_list = columns.strip() and "=" not in columns
    labels = label_columns(columns, names, [name.strip() for name in file_names])
    explicit_roles = set(ROLES if is_name_list else parse_column_roles(columns))
    header = TableHeader(file_names, roles, explicit_roles, make_unique_names(labels))
    fallbacks = [k for k, name in enumerate(names) if normalize_name(name) in FALLBACK_TIME_NAMES]
    if fallbacks and not {"frame", "time"} & {*roles, *explicit_roles}:
        roles["time"] = fallbacks[0]
    words = set(map(normalize_name, file_names))
    has_angle = words & _ANGLE_NAMES or {"θ", "φ"} & {name.strip() for name in file_names}
    if header.get_inferred_name("radius") == "r" and (
        has_angle or {"g", "b"} <= words or "diameter" in roles
    ):
        del roles["radius"]
    if header.get_inferred_name("time") and re.search(
        r"[(\[]\W*[KCF][)\]]", file_names[roles["time"]]
    ):
        del roles["time"]
    return header


def demote_role(
    role: str, reason: str, table: pd.DataFrame, others: pd.DataFrame, header: TableHeader
) -> str:
    """Move the column of `role` from `table` to `others`, and return a note with the `reason`."""
    label = header.labels[header.roles.pop(role)]
    others[label] = table.pop(role)
    return f"The column {label!r} is not read as the {role}: {reason}."


def demote_contradicted_roles(
    table: pd.DataFrame, others: pd.DataFrame, header: TableHeader, location: str
) -> list[str]:
    """Demote the roles that the values in `table` contradict, and return a note for each."""
    notes, length = [], header.get_units(location).length

    def demote(role: str, reason: str) -> None:
        notes.append(demote_role(role, reason, table, others, header))

    if "step" in header.get_inferred_name("frame") and (table["frame"] % 1 > 0).any():
        demote("frame", "its numbers are not whole")
    if header.get_inferred_name("time") == "T" and not (
        header.get_unit("time") or _is_capital_t_time(table, header)
    ):
        demote("time", "T may be a temperature. If it is not, state 'time=T'")
    if {"frame", "time"} <= set(header.roles):
        times = table.groupby("frame")["time"].agg(["min", "max"]).dropna()
        if (times["max"].to_numpy()[:-1] > times["min"].to_numpy()[1:]).any() and (
            times["max"] > times["min"]
        ).any():
            is_step_unreliable = (
                "step" in header.get_inferred_name("frame") or "time" in header.explicit_roles
            )
            role = (
                "frame" if is_step_unreliable and "frame" not in header.explicit_roles else "time"
            )
            demote(role, "frames and times do not go together")
    for role in [role for role in ("radius", "diameter") if role in header.roles]:
        if length and header.get_unit(role) not in ("", length):
            demote(role, f"it is in {header.get_unit(role)}, and positions are in {length}")
        elif role == "radius" and header.get_inferred_name(role) and _is_distance(table, header):
            demote(role, "its values are distances, too large for particles")
    return notes


def _is_capital_t_time(table: pd.DataFrame, header: TableHeader) -> bool:
    """Return whether a column T is the time rather than a temperature.

    It is if it is proportional to the frame number or, without a frame column, if it groups the
    rows and X is a capital too.
    """
    t = table["time"]
    if "frame" in header.roles:
        elapsed = [table["frame"] - first for first in (0, 1)]
        intervals = [t.max() / max(frames.max(), 1) for frames in elapsed]
        is_proportional = (
            (t - p * n).abs().max() < 0.1 * p for p, n in zip(intervals, elapsed, strict=True)
        )
        return t.nunique() > 1 and any(is_proportional)
    has_capital_x = header.names[header.roles.get("x", 0)].strip()[:1].isupper()
    return has_capital_x and 1 < t.nunique() < len(t)


def _is_distance(table: pd.DataFrame, header: TableHeader) -> bool:
    """Return whether the radius column is a distance instead.

    It is if it equals the distance from the origin or, if named just r, if such discs would cover
    the field of view many times.
    """
    radii, points = table["radius"], table[table.columns.intersection(list(AXES))]
    if len(table) > 3 and np.allclose(radii, np.hypot.reduce(points.fillna(0), axis=1), 1e-3):
        return True
    stamp = next((role for role in ("frame", "time") if role in header.roles), None)
    rows_per_frame = len(table) / max(table[stamp].nunique() if stamp else 1, 1)
    disc_area, side = (
        np.pi * (radii**2).mean() * rows_per_frame,
        (points.max() - points.min()).max(),
    )
    return (
        header.get_inferred_name("radius") == "r"
        and rows_per_frame > 9
        and disc_area > _MAX_COVERAGE * side**2
    )
