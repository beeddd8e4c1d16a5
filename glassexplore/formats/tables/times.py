"""Clock times, dates and durations in a table's time column, as seconds."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassexplore.support.errors import InputError

_SECONDS_PER_HOUR, _SECONDS_PER_DAY = 3600, 86_400
_NUMERIC_DATE = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})(?![\d.])[,T]?\s*(.*)$"
_DATE = rf"{_NUMERIC_DATE}|^\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}(?!\d)|[A-Za-z]{{3}}.*\b\d{{4}}\b"
_CLOCK_TIME = r"^(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)\s*(?:([AaPp])\.?[Mm]\.?)?$"
_MINUTES_AND_SECONDS = r"^(\d+):([0-5]\d\.\d+)$"
_ADVICE = "Write times as 2024-01-31 14:05:00 or as numbers, or ignore them with columns='time='."


class Times(NamedTuple):
    seconds: pd.Series
    is_wall_clock: bool  # its zero is arbitrary, unlike that of a duration


def has_clock_times(cells: pd.Series) -> bool:
    """Return whether the first nonempty value of `cells` is a clock time, date or duration."""
    if cells.dtype.kind in "biufMm":
        return cells.dtype.kind in "Mm"
    nonempty = cells.dropna()
    return len(nonempty) > 0 and bool(re.search(rf"\d:\d|{_DATE}", str(nonempty.iloc[0]).strip()))


def convert_times(
    cells: pd.Series, dates: pd.Series | None, frames: pd.Series | None, location: str
) -> Times:
    """Return `cells` in seconds. `dates` and `frames` are the table's columns, if present."""
    if cells.dtype.kind == "m":
        return Times(cells.dt.total_seconds(), False)
    if cells.dtype.kind == "M":
        return Times(_to_unix_seconds(pd.to_datetime(cells, utc=True)), True)
    codes, text = _factorize_text(cells)
    if "day" in text[0].lower() and not re.search(_DATE, text[0]):  # "0 days 00:00:01"
        seconds = pd.to_timedelta(text, errors="coerce").dt.total_seconds()
        return Times(_expand(_require_parsed(seconds, text, location), codes, cells), False)
    if re.search(_DATE, text[0]):
        return Times(_expand(_parse_dates(text, location), codes, cells), True)
    seconds, period = _parse_clock_times(text, location)
    seconds = _expand(seconds, codes, cells)
    if dates is not None and has_clock_times(dates) and period == _SECONDS_PER_DAY:
        midnights = convert_times(dates, None, None, location).seconds
        return Times(seconds + midnights // period * period, True)
    return Times(_unwrap_rollovers(seconds, frames, period), True)


def _factorize_text(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return codes (-1 where empty) and the distinct texts, so that each is parsed once."""
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct).astype(str).str.strip()
    return codes, text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)


def _expand(values: pd.Series, codes: np.ndarray, cells: pd.Series) -> pd.Series:
    return pd.Series(np.append(values.to_numpy(float), np.nan)[codes], cells.index)


def _to_unix_seconds(instants: pd.Series) -> pd.Series:
    return (instants - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _require_parsed(seconds: pd.Series, text: pd.Series, location: str) -> pd.Series:
    if len(unparsed := text[seconds.isna() & (text != "")]):
        raise InputError(f"{location}: cannot read the time {unparsed.iloc[0][:40]!r}. {_ADVICE}")
    return seconds


def _parse_clock_times(text: pd.Series, location: str) -> tuple[pd.Series, int]:
    """Return the seconds, and the period after which the clock returns to zero."""
    if re.fullmatch(r"\d+:\d\d", text[0]):
        raise InputError(
            f"{location}: the time {text[0]!r} may be hours:minutes or minutes:seconds. {_ADVICE}"
        )
    if re.match(_MINUTES_AND_SECONDS, text[0]):
        fields = text.str.extract(_MINUTES_AND_SECONDS).astype(float)
        return _require_parsed(60 * fields[0] + fields[1], text, location), _SECONDS_PER_HOUR
    fields = text.str.extract(_CLOCK_TIME)
    hours, minutes, seconds = (fields[k].astype(float) for k in range(3))
    hours = hours.where(fields[3].isna(), hours % 12 + 12 * fields[3].isin(["p", "P"]))
    total = _SECONDS_PER_HOUR * hours + 60 * minutes + seconds
    return _require_parsed(total, text, location), _SECONDS_PER_DAY


def _unwrap_rollovers(seconds: pd.Series, frames: pd.Series | None, period: int) -> pd.Series:
    """Add `period` after each rollover, such as midnight."""
    distinct = np.unique(seconds.dropna())
    if len(distinct) < 2 or distinct[-1] >= period:
        return seconds
    if frames is not None:
        rollovers = (seconds.groupby(frames).first().diff() < -period / 2).cumsum()
        return seconds + period * frames.map(rollovers)
    # Rows may be in any order, so the run is taken to start after its one long gap.
    gaps, gap_at_rollover = np.diff(distinct), distinct[0] + period - distinct[-1]
    longest = gaps.argmax()
    starts_late = seconds.dropna().iloc[0] > distinct[longest]
    is_continuous = gap_at_rollover <= 2 * np.delete(gaps, longest).max(initial=0)
    if gaps[longest] > 1.5 * gap_at_rollover and (starts_late or is_continuous):
        return seconds + period * (seconds <= distinct[longest])
    return seconds


def _parse_dates(text: pd.Series, location: str) -> pd.Series:
    """Return Unix seconds. Raises InputError if the order of day and month is ambiguous."""
    if not re.match(_NUMERIC_DATE, text[0]):
        return _require_parsed(_parse_unambiguous_dates(text), text, location)
    fields = text.str.extract(_NUMERIC_DATE)
    first, separator, second, third, clock = (fields[k] for k in range(5))
    orders = [(third, second, first)]  # year, month, day
    if separator[0] != ".":  # dates with points start with the day
        orders.append((third, first, second))
        orders += [(first, second, third)] * (len(first[0]) == len(third[0]) == 2)
    candidates = []
    for year, month, day in orders:
        year = year.where(year.str.len() == 4, "20" + year)
        iso_text = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + " " + clock
        candidates.append(_parse_unambiguous_dates(iso_text.where(month.astype(float) <= 12)))
    valid = [seconds for seconds in candidates if seconds[text != ""].notna().all()]
    for seconds in valid[1:]:
        if (differs := (seconds - seconds[0] - (valid[0] - valid[0][0])).abs() > 1).any():
            raise InputError(
                f"{location}: the interval from {text[0]!r} to {text[differs].iloc[0]!r} depends "
                f"on which number is the day and which the month. {_ADVICE}"
            )
    return _require_parsed(
        valid[0] if valid else max(candidates, key=pd.Series.count), text, location
    )


def _parse_unambiguous_dates(text: pd.Series) -> pd.Series:
    """Return Unix seconds for dates that start with the year or name the month; else NaN."""
    return _to_unix_seconds(pd.to_datetime(text, format="mixed", utc=True, errors="coerce"))
