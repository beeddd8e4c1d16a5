"""Every public measure gives the same result for equivalent descriptions of one run.

A new public function must be added to `MEASURES`, or to `NOT_MEASURES` if it is none.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import glassexplore as gx

NOT_MEASURES = {
    "reads or writes": "read write load_results load_shear_runs load_model summarize_runs",
    "simulates": "shear_quasistatic",
    "draws": "save_figure save_gif page particle_map",
    "returns a model": "age_model mobility_model plasticity_model shear_model fine_tune train_live",
    "trains or applies a model": "train_age train_plasticity apply_age apply_plasticity",
    "trains a model on snapshots": "train_propensity",
    "scores or explains a model": "pearson residual_pearson shap_explanation compare_indicators",
    "returns the papers' results": "age_results foam_results reproduce_foam reproduce_glass",
}
FRAME_COUNT = 7  # odd, so that every other frame includes the last
INTERVAL = 0.5


@dataclass(frozen=True)
class Run:
    """Frames, with the factors and the offset that lead to them from the reference's units."""

    frames: list
    length: float = 1.0
    time: float = 1.0
    offset: float = 0.0

    def __getitem__(self, index):
        return replace(self, frames=self.frames[index])

    def map(self, function, **changes):
        return replace(self, frames=[function(frame) for frame in self.frames], **changes)


@cache
def make_run(material):
    """A periodic Kob-Andersen "glass", or a "dish" of polydisperse discs without a box."""
    if material == "glass":
        glass = gx.Glass(n=1000, t_quench=0.35, seed=3)
        glass.advance(5)
        return Run([glass.advance(INTERVAL) for _ in range(FRAME_COUNT)])
    frames = make_run("glass").frames
    first = frames[0]
    images = first.positions - first.box.wrap(first.positions)
    center = np.add(first.box.origin, np.divide(first.box.lengths, 2))
    rows = np.flatnonzero(np.hypot(*(first.positions - images - center).T) < 13)
    diameters = np.random.default_rng(0).uniform(0.8, 1.1, len(rows))
    box = gx.Box((28, 28), (False, False), center - 14, guessed=True)
    names = {"species": first.species[rows], "species_names": first.species_names}
    return Run(
        [
            gx.Frame((f.positions - images)[rows], box, diameters=diameters, time=f.time, **names)
            for f in frames
        ]
    )


# Transformations of a run


def offset_time(run):
    offset = 1.8e9 + 0.125
    return run.map(lambda frame: frame.replace(time=frame.time + offset), offset=offset)


def scale_time(run, factor):
    return run.map(lambda frame: frame.replace(time=frame.time * factor), time=factor)


def scale_length(run, factor):
    def scale_frame(frame):
        lengths, origin = np.multiply([frame.box.lengths, frame.box.origin], factor)
        return frame.replace(
            positions=frame.positions * factor,
            box=replace(frame.box, lengths=lengths, origin=origin),
            diameters=None if frame.diameters is None else frame.diameters * factor,
            potential=None,
        )

    return run.map(scale_frame, length=factor)


def shuffle_particles(run):
    rng = np.random.default_rng(1)

    def shuffle_frame(frame):
        rows = rng.permutation(len(frame))
        columns = {
            name: getattr(frame, name) for name in ["positions", "species", "diameters", "ids"]
        }
        return frame.replace(**{k: v[rows] for k, v in columns.items() if v is not None})

    return run.map(shuffle_frame)


def swap_species(run):
    return run.map(lambda f: f.replace(species=1 - f.species, species_names=f.species_names[::-1]))


def translate_with_box(run):
    shift = np.array([-311.7, 1042.3])
    return run.map(
        lambda f: f.replace(
            positions=f.positions + shift, box=replace(f.box, origin=f.box.origin + shift)
        )
    )


