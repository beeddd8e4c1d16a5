"""Rebuilds the equilibrated liquids in data/glass."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from glassexplore.simulate.glass.liquid import SHIPPED_SEEDS, SHIPPED_SIZES, simulate_liquid
from glassexplore.support.storage import PathLike, save_dataset


def rebuild_shipped_liquids(
    output_directory: PathLike, sizes: Sequence[int] = SHIPPED_SIZES
) -> None:
    """Write liquids_n{n}.nc to `output_directory` for each n of `sizes`, replacing old files."""
    for n in sizes:
        positions = [simulate_liquid(n, seed).positions for seed in SHIPPED_SEEDS]
        data = xr.Dataset(
            {"positions": (("seed", "particle", "axis"), np.array(positions, np.float32))},
            {"seed": list(SHIPPED_SEEDS)},
        )
        save_dataset(data, Path(output_directory) / f"liquids_n{n}.nc", "liquids", overwrite=True)
