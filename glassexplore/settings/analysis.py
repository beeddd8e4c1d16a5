"""Settings for the analysis of a user's run."""

import param

from glassexplore.settings.base import POSITIVE, Settings


class OptionalMeasureSettings(Settings):
    """Optional measures, which are off by default."""

    dynamics = param.Boolean(
        False, doc="Also write Fs, the overlap, χ4, bond breaking and τα by waiting time."
    )
    order = param.Boolean(
        False, doc="Also write S(k), Voronoi cells, ψ6 and a Kob-Andersen glass's inherent energy."
    )
    wavenumber = param.Number(
        None,
        **POSITIVE,
        label="Wavenumber k",
        doc="Of Fs; by default 2π over the neighbour distance.",
    )


class AnalysisSettings(Settings):
    """The lag and the neighbour distances of the per-particle maps."""

    lag = param.Number(
        None,
        **POSITIVE,
        label="Lag Δt",
        doc="Time between the two frames of a map. By default a frame is compared with the next.",
    )
    from_first = param.Boolean(
        False, label="Compare with the first frame", doc="For log-spaced frames; replaces the lag."
    )
    cutoff = param.Number(
        None,
        **POSITIVE,
        label="Neighbour cutoff",
        doc="Range of a neighbourhood; by default the first minimum of g(r).",
    )
    inner = param.Number(
        None,
        **POSITIVE,
        label="Bond formed under",
        doc="A pair closer than this is bonded; by default 12/13 of the cutoff.",
    )
    outer = param.Number(
        None,
        **POSITIVE,
        label="Bond broken over",
        doc="A pair further than this is not bonded; by default 14/13 of the cutoff.",
    )