def translate_across_edges(run):
    def translate_frame(frame):
        shift = np.multiply([11.3, -7.9], frame.box.periodic)
        return frame.replace(positions=frame.box.wrap(frame.positions + shift), unwrapped=False)

    return run.map(translate_frame)


TRANSFORMATIONS = {
    "time_offset": [offset_time],
    "time_unit": [lambda run: scale_time(run, 7.3e-15), lambda run: scale_time(run, 3.1e10)],
    "length_unit": [lambda run: scale_length(run, 3.7e-10), lambda run: scale_length(run, 43.7)],
    "particle_order": [shuffle_particles],
    "species_order": [swap_species],
    "translation": [translate_with_box],
    "periodic_translation": [translate_across_edges],
}
INVARIANCES = [*TRANSFORMATIONS, "frame_rate", "split"]


# Results in the reference's units and order


def index_by_id(frame, values):
    """A table with a row for each particle, in order of id."""
    return pd.DataFrame(values).set_axis(frame.ids).sort_index()


def sort_partials(table):
    return table.rename(columns=lambda name: "-".join(sorted(name.split("-")))).sort_index(axis=1)


def convert_dynamics(table, run):
    table = table.reset_index()
    for name in table.columns.intersection(["msd", "msd_cage", "drift", "d2min"]):
        table[name] /= run.length**2
    for name in table.columns.intersection(["t_w", "time"]):
        table[name] = (table[name] - run.offset) / run.time
    return table.assign(lag=table.lag / run.time)


def convert_radial(table, run):
    table = sort_partials(table)
    return table.set_axis(table.index / run.length).reset_index()


def compute_msd(run, **options):
    return convert_dynamics(gx.msd(run.frames, **options), run)


def compute_scattering(run, **options):
    return convert_dynamics(gx.intermediate_scattering(run.frames, species="B", **options), run)


def compute_two_time(run, **options):
    return convert_dynamics(gx.two_time(run.frames, **{"regions": 1} | options), run)


def compute_relaxation_time(run, **options):
    table = gx.intermediate_scattering(run.frames, 7 / run.length, **options)
    level = np.mean(gx.intermediate_scattering(make_run("glass").frames, 7.0).fs.iloc[[0, -1]])
    return [gx.relaxation_time(table.fs, level) / run.time]


def compute_radial_distribution(run, **options):
    return convert_radial(gx.radial_distribution(run.frames, **options), run)


def compute_structure_factor(run, **options):
    table = sort_partials(gx.structure_factor(run.frames, **options))
    return table.set_axis(table.index * run.length).reset_index()


def compute_psi6_correlation(run, **options):
    return convert_radial(gx.psi6_correlation(run.frames, **options), run)


def compute_psi6(run):
    order = gx.psi6(run.frames[0])
    return index_by_id(run.frames[0], {"real": order.real, "imaginary": order.imag})


def compute_voronoi(run):
    cells = gx.voronoi(run.frames[0])
    return index_by_id(run.frames[0], {"area": cells.area / run.length**2, "sides": cells.sides})


def compute_d2min(run):
    return index_by_id(run.frames[0], gx.d2min(run.frames[0], run.frames[-1]) / run.length**2)


def compute_neighbor_change(run):
    return index_by_id(run.frames[0], gx.neighbor_change(run.frames[0], run.frames[-1]))


def compute_behler_parrinello(run):
    frame = run.frames[0]
    return index_by_id(frame, gx.behler_parrinello(frame, 1 if frame.diameters is None else 3))


def compute_dataset(run, **options):
    features, targets, _ = gx.plasticity_dataset(run.frames, **{"folds": 2, "gap": 0} | options)
    table = (
        features.assign(target=np.asarray(targets) - 2 * np.log10(run.length))
        .sort_index(axis=1)
        .reset_index()
    )
    table["time"] = (table.time - run.offset) / run.time
    return table.sort_values(["time", "id"], ignore_index=True)


def compute_inherent_energy(run):
    return [gx.local_energy(gx.inherent_structure(run.frames[0], 1e-3)).mean()]


