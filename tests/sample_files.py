"""Writers of small runs in the formats of other programs."""

import os
import shutil
import subprocess

import gsd.hoomd
import numpy as np
import pandas as pd
import pytest

needs_lammps = pytest.mark.skipif(
    not shutil.which("lmp") and not os.getenv("CI"), reason="needs LAMMPS's lmp"
)
FORMATS = ["dump", "xyz", "gsd", "csv"]


def run_lammps(directory, script):
    command = ["lmp", "-log", "none"]
    process = subprocess.run(command, input=script, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-600:]


def make_grid_positions(seed=0, side=10):
    """Return the (side², 2) sites of a square lattice with small random displacements."""
    sites = np.stack(np.divmod(np.arange(side**2), side), axis=1) + 0.5
    return sites + np.random.default_rng(seed).uniform(-0.08, 0.08, sites.shape)


def format_rows(*columns):
    return "".join(" ".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def format_dump(step, points, ids=None, bounds="pp pp pp\n0 10\n0 10\n-1 1", axes="x y"):
    ids = range(1, len(points) + 1) if ids is None else ids
    return (
        f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(points)}\nITEM: BOX BOUNDS {bounds}\n"
        f"ITEM: ATOMS id {axes}\n{format_rows(ids, *points.T)}"
    )


def pad_to_3d(points):
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])


def save_gsd(path, steps, frames, box=(10, 10, 0, 0, 0, 0), **per_frame):
    with gsd.hoomd.open(path, "w") as file:
        for k, (step, points) in enumerate(zip(steps, frames, strict=True)):
            frame = gsd.hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, box
            frame.particles.N, frame.particles.position = len(points), pad_to_3d(points)
            for name, values in per_frame.items():
                setattr(frame.particles, name, values[k])
            file.append(frame)
    return path


def save_run(path, steps, frames):
    """Write `frames` in the format of the suffix, with a periodic 10 × 10 box if it has one."""
    frames = list(frames)
    run = list(zip(steps, frames, strict=True))
    if path.suffix == ".gsd":
        save_gsd(path, steps, frames)
    elif path.suffix == ".csv":
        tables = [pd.DataFrame(p, columns=["x", "y"]).assign(step=step) for step, p in run]
        pd.concat(tables).to_csv(path, index_label="id")
    elif path.suffix == ".xyz":
        format_header = '{}\nLattice="10 0 0 10" Timestep={}\n'.format
        path.write_text(
            "".join(format_header(len(p), s) + format_rows("A" * len(p), *p.T) for s, p in run)
        )
    else:
        path.write_text("".join(format_dump(*frame) for frame in run))
    return path
