"""`gx.train_propensity`, on snapshots of a material that is not the Kob-Andersen glass."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import glassexplore as gx

PARTICLE_COUNT = 150


@cache
def make_snapshot(seed):
    """A jammed packing of two sizes of harmonic discs."""
    species = np.arange(PARTICLE_COUNT) % 2
    frame = gx.Frame(
        np.random.default_rng(seed).uniform(0, 13, (PARTICLE_COUNT, 2)),
        gx.Box((13, 13)),
        species=species,
        diameters=1 + 0.4 * species,
        potential=gx.potentials.Harmonic(),
    )
    return gx.inherent_structure(frame)


def make_snapshots(count=4):
    return [make_snapshot(seed) for seed in range(count)]


def make_noise(count=4):
    return np.random.default_rng(0).normal(size=(count, PARTICLE_COUNT))


def compute_energy_features(frame):
    return pd.DataFrame({"energy": gx.local_energy(frame), "species": frame.species})


def test_model_learns_a_property_and_is_explained_and_stored(tmp_path):
    snapshots = [
        frame.replace(properties={"c_pe": gx.local_energy(frame)}) for frame in make_snapshots()
    ]
    report = gx.train_propensity(snapshots, "c_pe")
    assert report.scores.Pearson["model"] > 0.9
    assert report.scores.Pearson["baseline: best single feature"] == pytest.approx(1)
    assert report.shap().abs().mean().idxmax() == "energy: local"
    assert report.partial_dependence("energy: local").is_monotonic_increasing
    report.model.save(tmp_path / "model.nc")
    model, unseen = gx.load_model(tmp_path / "model.nc"), make_snapshot(4)
    np.testing.assert_array_equal(model.predict(unseen), report.model.predict(unseen))
    with pytest.raises(gx.InputError, match="potential"):
        model.predict(unseen.replace(potential=gx.potentials.Hertzian()))


def test_knowing_the_species_scores_nothing():
    snapshots = make_snapshots()
    targets = make_noise() + 10 * snapshots[0].species
    report = gx.train_propensity(snapshots, targets, features=compute_energy_features)
    assert gx.pearson(report.tested.prediction, report.tested.truth) > 0.9
    assert abs(report.scores.Pearson["model"]) < 0.15


def test_copies_and_similar_snapshots_are_held_out_together():
    from sklearn.neighbors import KNeighborsRegressor

    a, b, c = make_snapshots(3)
    shifted = b.replace(positions=b.positions + 0.5)
    report = gx.train_propensity(
        [a, b, shifted, c, a],
        make_noise()[[0, 1, 1, 2, 0]],
        KNeighborsRegressor(1),  # it would score 1 on a snapshot that it has seen
        features=compute_energy_features,
    )
    assert abs(report.scores.Pearson["model"]) < 0.15
    assert len(report.by_part.groupby("part")) == 3


def test_snapshots_of_one_arrested_glass_get_no_verdict():
    frame = make_snapshot(0)
    snapshots = [frame.replace(positions=frame.positions + shift) for shift in (0, 0.3, 0.6)]
    report = gx.train_propensity(snapshots, make_noise(3), features=compute_energy_features)
    assert report.verdict.startswith("No verdict") and "independent" in report.verdict


def test_measured_propensities_follow_ids_and_give_the_ceiling():
    snapshots, results, rng = [], [], np.random.default_rng(0)
    for frame in make_snapshots():
        energies = gx.local_energy(frame)[:, None]
        moves = 0.1 * energies / energies.mean() * rng.normal(size=(8, PARTICLE_COUNT, 2))
        replicas = [[frame, frame.replace(positions=frame.positions + m, time=1)] for m in moves]
        results.append(gx.measure_propensity(replicas))
        snapshots.append(frame.select_particles(rng.permutation(PARTICLE_COUNT)))
    report = gx.train_propensity(snapshots, results, features=compute_energy_features)
    expected = np.mean([result.ceiling.sel(target="move", species="1") for result in results])
    assert report.scores.loc["ceiling", "Pearson, species 1"] == pytest.approx(expected)
    assert report.scores.Pearson["model"] > 0.7
    assert "ceiling" not in report.verdict


def test_bad_input_is_refused():
    snapshots, targets = make_snapshots(2), make_noise(2)
    other_material = snapshots[1].replace(potential=gx.potentials.Hertzian())
    cases = [
        (snapshots[:1], targets[:1], "at least two"),
        ([snapshots, snapshots], targets, "list of frames"),
        (snapshots, targets[:1], "each of the 2 snapshots"),
        (snapshots, targets[:, 1:], "each of the 150 particles"),
        (snapshots, "c_pe", "c_pe"),
        (snapshots, targets * np.nan, r"snapshots\[0\]"),
        ([snapshots[0], other_material], targets, "potential"),
        ([frame.replace(potential=None) for frame in snapshots], targets, "potential"),
    ]
    for frames, values, message in cases:
        with pytest.raises(gx.InputError, match=message):
            gx.train_propensity(frames, values)