def compute_propensity(run):
    return index_by_id(
        run.frames[0], gx.propensity(run.frames[0], 0.35, lag=0.5, replicas=2).move.values
    )


def measure_propensity(run, **options):
    """Each third of the later frames continues the first frame as one replica."""
    start, *later = run.frames
    count = len(later) // 3
    replicas = [
        [start, *(f.replace(time=t.time) for f, t in zip(later[k:], later[:count], strict=False))]
        for k in range(0, len(later), count)
    ]
    result = gx.measure_propensity(replicas, lag=2 * INTERVAL * run.time, **options)
    ceiling = result.ceiling.sel(target="move", species="B").item()
    columns = {"move": result.move / run.length, "bonds": result.bonds, "ceiling": ceiling}
    return index_by_id(start, columns)


def compute_maps(run, **options):
    frame, lag, d2min, changes = gx.analyze(run.frames, **options).maps(-1)
    return convert_dynamics(
        index_by_id(frame, {"d2min": d2min, "change": changes}).assign(lag=lag), run
    )


def compute_activity(run, **options):
    return convert_dynamics(gx.analyze(run.frames, **options).activity(), run).drop(columns="pair")


def compute_cutoffs(run):
    analysis = gx.analyze(run.frames)
    return np.divide([analysis.cutoff, analysis.inner, analysis.outer], run.length)


# Invariances that take a measure on other frames. Each check returns (actual, expected).

SCALES = {"k": 6.0, "a": 0.3, "cutoff": 1.4}


def make_shared_lag_check(compute, **options):
    """From one origin, half of the frames give half of the rows."""
    return lambda run: (compute(run[::2], **options), compute(run, **options).iloc[1::2])


def make_repeated_frame_check(compute, **options):
    """A camera that is faster than the motion takes each frame twice."""

    def check(run):
        repeated = [f.replace(time=f.time + t) for f in run.frames for t in (0, INTERVAL / 2)]
        return compute(Run(repeated), **options), compute(run, **options)

    return check


def make_half_mean_check(compute, **options):
    """Without a box, each frame fills its own region and so has its own weight."""

    def check(run):
        first, second, whole = (compute(part, **options) for part in (run[:3], run[3:6], run[:6]))
        if all(run.frames[0].box.periodic):
            return whole, (first + second) / 2
        return whole, whole.clip(np.minimum(first, second), np.maximum(first, second))

    return check


def split_msd(run):
    first_rows = [compute_msd(part).iloc[0] for part in (run[:4], run[3:], run)]
    halves = (first_rows[0] + first_rows[1]) / 2
    return halves[["msd", "drift"]], first_rows[2][["msd", "drift"]]


def split_scattering(run):
    halves = gx.intermediate_scattering([run.frames[:4], run.frames[3:]], **SCALES)
    return halves.iloc[0], gx.intermediate_scattering(run.frames, **SCALES).iloc[0]


def split_two_time(run):
    options = SCALES | {"waits": [run.frames[3].time], "regions": 4}
    return compute_two_time(run[3:], **options), compute_two_time(run, **options)


def split_psi6_correlation(run):
    tables = [gx.psi6_correlation(part.frames, 6, 5, 1.4) for part in (run[:3], run[3:], run)]
    first, second, whole = (np.array([t.g6 * t.pairs, t.pairs]) for t in tables)
    return first + second, whole


def split_activity(run):
    halves = pd.concat([compute_activity(part, cutoff=1.4) for part in (run[:4], run[3:])])
    whole = compute_activity(run, cutoff=1.4)
    # The state of a bond in the second half depends on the first.
    return halves[["time", "lag", "d2min"]], whole[["time", "lag", "d2min"]]


def resample_activity(run):
    coarse = compute_activity(run[::2], cutoff=1.4)
    fine = compute_activity(run, cutoff=1.4, lag=2 * INTERVAL).iloc[::2]
    return coarse[["time", "lag", "d2min"]], fine[["time", "lag", "d2min"]]


