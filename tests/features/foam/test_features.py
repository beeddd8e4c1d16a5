from itertools import combinations_with_replacement, product

import numpy as np
import pytest

import glassexplore as gx
from glassexplore.features.averaging import build_averaging_matrix
from glassexplore.features.behler_parrinello import ANGULAR_SETS, RADIAL_CENTERS, classify_sizes
from glassexplore.features.foam.boundary import compute_boundary_features
from glassexplore.features.foam.context import FeatureContext
from glassexplore.features.foam.feature_sets import compute_foam_features, get_feature_family
from glassexplore.features.foam.motion import compute_motion_features
from glassexplore.features.foam.response import ContactNetwork, to_complex
from glassexplore.features.foam.shells import find_shells
from glassexplore.features.units import rescale_frame
from glassexplore.simulate.foam.forces import compute_disc_forces, find_bonds


@pytest.fixture(scope="module")
def frame():
    return gx.Foam.steady(n=300, obstacle_diameter=3.0).frame


def compute_reference_descriptors(frame, center):
    """The defining sums for one particle, over every periodic image."""
    reach = [range(-3, 4) if periodic else [0] for periodic in frame.box.periodic]
    shifts = np.array(list(product(*reach))) @ frame.box.edges
    wrapped = frame.box.wrap(frame.positions)
    vectors = (wrapped + shifts[:, None] - wrapped[center]).reshape(-1, 2)
    classes, r = np.tile(classify_sizes(frame), len(shifts)), np.hypot(*vectors.T)
    vectors, classes, r = (values[(r > 0) & (r < 5)] for values in (vectors, classes, r))

    def compute_cutoff_weights(lengths):
        return np.where(lengths < 5, (np.cos(np.pi * lengths / 5) + 1) / 2, 0)

    values = [
        (np.exp(-((r - mu) ** 2) / 0.01) * compute_cutoff_weights(r))[classes == size_class].sum()
        for size_class in range(3)
        for mu in RADIAL_CENTERS
    ]
    between = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    fades = (
        np.outer(compute_cutoff_weights(r), compute_cutoff_weights(r))
        * compute_cutoff_weights(between)
        * (1 - np.eye(len(r)))
    )
    cosines, squares = vectors @ vectors.T / np.outer(r, r), r[:, None] ** 2 + r**2 + between**2
    for a, b in combinations_with_replacement(range(3), 2):
        selected = np.outer(classes == a, classes == b) | np.outer(classes == b, classes == a)
        for xi, zeta, sign in ANGULAR_SETS:
            terms = np.exp(-squares / xi**2) * (1 + sign * cosines) ** zeta * fades
            values.append(2 ** (1 - zeta) * terms[selected].sum())
    return values


def test_descriptors_equal_their_definition(frame):
    table = gx.behler_parrinello(frame)
    assert table.shape == (300, 276)
    for center in (0, 77, 299):
        np.testing.assert_allclose(
            table.iloc[center], compute_reference_descriptors(frame, center), 1e-5, 1e-12
        )


@pytest.mark.parametrize(
    "box",
    [gx.Box((4, 7), tilt=1.5), gx.Box((16, 3), (True, False)), gx.Box((6, 6), (False, False))],
)
def test_descriptors_in_small_tilted_and_open_boxes(box):
    rng = np.random.default_rng(0)
    frame = gx.Frame(rng.random((25, 2)) @ box.edges, box, diameters=rng.uniform(0.8, 1.2, 25))
    np.testing.assert_allclose(
        gx.behler_parrinello(frame, unit=1).iloc[3],
        compute_reference_descriptors(frame, 3),
        2e-5,
        1e-10,
    )


def test_descriptors_equal_dscribe(frame):
    from dscribe_foam import prepare_dscribe_descriptors

    reference = prepare_dscribe_descriptors(frame)()
    # DScribe adds a plain count for each species, orders the pairs otherwise and halves Ψ.
    radial = reference[:, :147].reshape(300, 3, 49)[:, :, 1:].reshape(300, -1)
    angular = 2 * reference[:, 147:].reshape(300, 6, 22)[:, [0, 1, 3, 2, 4, 5]].reshape(300, -1)
    np.testing.assert_allclose(
        gx.behler_parrinello(frame), np.hstack([radial, angular]), 1e-5, 1e-12
    )


