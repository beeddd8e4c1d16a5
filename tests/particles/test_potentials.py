"""Potentials as values, and the potential and properties that a frame carries."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.particles.potentials import KOB_ANDERSEN, Hertzian, LennardJones, Potential

POTENTIALS = [KOB_ANDERSEN, Hertzian(), Hertzian(2), LennardJones(1.1, [[1, 2], [2, 3]], 3)]


def make_frame(**keywords):
    properties = {"energy": [-1.0, np.nan, -3.0], "label": pd.Series(["a", "bb", "c"])}
    keywords = {"potential": KOB_ANDERSEN, "properties": properties} | keywords
    return gx.Frame([[1, 1], [2, 1], [1, 2]], gx.Box((5, 5)), [0, 1, 0], **keywords)


@pytest.mark.parametrize("potential", POTENTIALS)
def test_potential_is_a_hashable_value_that_survives_json(potential):
    copy = Potential.from_dict(json.loads(json.dumps(potential.to_dict())))
    assert copy == potential
    assert len({copy, *POTENTIALS}) == len(POTENTIALS)
    with pytest.raises(AttributeError):
        copy.epsilon = 5


@pytest.mark.parametrize(
    ("potential_type", "keywords", "parameter"),
    [
        (LennardJones, {"sigma": [[1, 2], [3, 1]]}, "sigma"),
        (LennardJones, {"sigma": [1, 1]}, "sigma"),
        (LennardJones, {"epsilon": "deep"}, "epsilon"),
        (LennardJones, {"sigma": np.ones((2, 2)), "epsilon": np.ones((3, 3))}, "same shape"),
        (LennardJones, {"cutoff": np.nan}, "cutoff"),
        (Hertzian, {"epsilon": 0}, "epsilon"),
        (Hertzian, {"epsilon": None}, "epsilon"),
    ],
)
def test_invalid_parameter_is_named(potential_type, keywords, parameter):
    with pytest.raises(gx.InputError, match=parameter):
        potential_type(**keywords)


@pytest.mark.parametrize("stored", [{}, {"type": "Morse"}, {"type": "Hertzian", "power": 2}, 3])
def test_invalid_stored_potential_is_refused(stored):
    with pytest.raises(gx.InputError, match="stored potential"):
        Potential.from_dict(stored)


def test_frame_has_no_potential_and_no_properties_by_default():
    frame = gx.Frame([[1, 1]], gx.Box((5, 5)))
    assert frame.potential is None
    assert frame.properties == {}


def test_potential_and_properties_survive_copies_and_stay_read_only():
    frame = make_frame()
    copies = (
        pickle.loads(pickle.dumps(frame)),
        frame.replace(positions=frame.positions + 1),
        frame.replace(ids=[7, 8, 9]),
    )
    for copy in copies:
        assert copy.potential == KOB_ANDERSEN
        assert copy.properties["label"].tolist() == ["a", "bb", "c"]
        assert dict(copy.describe())["properties"] == "energy, label"
        with pytest.raises(ValueError, match="read-only"):
            copy.properties["energy"][0] = 0
        with pytest.raises(TypeError):
            copy.properties["other"] = np.zeros(3)


@pytest.mark.parametrize("rows", [[2, 0], [2, 0, 1], [True, False, True], []])
def test_properties_never_end_on_other_particles(rows):
    frame = make_frame()
    selected = frame.select_particles(rows)
    np.testing.assert_array_equal(selected.properties["energy"], frame.properties["energy"][rows])
    rebuilt = frame.replace(
        positions=selected.positions, species=selected.species, ids=selected.ids
    )
    assert rebuilt.properties == {}


@pytest.mark.parametrize(
    "keywords",
    [
        {"potential": "kob-andersen"},
        {"properties": [1, 2, 3]},
        {"properties": {0: [1, 2, 3]}},
        {"properties": {"energy": [1, 2]}},
        {"properties": {"energy": [1, None, 3]}},
        {"properties": {"energy": [1, [2, 2], 3]}},
    ],
)
def test_invalid_potential_or_properties_are_refused(keywords):
    with pytest.raises(gx.InputError, match=next(iter(keywords))):
        make_frame(**keywords)
