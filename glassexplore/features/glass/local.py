"""The age features of a Kob-Andersen glass, particle by particle."""

import pandas as pd

from glassexplore.features.glass.ageing import MINIMIZED_FEATURES, minimize_in_stages
from glassexplore.mechanics.kob_andersen import compute_particle_pair_terms
from glassexplore.particles import Frame


def compute_local_age_features(frame: Frame) -> pd.DataFrame:
    """Return a row per particle: its terms of `MINIMIZED_FEATURES`, and whether it is a B."""
    terms = compute_particle_pair_terms(minimize_in_stages(frame)[-1]).reshape(len(frame), -1)
    return pd.DataFrame(terms, columns=MINIMIZED_FEATURES).assign(B=frame.species)
