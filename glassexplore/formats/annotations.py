"""Frame attributes that a format has no field for, stored as key=value entries on one line."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote

from glassexplore.particles import Channel, Frame, Units
from glassexplore.particles.potentials import Potential
from glassexplore.particles.text import escape_control_characters
from glassexplore.support.errors import InputError

# A potential that is too long for the line, such as a tabulated one, is replaced there by the flag
# LONG_POTENTIAL. Each format stores it elsewhere, after LONG_POTENTIAL_PREFIX.
LONG_POTENTIAL, LONG_POTENTIAL_PREFIX = "long_potential", "potential_data="
MAX_POTENTIAL_LINE_BYTES = 1 << 24

# Also matches LAMMPS's "Timestep: 100" and the "step:100 cell:8,8" of atooms.
_ENTRY = re.compile(r"""\b(\w+)\s*[=:]\s*("[^"]*"|'[^']*'|\[[^=]*\]|\{[^}]*\}|\S+)""")
_MAX_LINE_BYTES = 1000  # LAMMPS reads dump lines of up to 1,024
_MAX_INLINE_POTENTIAL_BYTES = 500
_FLAGS = ("unwrapped", "cropped", "guessed", "active", LONG_POTENTIAL)


@dataclass(frozen=True)
class Annotations:
    """The parsed entries of a line that `format_annotations` wrote."""

    units: Units = field(default_factory=Units)
    names: dict[str, str] = field(default_factory=dict)  # of the species, by their label in a row
    channel: Channel | None = None
    flags: frozenset[str] = frozenset()  # a subset of `_FLAGS`
    potential: Potential | None = None
    id_offset: int = 0  # was added to the ids, as LAMMPS counts from 1


def parse_entries(line: str) -> dict[str, str]:
    """Return the entries of `line` by lower-case key. T (temperature) stays distinct from t."""
    return {
        key if key == "T" else key.lower(): value.strip("\"'")
        for key, value in _ENTRY.findall(line)
    }


def encode_word(text: str) -> str:
    """Percent-encode the characters of `text` that would end a word or an entry."""
    return re.sub(r"""[\s"'#%,:=\\\[\]{}]""", lambda match: quote(match[0]), text) or "%20"


def format_annotations(frame: Frame, species_labels: list[str]) -> str:
    """Return the annotation line of `frame`, whose species are written as `species_labels`."""
    box, channel = frame.box, frame.channel
    units = vars(frame.units).items()
    entries = {f"{quantity}_unit": encode_word(unit) for quantity, unit in units if unit}
    if channel:
        obstacle = channel.obstacle_center and (*channel.obstacle_center, channel.obstacle_diameter)
        parts = {"walls": channel.walls, "obstacle": obstacle, "drive": (channel.drive,)}
        for name, numbers in parts.items():
            if numbers:
                entries[f"channel_{name}"] = " ".join(map(str, numbers))
    flags = {"cropped": box.cropped, "guessed": box.guessed, "active": frame.active}
    if frame.potential and _is_long(frame.potential):
        flags[LONG_POTENTIAL] = True
    elif frame.potential:
        entries["pair_potential"] = _encode_potential(frame.potential)
    items = [f"{flag}=T" for flag, is_set in flags.items() if is_set]
    items += [f'{key}="{value}"' for key, value in entries.items()]
    names = zip(species_labels, map(encode_word, frame.species_names), strict=True)
    line = " ".join([*items, f'species_names="{" ".join(map(":".join, names))}"'])
    return line if len(line.encode()) <= _MAX_LINE_BYTES else " ".join(items)


def format_long_potential(potential: Potential | None) -> str:
    """Return the entry for `potential` if `format_annotations` leaves it out, and otherwise ""."""
    if not (potential and _is_long(potential)):
        return ""
    text = _encode_potential(potential)
    if len(text) > (max_bytes := MAX_POTENTIAL_LINE_BYTES // 2):
        raise InputError(
            f"frame.potential must take at most {max_bytes:,} bytes as text, got {len(text):,}."
        )
    return f'{LONG_POTENTIAL_PREFIX}"{text}"'


def read_annotations(entries: dict[str, str], location: str) -> Annotations:
    """Return the annotations among `entries`. Error messages start with `location`."""
    names = re.findall(r"(\S+):(\S+)", entries.get("species_names", ""))
    potential_text = entries.get("pair_potential", "")
    is_encoded_json = potential_text.startswith(quote("{"))  # other programs may use the same key
    return Annotations(
        Units(*(unquote(entries.get(f"{quantity}_unit", "")) for quantity in ("length", "time"))),
        {label: escape_control_characters(unquote(name)) for label, name in names},
        _read_channel(entries, location),
        frozenset(flag for flag in _FLAGS if entries.get(flag) == "T"),
        decode_potential(potential_text, location) if is_encoded_json else None,
    )


def decode_potential(text: str, location: str) -> Potential:
    """Return the potential in `text`, the value of an entry. Errors start with `location`."""
    try:
        return Potential.from_dict(json.loads(unquote(text.strip('"'))))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{location}: the potential is malformed. {str(error)[:300]}") from error


@lru_cache(1)  # the frames of a run share their potential
def _encode_potential(potential: Potential) -> str:
    return encode_word(json.dumps(potential.to_dict(), separators=(",", ":")))


def _is_long(potential: Potential) -> bool:
    return len(_encode_potential(potential)) > _MAX_INLINE_POTENTIAL_BYTES


def _read_channel(entries: dict[str, str], location: str) -> Channel | None:
    if "channel_drive" not in entries:
        return None
    words = {key: entries.get(f"channel_{key}", "").split() for key in ("walls", "obstacle")}
    try:
        low, high = map(float, words["walls"] or (0, 0))
        x, y, diameter = map(float, words["obstacle"] or (0, 0, 0))
        drive = float(entries["channel_drive"])
    except ValueError:
        raise InputError(
            f"{location}: channel_walls, channel_obstacle and channel_drive must hold 2, 3 and 1 "
            "numbers."
        ) from None
    return Channel(
        (low, high) if low < high else None, (x, y) if diameter else None, diameter, drive
    )
