"""Quasistatic shear, and the measures of a sheared run."""

from dataclasses import replace

import numpy as np
import pytest
from lammps_mechanics import shear_in_lammps
from sample_files import needs_lammps

import glassexplore as gx


@pytest.fixture(scope="module")
def glass():
    return gx.Glass(n=1000, t_quench=0.35).advance(10)


@pytest.fixture(scope="module")
def run(glass):
    return gx.shear_quasistatic(glass, strain=0.05)


def make_crystal():
    """A compressed triangular lattice of harmonic discs, whose response to shear is affine."""
    column, row = np.indices((8, 8)).reshape(2, -1)
    positions = np.c_[column + row % 2 / 2, row * 0.75**0.5]
    box = gx.Box((8, 8 * 0.75**0.5))
    return gx.Frame(positions, box, diameters=np.full(64, 1.1), potential=gx.potentials.Harmonic())


def test_crystal_has_the_analytic_shear_modulus():
    curve = gx.compute_stress_curve(gx.shear_quasistatic(make_crystal(), 2e-4, 1e-4))
    stiffness, tension = 1 / 1.1**2, -(1 - 1 / 1.1) / 1.1  # V″ and V′ at r = 1
    modulus = 3**0.5 / 4 * (stiffness + 3 * tension)
    np.testing.assert_allclose(curve.stress, modulus * curve.strain, atol=1e-9)
    assert curve.pressure.iloc[0] == pytest.approx(-(3**0.5) * tension)


def test_every_frame_is_a_minimum_in_a_box_tilted_by_its_time(run):
    np.testing.assert_allclose(run.times, np.arange(51) * 1e-3)
    for frame in run:
        assert frame.unwrapped and frame.box.tilt == pytest.approx(
            frame.time * frame.box.lengths[1]
        )
        assert np.hypot(*gx.compute_forces(frame).T).max() <= 1.001e-5


@needs_lammps
def test_lammps_finds_the_same_configuration_between_events(glass):
    run = gx.shear_quasistatic(glass, strain=0.01, strain_step=1e-4)
    expected = gx.compute_stress_curve(run).stress.to_numpy()
    increments = np.diff(expected)
    windows = np.lib.stride_tricks.sliding_window_view(increments, 10)
    first = int((windows > 0.5 * increments.max()).all(axis=1).argmax())  # ten elastic steps
    stresses, positions, _ = shear_in_lammps(run[first], 10, 1e-4)
    errors = np.abs(stresses - expected[first + 1 : first + 11])
    # The force jumps at the cutoff, so a pair there is stable on either side. That is worth 1e-4.
    assert np.median(errors) < 2e-6 and errors.max() < 2e-4
    differences = run[first + 10].box.minimum_image(positions - run[first + 10].positions)
    assert np.abs(differences - differences.mean(axis=0)).max() < 2e-3


def test_reversal_reaches_each_target_and_time_keeps_growing(glass):
    run = gx.shear_quasistatic(glass, strain=[0.0025, -0.001], save_interval=2)
    strains = gx.compute_stress_curve(run).strain
    assert (strains.max(), strains.iloc[-1]) == pytest.approx((0.0025, -0.001))
    assert (np.diff(run.times) > 0).all() and run.times[-1] == pytest.approx(0.006)


def test_negative_shear_mirrors_positive_shear():
    forward, backward = (gx.shear_quasistatic(make_crystal(), strain) for strain in (0.01, -0.01))
    stresses = [gx.compute_stress_curve(each).stress for each in (forward, backward)]
    np.testing.assert_allclose(stresses[0], -stresses[1], atol=1e-9)


def test_cancelled_run_resumes_to_identical_frames(glass, run, tmp_path):
    def cancel_at_half(fraction, task):
        if fraction > 0.5:
            raise gx.Cancelled

    path, fractions = tmp_path / "shear.nc", []
    with pytest.raises(gx.Cancelled):
        gx.shear_quasistatic(glass, 0.05, checkpoint=path, progress=cancel_at_half)
    resumed = gx.shear_quasistatic(
        glass, 0.05, checkpoint=path, progress=lambda fraction, _: fractions.append(fraction)
    )
    assert min(fractions) > 0.3
    for again in (resumed, gx.shear_quasistatic(glass, 0.05, checkpoint=path)):
        for actual, expected in zip(again, run, strict=True):
            np.testing.assert_array_equal(actual.positions, expected.positions)
    with pytest.raises(gx.InputError, match="checkpoint"):
        gx.shear_quasistatic(glass, 0.06, checkpoint=path)


def test_stress_drops_lie_where_particles_rearrange(run):
    drops, stress = gx.find_stress_drops(run), gx.compute_stress_curve(run).stress.to_numpy()
    assert drops.frame.tolist() == (np.flatnonzero(np.diff(stress) < 0) + 1).tolist() != []
    largest = drops.loc[drops["size"].idxmax()]
    before, after = run[int(largest.frame) - 1], run[int(largest.frame)]
    d2min = gx.d2min(before, after, cutoff=1.9)
    assert (d2min < d2min[int(largest.id)]).mean() > 0.98


def test_stress_drops_during_a_reversal_are_not_the_unloading(run):
    reversal = gx.shear_quasistatic(run[-1], strain=-0.01)
    assert len(gx.find_stress_drops(reversal)) < 5


def test_measures_ignore_wrapping_row_order_and_box_flips(run):
    def disguise(frame, flip):
        box = replace(frame.box, tilt=frame.box.tilt - flip * frame.box.lengths[0])
        frame = frame.select_particles(np.random.default_rng(flip).permutation(len(frame)))
        positions = box.wrap(frame.positions)
        return frame.replace(positions=positions, box=box, unwrapped=False, units=gx.Units())

    disguised = [disguise(frame, int(index > 25)) for index, frame in enumerate(run)]
    np.testing.assert_allclose(gx.find_stress_drops(disguised).id, gx.find_stress_drops(run).id)
    np.testing.assert_allclose(
        gx.compute_stress_curve(disguised), gx.compute_stress_curve(run), atol=1e-9
    )
    profiles = [gx.compute_displacement_profile(each[0], each[-1]) for each in (disguised, run)]
    np.testing.assert_allclose(*profiles, atol=1e-9)


def test_displacement_profile_shows_a_band():
    before = make_crystal().replace(unwrapped=True)
    is_above = before.positions[:, 1:] > before.box.lengths[1] / 2 - 0.1
    before = before.replace(positions=np.add(before.positions, (0, 0.1)))
    after = before.replace(
        positions=before.positions + is_above * (0.4, 0), box=replace(before.box, tilt=0.4)
    )
    profile = gx.compute_displacement_profile(before, after, bins=8)
    np.testing.assert_allclose(profile.displacement, [-0.2] * 4 + [0.2] * 4, atol=1e-12)


@pytest.mark.parametrize(
    "keywords",
    [{"strain": []}, {"strain": np.nan}, {"strain": 1e9}, {"strain": 500}, {"strain_step": 0}],
    ids=str,
)
def test_bad_strains_are_refused(glass, keywords):
    with pytest.raises(gx.InputError, match=r"strain|save_interval"):
        gx.shear_quasistatic(glass, **keywords)


@pytest.mark.parametrize(
    "function", [gx.shear_quasistatic, gx.compute_stress, gx.compute_indicators]
)
def test_a_run_in_place_of_a_frame_is_refused(run, function):
    with pytest.raises(gx.InputError, match=r"one gx\.Frame"):
        function(run)
