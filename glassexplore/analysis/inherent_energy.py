"""Compare the potential energy of a frame with that of its inherent structure."""

import pandas as pd

from glassexplore.features.energy import local_energy
from glassexplore.particles import Frame
from glassexplore.simulate.inherent import inherent_structure
from glassexplore.support.progress import Progress, ignore_progress


def tabulate_energies(frame: Frame, progress: Progress = ignore_progress) -> pd.DataFrame:
    """Return the potential energy per particle of `frame` and of its inherent structure."""
    states = {"frame": frame, "inherent structure": inherent_structure(frame, progress=progress)}
    energies = pd.Series({name: local_energy(state).mean() for name, state in states.items()})
    return energies.to_frame("U/N (ε)").rename_axis("state")
