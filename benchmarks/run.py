"""Time every feature through each interface, against its peer, and print a Markdown table.

    uv run --group test python benchmarks/run.py [TOPIC ...]

Needs `lmp` (conda-forge: `lammps=*=cpu*`) and `chromium` on the PATH, and otherwise idle cores.
A topic is the part of a file's name after `bench_`; that file defines `run_benchmarks`.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

from harness import BenchmarkResult

HEADER = ["work", "interface", "size", "measured", "peer", "speed-up", "target"]


def format_cells(row: BenchmarkResult) -> list[str]:
    limits = [
        ("≥", row.min_speedup, "×"),
        ("≤", row.at_most, row.unit),
        ("≥", row.at_least, row.unit),
    ]
    target = ", ".join(
        f"{sign} {format_quantity(limit, unit)}"
        for sign, limit, unit in limits
        if limit is not None
    )
    has_peer = row.peer_value is not None
    return [
        row.description,
        row.interface,
        row.size,
        format_quantity(row.value, row.unit),
        f"{row.peer}: {format_quantity(row.peer_value, row.unit)}" if has_peer else "",
        f"{format_number(row.speedup)}×" if has_peer else "",
        target + " **missed**" * bool(row.misses_target),
    ]


def format_quantity(value: float, unit: str) -> str:
    if unit == "s" and value < 0.1:
        value, unit = 1000 * value, "ms"
    return f"{format_number(value)} {unit}".replace(" ×", "×")


def format_number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def main() -> None:
    # One core for glassexplore and for its peers; set before any of them is imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    topics = sorted(
        path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*")
    )
    missed_count = 0
    for topic in sys.argv[1:] or topics:
        print(f"\n## {topic.capitalize()}\n\n| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
        for row in import_module(f"bench_{topic}").run_benchmarks():
            print(f"| {' | '.join(format_cells(row))} |", flush=True)
            missed_count += row.misses_target
    sys.exit(f"\n{missed_count} targets were missed." if missed_count else 0)


if __name__ == "__main__":
    main()