def resample_maps(run):
    options = {"cutoff": 1.4, "lag": (FRAME_COUNT - 1) * INTERVAL}
    # A faster camera also sees bonds that break and form again: see `resample_neighbor_changes`.
    return [compute_maps(part, **options)[["lag", "d2min"]] for part in (run[::2], run)]


def resample_neighbor_changes(_):
    """Rows of a crystal slide past each other, so that every bond changes gradually."""
    columns, rows = np.indices((12, 12)).reshape(2, -1)
    box = gx.Box((12, 12 * 0.75**0.5))
    sites = np.column_stack([columns + rows % 2 / 2, rows * 0.75**0.5])
    frames = [
        gx.Frame(sites + np.outer(rows < 6, [shift, 0]), box, time=shift)
        for shift in np.linspace(0, 1, 41)
    ]
    analyses = [
        gx.analyze(frames[::stride], cutoff=1.3, inner=1.2, outer=1.4) for stride in (1, 40)
    ]
    fine, coarse = (np.any([m.neighbor_change for m in a.all_maps()], axis=0) for a in analyses)
    return fine, coarse


def compare_first_pair(select, **options):
    def check(run):
        actual, expected = (compute_dataset(r, cutoff=1.4, **options) for r in (select(run), run))
        return [table[table.time == run.frames[0].time] for table in (actual, expected)]

    return check


@dataclass(frozen=True)
class Measure:
    """`compute(run)` gives numbers in the reference's units and order.

    `frame_rate` and `split` are checks. An invariance that does not apply is in `exempt` instead,
    with the reason. `tolerance` is relative to the largest value of each column.
    """

    compute: Callable
    frame_rate: Callable | None = None
    split: Callable | None = None
    exempt: dict[str, str] = field(default_factory=dict)
    materials: tuple[str, ...] = ("glass", "dish")
    tolerance: float = 1e-6


ONE_FRAME = dict.fromkeys(["frame_rate", "split"], "It takes one frame.")
TWO_FRAMES = dict.fromkeys(["frame_rate", "split"], "It takes two frames, whatever lies between.")
REDUCED_UNITS = ONE_FRAME | {"length_unit": "Lengths are in the units of the potential."}
SAMPLED = "It depends on which frames are sampled, as any estimate does."


SHEARED = dict.fromkeys(["frame_rate", "split"], "A stress drop is defined between two frames.")


def add_shear(run):
    """The run with an affine shear that grows with the frame index."""

    def shear_frame(index, frame):
        strain, box = 0.002 * index, frame.box
        heights = frame.positions[:, 1] - box.origin[1]
        positions = frame.positions + strain * np.outer(heights, (1, 0))
        return frame.replace(positions=positions, box=replace(box, tilt=strain * box.lengths[1]))

    return [shear_frame(index, frame) for index, frame in enumerate(run.frames)]


def compute_indicators(run):
    """From the reference's minimum, as round-off can lead a hot frame to a neighbouring one."""
    frame, reference = run.frames[0], make_run("glass").frames[0]
    relaxation = gx.inherent_structure(reference).positions - reference.positions
    minimum = frame.replace(positions=frame.positions + relaxation[frame.ids])
    return index_by_id(frame, gx.compute_indicators(minimum))


def compute_hessian_product(run):
    frame = run.frames[0]
    vector = np.sin(np.outer(frame.ids, (1, 2))).ravel()
    return index_by_id(frame, (gx.compute_hessian(frame) @ vector).reshape(-1, 2))


def compute_nonaffine_displacements(run):
    before, after = run.frames[0], run.frames[-1]
    return index_by_id(before, gx.compute_nonaffine_displacements(before, after) / run.length)


