"""The downloads of the own-data page that belong to no card."""

from pathlib import Path

from glassexplore.figures.user_data.context import AnalysisContext
from glassexplore.plots.export.movie import save_gif
from glassexplore.support.errors import InputError
from glassexplore.support.progress import Progress

MAX_DRAWN_PARTICLES = 100_000
MAX_DOWNLOADED_PARTICLES = 2_000_000  # over all frames
TOO_MANY_PARTICLES_MESSAGE = (
    f"A browser cannot draw over {MAX_DRAWN_PARTICLES:,} particles. "
    "'glassexplore analyze' draws and exports them."
)


def _write_particles(context: AnalysisContext, path: Path, progress: Progress) -> None:
    assert context.analysis
    if len(context.analysis.value.pairs) * context.particle_count > MAX_DOWNLOADED_PARTICLES:
        raise InputError(
            f"Over {MAX_DOWNLOADED_PARTICLES:,} rows are too many for a download. "
            "Use 'glassexplore analyze --particles xyz'."
        )
    context.analysis.value.write_particles(path, progress=progress)


def _write_movie(context: AnalysisContext, path: Path, progress: Progress) -> None:
    if context.particle_count > MAX_DRAWN_PARTICLES:
        raise InputError(TOO_MANY_PARTICLES_MESSAGE)
    save_gif(context.runs[0].value, path, progress=progress)


def _write_results(context: AnalysisContext, path: Path, progress: Progress) -> None:
    assert context.analysis
    context.analysis.value.save(path, progress=progress)


def _write_model(context: AnalysisContext, path: Path, progress: Progress) -> None:
    assert context.report
    context.report.value.model.save(path)


# Button label -> (file name, function that writes the file).
ANALYSIS_EXPORTS = {
    "Extended XYZ": ("particles.xyz", _write_particles),
    "LAMMPS dump": ("particles.dump", _write_particles),
    "GIF": ("run.gif", _write_movie),
    "Results (netCDF)": ("results.nc", _write_results),
}
MODEL_EXPORTS = {"Model (netCDF)": ("model.nc", _write_model)}
