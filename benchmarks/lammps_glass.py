"""The same glass in real LAMMPS (`lmp` on the PATH), for timing and for checking forces."""

import re

from lammps_mechanics import compute_lammps_state, parse_loop_seconds, run_script


def compute_lammps_forces(frame):
    """Return the (N, 2) forces and U/N."""
    energy, forces, _ = compute_lammps_state(frame)
    return forces, energy / len(frame)


def minimize_in_lammps(frame, tolerance, style="cg"):
    """Minimise until no force exceeds `tolerance`; return U/N, the largest force and seconds."""
    script = f"""
min_style {style}
min_modify norm max
minimize 0 {tolerance} 100000 1000000
print "energy $(pe:%.12f) $(fmax:%.3g)"
"""
    output, _ = run_script(frame, script)
    energy, force = re.findall(r"^energy (\S+) (\S+)", output, re.MULTILINE)[-1]
    return float(energy), float(force), parse_loop_seconds(output)


def measure_lammps_euler_time(frame, temperature, steps):
    """Return the seconds per Euler step of 1e-4."""
    dynamics = f"fix move all brownian {temperature} 1 gamma_t 1.0\ntimestep 1e-4"
    return _measure_step_time(frame, dynamics, steps, skins=(0.2, 0.3))


def measure_lammps_langevin_time(frame, temperature, mass, dt, steps):
    """Return the seconds per step of Langevin dynamics with friction 1.

    LAMMPS's `fix gjf` is our own scheme, but it kicks 2D particles out of their plane, and takes
    a fifth longer than these two fixes.
    """
    dynamics = f"""
mass * {mass}
velocity all create {temperature} 1
fix move all nve
fix bath all langevin {temperature} {temperature} {mass} 1
fix flat all enforce2d
timestep {dt}
"""
    return _measure_step_time(frame, dynamics, steps, skins=(0.45, 0.6, 0.8))


def _measure_step_time(frame, dynamics, steps, skins):
    """Return the seconds per step with the best of `skins`, by LAMMPS's clock (no start-up)."""
    scripts = (f"neighbor {skin} bin\n{dynamics}\nrun {steps}\n" for skin in skins)
    return min(parse_loop_seconds(run_script(frame, script)[0]) for script in scripts) / steps