def make_glass_measure(compute, tolerance=1e-6, **exempt):
    return Measure(
        compute, exempt=REDUCED_UNITS | exempt, materials=("glass",), tolerance=tolerance
    )


MEASURES = {
    "msd": Measure(compute_msd, make_shared_lag_check(compute_msd, origins=1), split_msd),
    "intermediate_scattering": Measure(
        compute_scattering,
        make_shared_lag_check(compute_scattering, origins=1, **SCALES),
        split_scattering,
    ),
    "two_time": Measure(
        compute_two_time,
        make_shared_lag_check(compute_two_time, waits=[5 + INTERVAL], **SCALES),
        split_two_time,
    ),
    "relaxation_time": Measure(
        compute_relaxation_time,
        exempt=dict.fromkeys(["frame_rate", "split"], "It takes a curve, not frames."),
        materials=("glass",),
    ),
    "radial_distribution": Measure(
        compute_radial_distribution,
        make_repeated_frame_check(compute_radial_distribution, r_max=5),
        make_half_mean_check(compute_radial_distribution, r_max=5),
    ),
    "structure_factor": Measure(
        compute_structure_factor,
        make_repeated_frame_check(compute_structure_factor, k_max=10),
        make_half_mean_check(
            compute_structure_factor, k_max=10, bins=20
        ),  # so that no bin is empty
        tolerance=1e-3,  # the Fourier transform's amplitudes are accurate to 1e-4
    ),
    "psi6_correlation": Measure(
        compute_psi6_correlation,
        make_repeated_frame_check(
            lambda run: compute_psi6_correlation(run, r_max=6, cutoff=1.4).g6
        ),
        split_psi6_correlation,
    ),
    "psi6": Measure(compute_psi6, exempt=ONE_FRAME),
    "voronoi": Measure(compute_voronoi, exempt=ONE_FRAME),
    "d2min": Measure(compute_d2min, exempt=TWO_FRAMES),
    "neighbor_change": Measure(compute_neighbor_change, exempt=TWO_FRAMES),
    "behler_parrinello": Measure(compute_behler_parrinello, exempt=ONE_FRAME, tolerance=1e-4),
    "plasticity_dataset": Measure(
        lambda run: compute_dataset(run[:3]),
        compare_first_pair(lambda run: run[::2], lag=2 * INTERVAL),
        compare_first_pair(lambda run: run[:4]),
        tolerance=1e-4,
    ),
    "analyze.maps": Measure(
        compute_maps,
        resample_maps,
        lambda run: [compute_maps(part, cutoff=1.4).d2min for part in (run[3:], run)],
    ),
    "analyze.activity": Measure(compute_activity, resample_activity, split_activity),
    "analyze.all_maps": Measure(
        lambda run: [np.nansum(m.neighbor_change) for m in gx.analyze(run.frames).all_maps()],
        resample_neighbor_changes,
        exempt={"split": "The state of a bond depends on the earlier frames."},
        materials=("glass",),
    ),
    "analyze.cutoff": Measure(
        compute_cutoffs, exempt=dict.fromkeys(["frame_rate", "split"], SAMPLED)
    ),
    "analyze.results": Measure(
        lambda run: convert_dynamics(gx.analyze(run.frames).results().msd.to_dataframe(), run),
        exempt=dict.fromkeys(["frame_rate", "split"], "It collects measures that are checked."),
    ),
    "pair_features": make_glass_measure(lambda run: gx.pair_features(run.frames[0])),
    "local_energy": make_glass_measure(
        lambda run: index_by_id(run.frames[0], gx.local_energy(run.frames[0], width=1)), 1e-5
    ),
    "compute_forces": make_glass_measure(
        lambda run: index_by_id(run.frames[0], gx.compute_forces(run.frames[0]))
    ),
    "compute_stress": make_glass_measure(lambda run: gx.compute_stress(run.frames[0])),
    "compute_indicators": make_glass_measure(compute_indicators, 1e-2),
    "compute_hessian": make_glass_measure(compute_hessian_product),
    "compute_stress_curve": make_glass_measure(
        lambda run: gx.compute_stress_curve(add_shear(run)).to_numpy(), **SHEARED
    ),
    "find_stress_drops": make_glass_measure(
        lambda run: gx.find_stress_drops(add_shear(run))[["frame", "strain", "size", "id"]],
        **SHEARED,
    ),
    "compute_nonaffine_displacements": Measure(compute_nonaffine_displacements, exempt=TWO_FRAMES),
    "compute_displacement_profile": Measure(
        lambda run: gx.compute_displacement_profile(*run.frames[:2]).to_numpy() / run.length,
        exempt=TWO_FRAMES | {"periodic_translation": "Its strips are fixed in the box."},
    ),
    # These minimise in float32, where round-off can select a neighbouring minimum.
    "inherent_structure": make_glass_measure(compute_inherent_energy, 3e-4),
    "fictive_temperature": make_glass_measure(
        lambda run: [gx.fictive_temperature(run.frames[0]).fictive], 2e-3
    ),
    "active_age": make_glass_measure(
        lambda run: [gx.active_age(run.frames[0], 0.35, 0.5).log_age], 1e-2
    ),
    "local_age": make_glass_measure(
        lambda run: index_by_id(run.frames[0], gx.local_age(run.frames[0], 0.35)), 1e-2
    ),
    "measure_propensity": Measure(
        lambda run: measure_propensity(run, cutoff=1.4 * run.length),
        lambda run: [measure_propensity(part) for part in (run[::2], run)],
        exempt={"split": "It compares the start with one later frame."},
    ),
    "measure_propensity.shell": Measure(measure_propensity, exempt=TWO_FRAMES, materials=("dish",)),
    "measure_propensity.potential": make_glass_measure(measure_propensity, **TWO_FRAMES),
    "propensity": make_glass_measure(
        compute_propensity,
        1e-2,
        **dict.fromkeys(
            ["particle_order", "time_offset", "time_unit"],
            "Its thermal noise is drawn by row and by time step.",
        ),
    ),
}


