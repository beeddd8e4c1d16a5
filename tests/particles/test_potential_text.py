"""Potentials given to `gx.read` as text."""

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.particles import potentials

POSITIONS = np.array([[1.0, 2.0], [3.0, 8.0]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", None),
        (" Kob–Andersen ", potentials.KOB_ANDERSEN),
        ("harmonic", potentials.Harmonic()),
        ("hertzian epsilon=2e-1", potentials.Hertzian(0.2)),
        (
            "inverse power law: exponent = 10, nonadditivity=0",
            potentials.InversePowerLaw(10, nonadditivity=0),
        ),
        ("lennard_jones(cutoff=3, sigma=.9)", potentials.LennardJones(0.9, cutoff=3)),
        (
            "lennard-jones sigma=[[1, .8], [0.8, 0.88]] epsilon=[[1,1.5],[1.5,5e-1]]",
            potentials.KOB_ANDERSEN,
        ),
    ],
)
def test_text_gives_the_potential(text, expected):
    assert gx.read(POSITIONS, potential=text)[0].potential == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("morse", "lennard-jones.*'morse'"),
        ("harmonic 2", "'harmonic 2'"),
        ("kob-andersen cutoff=3", "no parameters"),
        ("harmonic sigma=2", "epsilon.*sigma"),
        ("harmonic epsilon=1 epsilon=2", "once"),
        ("harmonic epsilon=1,5", "'1,5'"),
        ("harmonic epsilon=2*3", "epsilon must be a number"),
        ("harmonic epsilon=nan", "epsilon must be a positive"),
        ("harmonic epsilon=[1]", "epsilon must be a positive"),
        ("lennard-jones sigma=[[1, 2], [3, 1]]", "symmetric"),
        ("lennard-jones sigma=" + "[" * 1_500, "sigma"),
        ("harmonic" + " " * 5_000, "characters"),
        (3, "got 3"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_text_is_reported_with_its_cause(text, cause):
    with pytest.raises(gx.InputError, match=f"potential.*{cause}"):
        gx.read(POSITIONS, potential=text)
