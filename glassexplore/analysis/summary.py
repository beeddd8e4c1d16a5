"""A table of what was read from a user's runs."""

import pandas as pd

from glassexplore.particles import Trajectory


def summarize_runs(run: Trajectory, *others: Trajectory) -> pd.DataFrame:
    """`run.describe()` as a table, with the names, lengths and damage of the `others`.

    Units: each row states its own.

    Limits: the values are text for display, and their wording may change.

    >>> run = gx.Trajectory.of([gx.Frame([[1, 1], [3, 2]], gx.Box((4, 4)))])
    >>> "more runs" in gx.summarize_runs(run, run).index
    True
    """
    rows = run.describe()
    if others:
        names = ", ".join(f"{other.source.name} ({len(other):,} frames)" for other in others)
        rows.append(("more runs", f"{names}; these are used for learning"))
        rows += [("damage", text) for other in others for text in other.source.damage]
    return pd.DataFrame(rows, columns=["what", "found"]).set_index("what")
