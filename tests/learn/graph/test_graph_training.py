"""Training graph networks, which needs JAX."""

import numpy as np
import pandas as pd
import pytest
from synthetic_runs import SPACING, make_channel_frames, make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.analysis import model_selection
from glassexplore.features.graph import Graph
from glassexplore.learn.graph import fitting, training
from glassexplore.learn.graph.fitting import LAYERS, WIDTH
from glassexplore.learn.graph.network import GraphNetwork
from glassexplore.learn.graph.training import GraphSample, TrainingSchedule, train_graph_network
from glassexplore.support.errors import Cancelled
from glassexplore.ui.pages.own_data.page import OwnDataPage

needs_jax = pytest.mark.skipif(not training.can_train(), reason="needs the extra `graph`")


def count_right_neighbors(before, after):
    """Count the C neighbours at larger x, which takes message passing, on a large scale."""
    vectors = before.positions[None] - before.positions[:, None]
    x, y = before.box.minimum_image(vectors.reshape(-1, 2)).T.reshape(2, len(before), -1)
    right = (np.hypot(x, y) < 1.35 * SPACING) & (x > 0)
    return 1e6 * (right & (before.species == 2)).sum(axis=1) + 5e7


@needs_jax
def test_the_network_learns_a_target_that_depends_on_neighbors(tmp_path):
    runs, messages = [make_vibrating_lattice_frames(seed, count=3) for seed in range(8)], []
    report = gx.train_plasticity(
        runs, "graph", target=count_right_neighbors, progress=lambda _, task: messages.append(task)
    )
    assert report.scores.Pearson["model"] > 0.8 > 2 * report.scores.Pearson.iloc[1]
    assert report.scores["rms error"]["model"] < 0.6 * report.scores["rms error"].iloc[2]
    curve = report.model.curve
    assert curve.validation.iloc[-1] < curve.validation.iloc[0] / 2
    assert any("in validation" in task for task in messages)

    influence = report.influence()
    strongest = influence.influence.idxmax()
    assert report.frame.species[strongest] == 2 and 0 < influence.x[strongest] < 1.35 * SPACING
    with pytest.raises(gx.InputError, match="takes no `features`"):
        gx.train_plasticity(runs, "graph", features="paper")
    with pytest.raises(gx.InputError, match="which neighbours mattered"):
        report.shap()

    report.model.save(tmp_path / "model.nc")
    loaded = gx.load_model(tmp_path / "model.nc")
    assert loaded.curve.equals(curve)
    with pytest.raises(gx.InputError, match="count_right_neighbors"):
        gx.fine_tune(loaded, runs[0])
    loaded = gx.load_model(tmp_path / "model.nc", target=count_right_neighbors)
    assert gx.apply_plasticity(loaded, runs).scores.equals(report.scores)


@needs_jax
def test_events_in_a_field_of_view():
    runs = [make_vibrating_lattice_frames(seed, count=4) for seed in range(4)]
    view = gx.Box(runs[0][0].box.lengths, (False, False), cropped=True)
    runs = [[frame.replace(box=view) for frame in run] for run in runs]
    report = gx.train_plasticity(runs, "graph", target="events", cutoff=1.3 * SPACING, steps=50)
    assert report.scores.AUC["model"] > 0.7
    probabilities = report.model.predict(runs[0][0])
    assert (
        np.isnan(probabilities).any()
        and 0 < np.nanmin(probabilities) < np.nanmax(probabilities) < 1
    )


@needs_jax
def test_the_shipped_model_is_tuned_to_other_particles(monkeypatch):
    monkeypatch.setattr(fitting, "_STEP_RANGE", (80, 80))
    runs = [make_vibrating_lattice_frames(seed, count=5) for seed in range(4)]
    report = gx.apply_plasticity(gx.plasticity_model("graph"), runs, 12)
    assert report.scores.Pearson["model"] > 0.6
    assert report.scores["rms error"]["model"] < report.scores["rms error"]["baseline: constant"]
    assert report.model.lag == 10