@cache
def compute_reference(name, material):
    return MEASURES[name].compute(make_run(material))


def assert_close(actual, expected, tolerance):
    actual, expected = (pd.DataFrame(values).astype(float) for values in (actual, expected))
    assert list(actual.columns) == list(expected.columns)
    assert np.nan_to_num(expected).any(), "the comparison is vacuous"
    scales = expected.abs().max().replace(0, 1).fillna(1).to_numpy()
    np.testing.assert_allclose(actual / scales, expected / scales, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "material", "invariance"),
    [
        (name, material, invariance)
        for name, measure in MEASURES.items()
        for material in measure.materials
        for invariance in INVARIANCES
        if invariance not in measure.exempt
        and (material, invariance) != ("dish", "periodic_translation")
    ],
)
def test_measure_is_invariant(name, material, invariance):
    measure, run = MEASURES[name], make_run(material)
    if invariance in TRANSFORMATIONS:
        for transform in TRANSFORMATIONS[invariance]:
            actual = measure.compute(transform(run))
            assert_close(actual, compute_reference(name, material), measure.tolerance)
    else:
        assert_close(*getattr(measure, invariance)(run), measure.tolerance)


def test_every_public_function_is_classified():
    """Classes and modules are not measures. Every other public name is in one of the lists."""
    public = {name: getattr(gx, name) for name in gx.__all__}
    functions = [k for k, v in public.items() if not (inspect.isclass(v) or inspect.ismodule(v))]
    measures = {name.partition(".")[0] for name in MEASURES}
    assert sorted([*measures, *" ".join(NOT_MEASURES.values()).split()]) == sorted(functions)


def test_every_exemption_has_a_reason():
    for measure in MEASURES.values():
        assert set(measure.exempt) <= set(INVARIANCES) and all(measure.exempt.values())
