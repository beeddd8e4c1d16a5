"""Energy, forces, stress and Hessian of every potential, against independent calculations."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from lammps_mechanics import KOB_ANDERSEN_STYLE, compute_lammps_state
from sample_files import needs_lammps

import glassexplore as gx
from glassexplore.mechanics.interactions import find_interactions

DIAMETERS = np.array([1.2, 0.95])
STEP = 1e-6


def compute_lennard_jones(x):
    return 4 * (x**-12 - x**-6)


def make_power_law(n, cutoff=1.25):
    """Solve for the constants that take the energy and two derivatives to zero at `cutoff`."""
    matrix = [[1, cutoff**2, cutoff**4], [0, 2 * cutoff, 4 * cutoff**3], [0, 2, 12 * cutoff**2]]
    values = [cutoff**-n, -n * cutoff ** (-n - 1), n * (n + 1) * cutoff ** (-n - 2)]
    c0, c2, c4 = -np.linalg.solve(matrix, values)
    return lambda x: x**-n + c0 + c2 * x**2 + c4 * x**4


def compute_morse(x):
    return (1 - np.exp(-3 * (x - 1))) ** 2


ADDITIVE = (DIAMETERS[:, None] + DIAMETERS) / 2
NONADDITIVE = ADDITIVE * (1 - 0.2 * np.abs(DIAMETERS[:, None] - DIAMETERS))
SIGMA, EPSILON = np.array([[1.0, 0.9], [0.9, 0.85]]), np.array([[1.0, 1.3], [1.3, 0.6]])
ONES = np.ones((2, 2))
# The potential, then its shape, cutoff, σ and ε written out independently.
CASES = {
    "lennard-jones": (
        gx.potentials.LennardJones(SIGMA, EPSILON, 2.2),
        compute_lennard_jones,
        2.2,
        SIGMA,
        EPSILON,
    ),
    "harmonic": (gx.potentials.Harmonic(2), lambda x: (1 - x) ** 2 / 2, 1, ADDITIVE, 2 * ONES),
    "hertzian": (gx.potentials.Hertzian(), lambda x: abs(1 - x) ** 2.5 / 2.5, 1, ADDITIVE, ONES),
    "power 12": (gx.potentials.InversePowerLaw(), make_power_law(12), 1.25, NONADDITIVE, ONES),
    "power 9.5": (
        gx.potentials.InversePowerLaw(9.5, nonadditivity=0),
        make_power_law(9.5),
        1.25,
        ADDITIVE,
        ONES,
    ),
    "function": (
        gx.potentials.Tabulated.from_function(compute_morse, 2, None, EPSILON),
        compute_morse,
        2,
        ADDITIVE,
        EPSILON,
    ),
}
each_potential = pytest.mark.parametrize("name", CASES)


def make_frame(name, side=7, seed=0):
    """A disordered binary mixture in a tilted box, with some particles outside the box."""
    rng, box = np.random.default_rng(seed), gx.Box((side, 0.95 * side), tilt=0.23 * side)
    sites = np.indices((side, side)).reshape(2, -1).T / side @ box.edges
    positions = sites + rng.uniform(-0.09, 0.09, sites.shape)
    positions += rng.integers(-1, 2, sites.shape) @ box.edges
    species = rng.permutation(side**2) % 2
    return gx.Frame(positions, box, species, DIAMETERS[species], potential=CASES[name][0])


def compute_energy(frame):
    return gx.local_energy(frame).sum()


def move_along(frame, direction, distance):
    return frame.replace(positions=frame.positions + distance * direction)


@each_potential
def test_energy_equals_a_sum_over_all_pairs(name):
    frame, (_, shape, cutoff, sigma, epsilon) = make_frame(name), CASES[name]
    expected = np.zeros(len(frame))
    for i, j in itertools.permutations(range(len(frame)), 2):
        vector = frame.box.minimum_image(frame.positions[[j]] - frame.positions[[i]])
        pair = frame.species[i], frame.species[j]
        if (x := np.linalg.norm(vector) / sigma[pair]) < cutoff:
            expected[i] += epsilon[pair] * (shape(x) - shape(cutoff)) / 2
    np.testing.assert_allclose(gx.local_energy(frame), expected, atol=1e-9)


@each_potential
def test_forces_and_hessian_are_derivatives_of_the_energy(name):
    frame = make_frame(name)
    direction = np.random.default_rng(1).normal(size=(len(frame), 2))
    ahead, behind = move_along(frame, direction, STEP), move_along(frame, direction, -STEP)
    slope = (compute_energy(ahead) - compute_energy(behind)) / (2 * STEP)
    assert (gx.compute_forces(frame) * direction).sum() == pytest.approx(-slope, rel=1e-6)
    change = (gx.compute_forces(behind) - gx.compute_forces(ahead)).ravel() / (2 * STEP)
    product = gx.compute_hessian(frame) @ direction.ravel()
    np.testing.assert_allclose(product, change, atol=1e-5 * np.abs(change).max())


@each_potential
def test_each_radial_derivative_follows_from_the_one_before(name):
    pairs = find_interactions(make_frame(name))
    pairs = pairs.select_pairs(pairs.distances < 0.99 * pairs.law.cutoff * pairs.sigmas)
    longer, shorter = (pairs._replace(vectors=pairs.vectors * (1 + h)) for h in (STEP, -STEP))
    changes = longer.compute_derivatives() - shorter.compute_derivatives()
    expected = changes[:-1] / (2 * STEP * pairs.distances**2)
    np.testing.assert_allclose(pairs.compute_derivatives()[1:], expected, rtol=1e-4, atol=1e-4)


@each_potential
@pytest.mark.parametrize("component", [(0, 0), (1, 1), (0, 1)])
def test_stress_is_the_energy_derivative_by_strain(name, component):
    frame = make_frame(name)

    def deform(strain):
        matrix = np.eye(2)
        matrix[component] += strain
        (lx, _), (tilt, ly) = frame.box.edges @ matrix.T
        box = replace(frame.box, lengths=(lx, ly), tilt=tilt)
        return frame.replace(positions=frame.positions @ matrix.T, box=box)

    slope = (compute_energy(deform(STEP)) - compute_energy(deform(-STEP))) / (2 * STEP)
    stress = gx.compute_stress(frame)
    assert stress[component] == pytest.approx(slope / frame.box.area, rel=1e-5)
    np.testing.assert_allclose(gx.compute_stress(frame, per_particle=True).mean(axis=0), stress)


def write_lammps_tables(name, path):
    _, shape, cutoff, sigma, epsilon = CASES[name]
    x, commands, text = np.linspace(0.5, cutoff, 20_000), ["pair_style table spline 20000"], ""
    for a, b in [(0, 0), (0, 1), (1, 1)]:
        forces = (shape(x - STEP) - shape(x + STEP)) / (2 * STEP * sigma[a, b])
        columns = (
            x * sigma[a, b],
            epsilon[a, b] * (shape(x) - shape(cutoff)),
            epsilon[a, b] * forces,
        )
        if cutoff == 1:  # a contact force has a kink at the cutoff
            columns[2][-1] = 0
        text += f"PAIR{a}{b}\nN {len(x)}\n\n"
        text += (
            "".join(f"{k} {r} {e} {f}\n" for k, (r, e, f) in enumerate(np.c_[columns], 1)) + "\n"
        )
        commands.append(f'pair_coeff {a + 1} {b + 1} "{path}" PAIR{a}{b}')
    path.write_text(text)
    return "\n".join(commands)


@needs_lammps
@pytest.mark.parametrize("name", [*CASES, "kob-andersen"])
def test_energy_forces_and_stress_agree_with_lammps(name, tmp_path):
    if name in CASES:
        frame, style = make_frame(name), write_lammps_tables(name, tmp_path / "pairs.table")
    else:
        frame, style = gx.shear_quasistatic(gx.Glass(n=1000).frame, 0.002)[-1], KOB_ANDERSEN_STYLE
        frame = move_along(frame, np.random.default_rng(0).normal(size=(1000, 2)), 0.02)
    energy, forces, stress = compute_lammps_state(frame, style)
    assert compute_energy(frame) == pytest.approx(energy, rel=1e-6)
    np.testing.assert_allclose(gx.compute_forces(frame), forces, atol=1e-5 * np.abs(forces).max())
    np.testing.assert_allclose(gx.compute_stress(frame), stress, atol=1e-5 * np.abs(stress).max())


@each_potential
def test_inherent_structure_is_a_stable_minimum(name):
    frame = make_frame(name, side=12)
    minimum = gx.inherent_structure(frame, tolerance=1e-8)
    assert np.hypot(*gx.compute_forces(minimum).T).max() <= 1.001e-8
    assert compute_energy(minimum) < compute_energy(frame)
    assert np.linalg.eigvalsh(gx.compute_hessian(minimum).toarray()).min() > -1e-6


def test_inherent_structure_does_not_depend_on_the_length_unit():
    frame = gx.inherent_structure(make_frame("harmonic", side=12), tolerance=1e-10)
    frame = move_along(frame, np.random.default_rng(2).normal(size=(144, 2)), 0.005)
    box = gx.Box(np.multiply(frame.box.lengths, 50), tilt=50 * frame.box.tilt)
    scaled = frame.replace(positions=50 * frame.positions, diameters=50 * frame.diameters, box=box)
    energies = [compute_energy(gx.inherent_structure(f, 1e-10)) for f in (frame, scaled)]
    assert energies[0] == pytest.approx(energies[1], rel=1e-9)


def test_unjammed_discs_relax_to_zero_energy():
    positions = np.random.default_rng(0).uniform(0, 20, (200, 2))
    frame = gx.Frame(positions, gx.Box((20, 20)), diameters=np.ones(200))
    minimum = gx.inherent_structure(frame.replace(potential=gx.potentials.Harmonic()))
    assert compute_energy(minimum) < 1e-8


@each_potential
def test_a_potential_survives_storage_and_pickling(name):
    potential = CASES[name][0]
    assert gx.potentials.Potential.from_dict(potential.to_dict()) == potential
    assert {pickle.loads(pickle.dumps(potential))} == {potential}


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("harmonic", {"diameters": None}, "diameter"),
        ("harmonic", {"potential": None}, "potential"),
        ("harmonic", {"box": gx.Box((7, 7), (True, False))}, "periodic"),
        ("harmonic", {"positions": np.zeros((49, 2))}, "same position"),
        ("lennard-jones", {"species": np.arange(49) % 3, "species_names": ()}, "3 species"),
        ("power 12", {"diameters": np.linspace(10, 20, 49)}, "nonadditivity"),
    ],
)
def test_a_frame_that_does_not_suit_its_potential_is_refused(name, changes, message):
    with pytest.raises(gx.InputError, match=message):
        gx.inherent_structure(make_frame(name).replace(**changes))


@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
def test_smoothed_energy_is_the_gaussian_mean_in_any_box(periodic):
    frame = make_frame("lennard-jones", side=14)
    box = replace(frame.box, periodic=periodic)
    frame = frame.replace(positions=frame.box.wrap(frame.positions), box=box)
    vectors = box.minimum_image((frame.positions[:, None] - frame.positions).reshape(-1, 2))
    weights = np.exp(-(vectors**2).sum(axis=1) / 2).reshape(len(frame), -1)
    expected = weights @ gx.local_energy(frame) / weights.sum(axis=1)
    assert np.std(gx.local_energy(frame, width=1) - expected) < 0.02 * expected.std()
