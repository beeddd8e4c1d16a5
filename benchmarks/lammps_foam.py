"""The same foam in real LAMMPS (`lmp` on the PATH), which needs a table for each pair of sizes."""

import re
import subprocess
import tempfile
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

SIZE_CLASS_COUNT = 12
TABLE_POINT_COUNT = 1000


def discretize_diameters(frame):
    """Return `frame` with its size class as each disc's species and the class mean as diameter."""
    classes = SIZE_CLASS_COUNT * np.argsort(np.argsort(frame.diameters)) // len(frame)
    sizes = np.bincount(classes, frame.diameters) / np.bincount(classes)
    return frame.replace(species=classes, diameters=sizes[classes], species_names=())


def measure_lammps_step_time(frame, steps):
    """Return the seconds per step by LAMMPS's clock, for a `frame` of `discretize_diameters`."""
    (lx, ly), channel = frame.box.lengths, frame.channel
    sizes = np.bincount(frame.species, frame.diameters) / np.bincount(frame.species)
    pairs = list(combinations_with_replacement(range(SIZE_CLASS_COUNT), 2))
    coefficients = "\n".join(f"pair_coeff {a + 1} {b + 1} pairs.table T{a}_{b}" for a, b in pairs)
    x, y = channel.obstacle_center
    # LAMMPS's harmonic walls have the energy 5 (r - 0.5)², so K = 10. Its indenter is as stiff
    # at these loads; a harmonic wall/region would make LAMMPS take half as long again.
    script = f"""
dimension 2
boundary p f p
read_data start.data
mass * 1
pair_style table linear {TABLE_POINT_COUNT}
{coefficients}
neighbor 0.25 bin
neigh_modify every 1 delay 0 check yes
fix obstacle all indent 200 sphere {x} {y} 0 {channel.obstacle_diameter / 2}
fix walls all wall/harmonic ylo EDGE 5 1 0.5 yhi EDGE 5 1 0.5
fix drive all addforce {channel.drive} 0 0
fix move all brownian 1 1 gamma_t 1.0 rng none
timestep 0.1
run {steps}
"""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        tables = (_format_pair_table(f"T{a}_{b}", (sizes[a] + sizes[b]) / 2) for a, b in pairs)
        (directory / "pairs.table").write_text("\n".join(tables))
        header = (
            f"foam\n\n{len(frame)} atoms\n{SIZE_CLASS_COUNT} atom types\n"
            f"0 {lx} xlo xhi\n0 {ly} ylo yhi\n-0.5 0.5 zlo zhi\n\nAtoms # atomic\n"
        )
        rows = [frame.ids + 1, frame.species + 1, frame.box.wrap(frame.positions), 0 * frame.ids]
        columns = "%d %d %.17g %.17g %d"
        np.savetxt(
            directory / "start.data", np.column_stack(rows), columns, header=header, comments=""
        )
        (directory / "in.foam").write_text(script)
        command = ["lmp", "-sf", "opt", "-log", "none", "-in", "in.foam"]
        log = subprocess.run(
            command, cwd=directory, check=True, capture_output=True, text=True
        ).stdout
    return float(re.findall(r"Loop time of (\S+)", log)[-1]) / steps


def _format_pair_table(name, size):
    r = np.linspace(0.2 * size, size, TABLE_POINT_COUNT)
    overlap = np.maximum(1 - r / size, 0)
    rows = enumerate(zip(r, 0.4 * overlap**2.5, overlap**1.5 / size, strict=True), start=1)
    lines = "".join(f"{k} {a:.12g} {u:.12g} {f:.12g}\n" for k, (a, u, f) in rows)
    return f"{name}\nN {TABLE_POINT_COUNT}\n\n{lines}"
