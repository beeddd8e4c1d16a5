"""Every function that assumes the Kob-Andersen mixture identifies it, in either species order."""

from dataclasses import astuple

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.mechanics.identification import require_kob_andersen
from glassexplore.particles.potentials import KOB_ANDERSEN, Hertzian, LennardJones

THERMAL_ESTIMATORS = {
    "age_model.predict": lambda frame: gx.age_model(1000).predict(frame, 0.3),
    "age_model.estimate": lambda frame: gx.age_model(1000, "pairs").estimate(frame).log_age,
    "apply_age": lambda frame: gx.apply_age(gx.age_model(1000), frame, 0.3).tested.log_age,
    "local_age": lambda frame: gx.local_age(frame, check=False),
    "fictive_temperature": lambda frame: astuple(gx.fictive_temperature(frame, 0.3)),
    "active_age": lambda frame: astuple(gx.active_age(frame, 0.3, 0.5)),
    "mobility_model": lambda frame: gx.mobility_model(name="structure").predict(frame, 0.3),
}
FUNCTIONS = THERMAL_ESTIMATORS | {
    "local_energy": gx.local_energy,
    "inherent_structure": lambda frame: gx.inherent_structure(frame, 0.1).positions,
    "pair_features": gx.pair_features,
    "propensity": lambda frame: gx.propensity(frame, 0.3, lag=0.1, replicas=1).move,
    "Glass.from_frame": lambda frame: gx.Glass.from_frame(frame).advance(0.1).positions,
}


@pytest.fixture(scope="module")
def frame():
    return gx.Glass(n=1000, t_quench=0.3).advance(10)


@pytest.fixture(scope="module")
def minimum(frame):
    return gx.inherent_structure(frame, 1e-3)


def swap_species(frame, potential=None):
    """As a file with element names is read: the small species sorts first."""
    return frame.replace(species=1 - frame.species, species_names=("Cu", "Zr"), potential=potential)


def make_lattice(fraction_a, density, potential=None, side=20):
    length = side / np.sqrt(density)
    sites = (np.indices((side, side)).reshape(2, -1).T + 0.5) * length / side
    species = np.random.default_rng(0).permutation(side**2) >= fraction_a * side**2
    return gx.Frame(sites, gx.Box((length, length)), species, potential=potential)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_result_does_not_depend_on_species_order(frame, name):
    expected = FUNCTIONS[name](frame)
    for swapped in (
        swap_species(frame),
        swap_species(frame, KOB_ANDERSEN),
        frame.replace(species=1 - frame.species),
    ):
        np.testing.assert_array_equal(FUNCTIONS[name](swapped), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_other_materials_are_refused(frame, name):
    unstated = frame.replace(potential=None)
    shuffled = np.random.default_rng(0).permutation(frame.species)
    expanded = gx.Box(1.05 * np.array(frame.box.lengths))
    for other, reason in [
        (unstated.replace(positions=1.05 * frame.positions, box=expanded), "density"),
        (unstated.replace(species=np.arange(1000) >= 500), "50.0%"),
        (unstated.replace(species=shuffled), "contact distances"),
        (frame.replace(species=np.arange(1000) % 3, species_names=()), "two species"),
    ]:
        with pytest.raises(gx.InputError, match=reason):
            FUNCTIONS[name](other)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"local_energy", "inherent_structure"}))
@pytest.mark.parametrize("potential", [Hertzian(), LennardJones(KOB_ANDERSEN.sigma)])
def test_functions_of_the_mixture_refuse_another_stated_potential(frame, name, potential):
    with pytest.raises(gx.InputError, match=r"frame\.potential"):
        FUNCTIONS[name](frame.replace(potential=potential))


@pytest.mark.parametrize("name", THERMAL_ESTIMATORS)
def test_thermal_estimators_refuse_an_inherent_structure(minimum, name):
    for positions in (minimum.positions, minimum.positions.round(3)):
        with pytest.raises(gx.InputError, match="minimised"):
            THERMAL_ESTIMATORS[name](minimum.replace(positions=positions))


def test_coldest_glass_is_a_thermal_snapshot(frame):
    cold = gx.Glass.from_frame(frame, t_quench=0.01).advance(5)
    assert gx.fictive_temperature(cold).temperature < 0.05


@pytest.mark.parametrize(
    "settings",
    [{"t_quench": 1.0}, {"t_quench": 0.01}, {"t_quench": 1.0, "active_force": 5.0}],
    ids=str,
)
def test_small_hot_cold_and_active_frames_are_identified(settings):
    glass = gx.Glass(n=256, **settings)
    for _ in range(10):
        frame = glass.advance(0.3)
        identified = require_kob_andersen(swap_species(frame))
        np.testing.assert_array_equal(identified.species, frame.species)


def test_inherent_structure_and_large_frame_are_identified(minimum):
    for frame in (minimum, gx.Glass(n=10_000).frame):
        identified = require_kob_andersen(swap_species(frame))
        np.testing.assert_array_equal(identified.species, frame.species)


@pytest.mark.parametrize(("fraction_a", "density"), [(0.8, 1.1), (0.35, 1.25), (0.5, 0.7)])
def test_stated_potential_orders_species_at_any_composition(fraction_a, density):
    glass = gx.Glass.from_frame(make_lattice(fraction_a, density, KOB_ANDERSEN), t_quench=0.5)
    frame = glass.advance(3)
    assert np.mean(frame.species == 0) == pytest.approx(fraction_a)
    for stated in (frame, swap_species(frame, KOB_ANDERSEN)):
        assert gx.local_energy(stated).mean() == pytest.approx(glass.energy)


def test_lattice_needs_a_stated_potential_and_takes_its_order_from_the_names():
    with pytest.raises(gx.InputError, match="contact distances"):
        gx.local_energy(make_lattice(0.65, 1.2))
    lattice = make_lattice(0.65, 1.2, KOB_ANDERSEN)
    renamed = lattice.replace(species=1 - lattice.species, species_names=("B", "A"))
    for stated in (lattice, renamed):
        np.testing.assert_array_equal(require_kob_andersen(stated).species, lattice.species)


def test_energy_does_not_depend_on_the_time(frame):
    np.testing.assert_array_equal(gx.local_energy(frame.replace(time=1e12)), gx.local_energy(frame))


def test_moved_particles_carry_the_potential_and_no_stale_properties(frame):
    loaded = swap_species(frame).replace(properties={"c_pe": np.zeros(1000)})
    for moved in (gx.inherent_structure(loaded, 0.1), gx.Glass.from_frame(loaded).advance(0.1)):
        assert (moved.potential, moved.properties) == (KOB_ANDERSEN, {})