def test_one_component_is_the_sum_over_sizes(frame):
    radial, angular = np.hsplit(gx.behler_parrinello(frame).to_numpy(), [144])
    summed = np.hstack([sum(np.hsplit(radial, 3)), sum(np.hsplit(angular, 6))])
    np.testing.assert_allclose(gx.behler_parrinello(frame, 1), summed, 1e-5)
    with pytest.raises(gx.InputError, match="diameter"):
        gx.behler_parrinello(frame.replace(diameters=None), 3)


@pytest.mark.parametrize("unit", [1e-9, 1e-3, 0.8, 1e6])
def test_descriptors_do_not_depend_on_the_unit_of_length(frame, unit):
    for variant, components in ((frame, 3), (frame.replace(diameters=None), 1)):
        expected = gx.behler_parrinello(variant, components)
        assert expected.to_numpy().max() > 1
        actual = gx.behler_parrinello(rescale_frame(variant, unit), components)
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-9)


def test_equal_discs_still_fall_in_thirds(frame):
    assert np.bincount(classify_sizes(frame.replace(diameters=np.ones(300)))).tolist() == [100] * 3


def test_boundary_features_at_a_known_position():
    channel = gx.Channel((0.5, 9.5), (15, 5), 2.0)
    table = compute_boundary_features(
        gx.Frame([[45, 8]], gx.Box((30, 10), (True, False)), channel=channel)
    )
    assert table.shape == (1, 41)
    expected = {
        "obstacle cos 2θ ℓ=1": -np.exp(-3),
        "obstacle sin 1θ ℓ=2": np.exp(-1.5),
        "wall ℓ=0.5": np.exp(-3),
    }
    assert table.loc[0, list(expected)].to_dict() == pytest.approx(expected)


def test_coarse_graining_equals_its_definition(frame):
    r = np.hypot(*frame.box.minimum_image(frame.positions - frame.positions[5]).T)
    expected = np.average(frame.diameters, weights=np.exp(-r / 2) * (r < 2))
    assert (build_averaging_matrix(frame) @ frame.diameters)[5] == pytest.approx(expected)


def test_response_inverts_the_derivative_of_the_forces(frame):
    network = ContactNetwork(FeatureContext(frame), np.zeros(300, complex))
    push = to_complex(np.random.default_rng(0).normal(size=(300, 2)))
    velocity = network.build_response(5.0, smoothing=1e-12)(push)

    def compute_forces(scale):
        moves = scale * np.column_stack([velocity.real, velocity.imag])
        moved = frame.replace(positions=frame.positions + moves)
        return to_complex(compute_disc_forces(moved, find_bonds(moved)))

    stiffness = -(compute_forces(1e-7) - compute_forces(-1e-7)) / 2e-7
    np.testing.assert_allclose(velocity + 5.0 * stiffness, push, atol=1e-4)


def test_motion_features_measure_the_same_d2min(frame):
    moves = np.random.default_rng(0).normal(0, 0.05, (300, 2))
    expected = gx.d2min(frame, frame.replace(positions=frame.positions + moves), 1.4)
    actual = compute_motion_features(find_shells(frame), to_complex(moves))["D²min"]
    assert np.nanmax(np.abs(actual - np.log10(expected + 3e-7))) < 0.05


def test_features_ignore_order_wrapping_and_mirroring(frame):
    order = np.random.default_rng(0).permutation(300)
    mirrored = frame.box.wrap(frame.positions[order]) * [1, -1] + [0, frame.box.lengths[1]]
    mirror_image = frame.replace(positions=mirrored, diameters=frame.diameters[order])
    handed = ["softness: bond breaking", "softness: bond forming"]  # mirroring reverses some pushes
    expected = compute_foam_features(frame, "mechanics").iloc[order].drop(columns=handed)
    np.testing.assert_allclose(
        compute_foam_features(mirror_image, "mechanics").drop(columns=handed), expected, atol=1e-3
    )


def test_geometry_does_not_see_the_drive_and_needs_no_channel(frame):
    channel = gx.Channel(frame.channel.walls, frame.channel.obstacle_center, 3.0, drive=0.0)
    assert compute_foam_features(frame.replace(channel=channel), "geometry").equals(
        compute_foam_features(frame, "geometry")
    )
    assert np.isfinite(compute_foam_features(frame.replace(channel=None), "mechanics")).all(
        axis=None
    )


def test_paper_features_have_four_families(frame):
    families = set(map(get_feature_family, compute_foam_features(frame, "paper")))
    assert families == {"radial", "angular", "obstacle", "wall"}
