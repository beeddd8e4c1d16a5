"""g(r), the MSD and maps of rearrangement for a user's run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import tee
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from glassexplore.formats import write
from glassexplore.measure.bond_tracker import BondTracker
from glassexplore.measure.bonds import find_bonds_within
from glassexplore.measure.displacements import msd
from glassexplore.measure.dynamics.correlations import intermediate_scattering, two_time
from glassexplore.measure.neighborhood import Neighborhood, compute_bond_cutoffs
from glassexplore.measure.structure import (
    CutoffNotFoundError,
    compute_psi6,
    radial_distribution,
    sample_structure_frames,
    select_typical_frame,
)
from glassexplore.measure.tracks import has_tracks
from glassexplore.particles import Frame, Trajectory
from glassexplore.particles.text import DescriptionRows, format_html_table
from glassexplore.settings.analysis import AnalysisSettings
from glassexplore.settings.base import validate_keywords
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress, ignore_progress, scale_progress
from glassexplore.support.storage import PathLike, load_dataset, save_dataset

_KIND = "analysis"


class Maps(NamedTuple):
    """Rearrangement of the particles of `frame` over `lag`: (N,) arrays, NaN where unknown."""

    frame: Frame
    lag: float
    d2min: np.ndarray
    neighbor_change: np.ndarray


@dataclass(frozen=True, eq=False)
class Analysis:
    """A run and its settings. Each result is computed on demand, one frame at a time."""

    frames: Trajectory
    pairs: list[tuple[int, int]]  # the frames that maps compare
    settings: dict[str, Any]  # as passed to `analyze`
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    @cached_property
    def sample(self) -> Trajectory:
        """Frames from the whole run, over which its structure is averaged."""
        return sample_structure_frames(self.frames)

    @cached_property
    def neighborhood(self) -> Neighborhood:
        """The cutoffs. Raises InputError if none was given and g(r) has no first minimum."""
        arguments = (self.settings[name] for name in ("cutoff", "inner", "outer"))
        return Neighborhood.from_frames(self.sample, *arguments)

    @cached_property
    def _bond_tracker(self) -> BondTracker:
        return BondTracker(self.frames, self.neighborhood)

    @cached_property
    def why_no_cutoff(self) -> str:
        """Why there is no cutoff, or "". g(r) and the MSD need none, but the maps do."""
        try:
            _ = self.neighborhood
        except CutoffNotFoundError as error:
            return str(error)
        return ""

    @property
    def cutoff(self) -> float:
        return self.neighborhood.cutoff

    @property
    def inner(self) -> float:
        return self.neighborhood.inner

    @property
    def outer(self) -> float:
        return self.neighborhood.outer

    def radial_distribution(self) -> pd.DataFrame:
        """g(r), averaged over frames from the whole run."""
        return self._compute_cached("g", lambda: radial_distribution(self.sample))

    def psi6(self, index: int = 0) -> np.ndarray:
        """`gx.psi6` of the frame at `index`, with the cutoff of the whole run."""
        return compute_psi6(self.frames[index], self.cutoff, self.neighborhood.sizes)

    def msd(self, progress: Progress = ignore_progress) -> pd.DataFrame:
        """The mean squared displacement by lag, as from `gx.msd`."""
        origins = 1 if self.settings["from_first"] else None
        return self._compute_cached("msd", lambda: msd(self.frames, origins, progress))

    def intermediate_scattering(
        self, k: float | None = None, progress: Progress = ignore_progress
    ) -> pd.DataFrame:
        """`gx.intermediate_scattering` of the run at the wavenumber `k`."""
        origins = 1 if self.settings["from_first"] else None
        arguments = {"cutoff": self.settings["cutoff"], "origins": origins, "progress": progress}
        return self._compute_cached(
            f"intermediate_scattering {k}",
            lambda: intermediate_scattering(self.frames, k, **arguments),
        )

    def two_time(
        self, k: float | None = None, progress: Progress = ignore_progress
    ) -> pd.DataFrame:
        """`gx.two_time` of the run at the wavenumber `k`."""
        arguments = {"k": k, "cutoff": self.settings["cutoff"], "progress": progress}
        return self._compute_cached(f"two_time {k}", lambda: two_time(self.frames, **arguments))

    def maps(self, pair: int = 0, progress: Progress = ignore_progress) -> Maps:
        """D²min and neighbour changes for one of the `pairs`.

        The state of a bond depends on earlier frames, so the first call reads those too.
        """
        if not -len(self.pairs) <= pair < len(self.pairs):
            raise InputError(
                f"pair must be an index among the {len(self.pairs)} pairs of frames, counted "
                f"from 0, got {pair}."
                if self.pairs
                else "Maps compare two frames, and the data has only one."
            )
        return next(self._iterate_maps([self.pairs[pair]], progress))

    def all_maps(self, progress: Progress = ignore_progress) -> Iterator[Maps]:
        """Yield the `maps` of each of `pairs`."""
        completed_count = 0

        def report_progress(*_: object) -> None:
            progress(completed_count / len(self.pairs), "D²min and neighbour changes")

        for maps in self._iterate_maps(self.pairs, report_progress):
            report_progress()
            yield maps
            completed_count += 1

    def activity(self, progress: Progress = ignore_progress) -> pd.DataFrame:
        """For each pair: mean D²min, the share with a neighbour change, and counts of NaN."""
        return self._compute_cached("activity", lambda: self._compute_activity(progress))

    def _compute_activity(self, progress: Progress) -> pd.DataFrame:
        rows = []
        for frame, lag, *fields in self.all_maps(progress):
            means, nan_counts = [pd.Series(f).mean() for f in fields], np.isnan(fields).sum(axis=1)
            rows.append((frame.time, lag, *means, len(frame), *nan_counts))
        names = ["d2min", "neighbor_change"]
        columns = ["time", "lag", *names, "particles", *(f"{name}_undefined" for name in names)]
        table = pd.DataFrame(rows, columns=columns).rename_axis("pair")
        table.attrs["units"] = asdict(self.frames[0].units)
        return table

    def results(self, progress: Progress = ignore_progress) -> xr.Dataset:
        """g(r), the MSD and the activity, with the settings and the source as attributes."""
        data = xr.Dataset({"g": xr.DataArray(self.radial_distribution(), dims=("r", "species"))})
        if self.pairs and has_tracks(self.frames):
            data.update(self.msd(scale_progress(progress, 0, 0.3)).to_xarray())
        if self.pairs and not self.why_no_cutoff:
            activity = self.activity(scale_progress(progress, 0.3, 1))
            data.update(activity.rename(columns={"lag": "pair_lag"}).to_xarray())
        attributes = self.settings | ({} if self.why_no_cutoff else self.neighborhood.to_dict())
        for array in data.values():
            array.attrs = {}
        units = asdict(self.frames[0].units)
        return data.assign_attrs(attributes, units=units, source=asdict(self.frames.source))

    def save(
        self, path: PathLike, *, overwrite: bool = False, progress: Progress = ignore_progress
    ) -> None:
        """Write `results` to `path`, for `gx.load_results`."""
        save_results(self.results(progress), path, overwrite=overwrite)

    def write_particles(
        self, path: PathLike, *, overwrite: bool = False, progress: Progress = ignore_progress
    ) -> None:
        """The first frame of each pair with its maps, as extended XYZ or a dump; see `write`."""
        self.maps()  # raises for a single frame, before the file is created
        frames, squares, changes = tee(self.all_maps(progress), 3)
        values = {
            "d2min": (maps.d2min for maps in squares),
            "neighbor_change": (maps.neighbor_change for maps in changes),
        }
        write(path, (maps.frame for maps in frames), values, overwrite=overwrite)

    def describe(self) -> DescriptionRows:
        """The cutoffs and the number of pairs, as (name, text) rows."""
        pairs = ("pairs", f"{len(self.pairs):,} pairs of frames")
        if self.why_no_cutoff:
            return [("cutoff", self.why_no_cutoff), pairs]
        origin = "stated" if self.settings["cutoff"] else "the first minimum of g(r)"
        if self.neighborhood.sizes:
            origin += " for particles of the median size; it scales with each pair's size"
        return [
            ("cutoff", f"{self.cutoff:.4g} ({origin})"),
            ("bonds", f"formed under {self.inner:.4g}, broken over {self.outer:.4g}"),
            pairs,
        ]

    def _repr_html_(self) -> str:
        return format_html_table([("source", self.frames.source.name), *self.describe()])

    def _compute_cached(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = compute()
        return self._tables[name].copy()

    def _iterate_maps(self, pairs: list[tuple[int, int]], progress: Progress) -> Iterator[Maps]:
        if not pairs:
            return
        lags = self.frames.time_axis.get_lags(*np.transpose(pairs)).tolist()
        states = self._bond_tracker.iterate_pairs(pairs, progress)
        for lag, (before, after) in zip(lags, states, strict=True):
            d2min = self.neighborhood.compute_d2min(before.frame, after.frame)
            yield Maps(before.frame, lag, d2min, before.mark_changes(after))


@validate_keywords
def analyze(
    frames: Frame | Iterable[Frame],
    *,
    lag: float | None = None,
    from_first: bool = False,
    cutoff: float | None = None,
    inner: float | None = None,
    outer: float | None = None,
) -> Analysis:
    """Prepare the analysis of one run: g(r), the MSD, and maps of D²min and neighbour changes.

    Maps compare each frame with the next, with the one `lag` later, or the first with each other
    (`from_first`). Neighbours lie within `cutoff`, by default the first minimum of g(r). A bond is
    made under `inner` and lost over `outer`, by default 12/13 and 14/13 of the cutoff. Between
    them it keeps its state from frame to frame, so counts do not depend on the frame rate.

    The result computes what you ask of it: `radial_distribution()`, `msd()`, `maps(pair)`,
    `activity()`, `psi6(index)`, `intermediate_scattering(k)` and `two_time(k)`. `save(path)` stores
    the first, second and fourth.

    Units: those of the frames.

    Limits: `lag` must separate two of the frames. Structure without a first minimum gets maps only
    if `cutoff` is stated. A cutoff may take in 2 million pairs, or 5 a particle if that is more.

    >>> glass = gx.Glass(n=1000)
    >>> gx.analyze([glass.advance(1) for _ in range(3)]).maps(0).d2min.shape
    (1000,)
    """
    settings = AnalysisSettings(
        lag=lag, from_first=from_first, cutoff=cutoff, inner=inner, outer=outer
    )
    run = Trajectory.of(frames).increasing()
    if not len(run):
        raise InputError("frames must contain at least one frame, got no frames.")
    _check_cutoffs(run, settings)
    pairs = [(0, k) for k in range(1, len(run))] if from_first else _find_frame_pairs(run, lag)
    return Analysis(run, pairs, settings.to_dict())


def save_results(results: xr.Dataset, path: PathLike, *, overwrite: bool = False) -> None:
    save_dataset(results, path, _KIND, overwrite=overwrite)


def load_results(path: PathLike) -> xr.Dataset:
    """The `results.nc` of `glassexplore analyze`, or what the result of `gx.analyze` saved.

    It holds g(r), the MSD and the activity, with the settings and the source as attributes.

    Units: the attribute `units` names them.

    Limits: a damaged file, or one from a newer version, is refused.

    >>> gx.analyze(gx.Glass(n=1000).frame).save("results.nc")
    >>> gx.load_results("results.nc").g.dims
    ('r', 'species')
    """
    return load_dataset(path, _KIND)


def _check_cutoffs(run: Trajectory, settings: AnalysisSettings) -> None:
    """Raise InputError early if a cutoff in `settings` includes too many particle pairs."""
    lengths = {name: getattr(settings, name) for name in ("cutoff", "inner", "outer")}
    if settings.cutoff and not settings.outer:
        lengths["outer"] = compute_bond_cutoffs(settings.cutoff)[1]
    if any(lengths.values()):
        frame = select_typical_frame(run)
        for name, length in lengths.items():
            if length:
                find_bonds_within(frame, length, None, name)


def _find_frame_pairs(run: Trajectory, lag: float | None) -> list[tuple[int, int]]:
    """Return the indices of the frames that are `lag` apart, or consecutive if `lag` is None."""
    if lag is None or len(run) < 2:
        return [(k, k + 1) for k in range(len(run) - 1)]
    starts, ends = run.time_axis.find_pairs(lag)
    if not len(starts):
        lags = run.time_axis.get_lags(0, range(1, len(run)))
        nearest_lags = ", ".join(
            f"{t:g}" for t in np.sort(lags[np.argsort(abs(np.log(lags / lag)))[:4]])
        )
        raise InputError(
            f"No two frames of {run.source.name} are {lag:g} apart. Try {nearest_lags}."
        )
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
