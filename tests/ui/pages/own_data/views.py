"""The views of Your data whose copied code is checked against their cards."""

from functools import partial

from synthetic_runs import make_vibrating_lattice_frames

import glassexplore as gx
from glassexplore.ui.pages.own_data.page import OwnDataPage


def open_runs(directory, **state):
    files = [directory / f"it's run {seed}.xyz" for seed in range(2)]
    for seed, file in enumerate(files):
        gx.write(file, make_vibrating_lattice_frames(seed, count=9, cooling=0.1))
    return OwnDataPage(source=files, **state).wait()


def open_example(directory, **state):
    page = OwnDataPage(view="Learn", task="shipped", **state).wait()
    page.example = True
    return page.wait()


def open_liquid(directory, **state):
    glass, file = gx.Glass(n=1000, t_quench=1), directory / "liquid.xyz"
    gx.write(file, [glass.advance(0.2) for _ in range(12)])
    return OwnDataPage(source=[file], **state).wait()


def open_table(directory):
    frame = make_vibrating_lattice_frames(count=1)[0]
    gx.write(directory / "a.xyz", frame, {"mass": 2.0 * frame.ids})
    return OwnDataPage(source=[directory / "a.xyz"], color_by="mass").wait()


def open_quench(directory):
    glass, file = gx.Glass(n=1000), directory / "quench.xyz"
    gx.write(file, [glass.advance(time) for time in (1, 2, 4)])
    return OwnDataPage(source=[file], view="Learn", task="shipped-age").wait()


VIEWS = {
    "data": partial(open_runs, view="Data", frame=3, flow="-x"),
    "colored": open_table,
    "structure": partial(open_runs, view="Structure", length_unit="0.02 µm", time_unit="0.1 s"),
    "rearrangements": partial(open_runs, view="Rearrangements", lag=20, pair=2, cutoff=66),
    "dynamics": partial(open_liquid, view="Dynamics", wavenumber=6.0, time_unit="0.1 s"),
    "order": partial(open_liquid, view="Order", frame=2),
    "plasticity": partial(open_runs, view="Learn", seed=1, diameters="40 45 50"),
    "age": partial(open_runs, view="Learn", task="age", edges="35"),
    "shipped age": open_quench,
    "example": open_example,
    "graph": partial(open_example, model="graph"),
}
