"""Forces, stress and quasistatic shear in real LAMMPS (`lmp` on the PATH), for any pair style."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import glassexplore as gx

KOB_ANDERSEN_STYLE = """
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
pair_coeff 1 2 1.5 0.8 2.0
pair_coeff 2 2 0.5 0.88 2.2
pair_modify shift yes
"""
_SETUP = """
dimension 2
read_data start.data
mass * 1
{pair_style}
neighbor 0.3 bin
neigh_modify every 1 delay 0 check yes
"""
_VIRIAL = """
compute virial all pressure NULL virial
thermo_style custom step pe fmax c_virial[1] c_virial[2] c_virial[4]
thermo_modify norm no
"""
_REPORT = (
    'print "result $(pe:%.14g) $(c_virial[1]:%.14g) $(c_virial[2]:%.14g) $(c_virial[4]:%.14g)"\n'
)


def compute_lammps_state(frame, pair_style=KOB_ANDERSEN_STYLE):
    """The total energy, the (N, 2) forces and the (2, 2) stress."""
    script = """
dump forces all custom 1 output.txt fx fy
dump_modify forces sort id format float %.14g
run 0
"""
    output, forces = run_script(frame, _VIRIAL + script + _REPORT, pair_style)
    energy, xx, yy, xy = _parse_results(output)[0]
    return energy, forces, -np.array([[xx, xy], [xy, yy]])


def shear_in_lammps(frame, step_count, strain_step=1e-3, tolerance=1e-5, style="cg"):
    """The shear stress after each step, the last positions, and the seconds spent minimising."""
    step = f"""
change_box all xy delta {strain_step * frame.box.lengths[1]:.17g} remap units box
minimize 0 {tolerance} 100000 1000000
"""
    script = f"min_style {style}\nmin_modify norm max\n" + (step + _REPORT) * step_count
    script += "write_dump all custom output.txt x y modify sort id format float %.14g\n"
    output, positions = run_script(frame, "change_box all triclinic" + _VIRIAL + script)
    return -_parse_results(output)[:, 3], positions, parse_loop_seconds(output)


def _parse_results(output):
    return np.loadtxt(re.findall(r"^result (.+)", output, re.MULTILINE), ndmin=2)


def run_script(frame, script, pair_style=KOB_ANDERSEN_STYLE):
    """Return LAMMPS's screen output, and the rows of the dump output.txt if `script` writes it."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        gx.write(directory / "start.data", frame.replace(diameters=None, ids=None))
        (directory / "in.script").write_text(_SETUP.format(pair_style=pair_style) + script)
        command = ["lmp", "-sf", "opt", "-log", "none", "-in", "in.script"]
        result = subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True)
        dump = directory / "output.txt"
        return result.stdout, np.loadtxt(dump, skiprows=9) if dump.exists() else None


def parse_loop_seconds(output):
    """Return the seconds of all runs and minimisations, by LAMMPS's own clock."""
    return sum(map(float, re.findall(r"Loop time of (\S+)", output)))