@needs_jax
def test_training_resumes_from_a_checkpoint(tmp_path):
    frame = make_vibrating_lattice_frames()[0]
    frame = frame.replace(positions=frame.positions / SPACING, diameters=np.ones(len(frame)))
    nodes = np.eye(4)[frame.species]
    sample = GraphSample(Graph.from_frame(frame, nodes), nodes[:, :1])
    start = GraphNetwork.initialize(4, [False], 0, WIDTH, LAYERS), lambda rng: sample, []
    uninterrupted, curve = train_graph_network(*start, TrainingSchedule(12, 0.01, 4))

    def cancel_halfway(fraction, task):
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        train_graph_network(
            *start, TrainingSchedule(12, 0.01, 4), 0, tmp_path / "checkpoint", cancel_halfway
        )
    fractions = []
    resumed, resumed_curve = train_graph_network(
        *start,
        TrainingSchedule(12, 0.01, 4),
        0,
        tmp_path / "checkpoint",
        lambda f, _: fractions.append(f),
    )
    assert len(fractions) == 8
    np.testing.assert_allclose(resumed_curve, curve, 1e-5)
    np.testing.assert_allclose(resumed(sample.graph), uninterrupted(sample.graph), atol=1e-5)


def test_the_graph_network_is_suggested_only_where_it_can_win(monkeypatch):
    def is_suggested(frames, features=None, **options):
        return (
            "graph"
            in model_selection.select_estimator([gx.Trajectory.of(frames)], features, **options)[1]
        )

    large = make_vibrating_lattice_frames(count=12, side=64)
    assert is_suggested(large)
    assert not is_suggested(large[:5]) and not is_suggested(large, max_frames=5)
    assert not is_suggested(large, "paper")
    monkeypatch.setattr(model_selection, "MIN_GRAPH_PARTICLES", 100)
    assert not is_suggested(make_channel_frames())


def test_the_default_estimator_does_not_depend_on_the_extra(monkeypatch):
    monkeypatch.setattr(model_selection, "MIN_GRAPH_PARTICLES", 100)
    run = make_vibrating_lattice_frames(count=5)
    expected = gx.train_plasticity(run, "linear").scores
    for is_installed in (True, False):
        monkeypatch.setattr(training, "find_spec", lambda _, result=is_installed: result)
        report = gx.train_plasticity(run)
        assert report.scores.equals(expected) and "graph" in report.split


@needs_jax
def test_the_page_has_the_cards_of_the_model_that_was_chosen(monkeypatch):
    monkeypatch.setattr(fitting, "_STEP_RANGE", (5, 5))
    source = gx.Trajectory.of(make_vibrating_lattice_frames(count=8))
    page = OwnDataPage(source=source, view="Learn", estimator="graph").wait()
    assert any("neighbours" in title for title in page.cards)
    page.estimator = "auto"
    assert any("SHAP" in title for title in page.wait().cards)
    page.close()


@needs_jax
def test_validation_never_holds_a_replica_of_a_training_run(monkeypatch):
    def record_split(network, training, held_out, *_):
        splits.append(
            [{sample.graph.nodes.tobytes() for sample in s} for s in (training, held_out)]
        )
        return fitting.FitResult(network, pd.DataFrame(), (0.5,))

    splits = []  # a run's node inputs, its species, identify its group
    monkeypatch.setattr("glassexplore.learn.graph.model.fit_network", record_split)
    runs = [make_vibrating_lattice_frames(seed, count=4) for seed in range(4)]
    pairs = [(run[0], after.replace(time=10)) for run in runs for after in run[1:]]
    shipped = gx.plasticity_model("graph")
    gx.train_plasticity(pairs, "graph")
    gx.fine_tune(shipped, pairs[::3] + pairs[1::3])
    gx.apply_plasticity(shipped, pairs, fine_tune_on=9)
    assert len(splits) == 3
    assert all(train and held_out and not train & held_out for train, held_out in splits)


def test_without_jax_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(training, "can_train", lambda: False)
    with pytest.raises(gx.InputError, match=r"glassexplore\[graph\]"):
        gx.train_plasticity(make_vibrating_lattice_frames(), "graph")
    with pytest.raises(gx.InputError, match=r"glassexplore\[graph\]"):
        gx.fine_tune(gx.plasticity_model("graph"), make_vibrating_lattice_frames())
