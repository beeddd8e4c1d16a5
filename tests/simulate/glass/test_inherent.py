import numpy as np
import pytest
from lammps_glass import compute_lammps_forces, minimize_in_lammps
from sample_files import needs_lammps

import glassexplore as gx


@pytest.fixture(scope="module")
def frame():
    return gx.Glass(n=1000, t_quench=0.1).advance(30)


@needs_lammps
def test_lammps_finds_no_force_left_and_about_the_same_energy(frame):
    minimum = gx.inherent_structure(frame, 1e-6)
    forces, energy = compute_lammps_forces(minimum)
    assert np.hypot(*forces.T).max() <= 1e-6
    assert gx.local_energy(minimum).mean() == pytest.approx(energy, abs=1e-9)
    assert minimize_in_lammps(frame, 1e-4)[0] == pytest.approx(energy, abs=1e-3)


def test_a_shaken_minimum_falls_back_and_keeps_its_labels(frame):
    minimum = gx.inherent_structure(frame.replace(time=1e12, ids=frame.ids + 5))
    assert np.hypot(*gx.compute_forces(minimum).T).max() <= 1e-5
    assert (minimum.time, minimum.ids[0]) == (1e12, 5)
    noise = np.random.default_rng(0).normal(0, 1e-3, (1000, 2))
    again = gx.inherent_structure(minimum.replace(positions=minimum.positions + noise))
    np.testing.assert_allclose(again.positions - noise.mean(0), minimum.positions, atol=1e-3)
    np.testing.assert_array_equal(gx.inherent_structure(minimum).positions, minimum.positions)


def test_other_materials_and_unreachable_forces_are_refused(frame):
    with pytest.raises(gx.InputError, match="periodic in x and y"):
        gx.inherent_structure(gx.Foam().frame)
    with pytest.raises(gx.InputError, match="tolerance"):
        gx.inherent_structure(frame, 1e-12)
