"""The tables of docs/past.md, from the shipped test frames. About half a minute.

    python benchmarks/check_past.py

Targets: an accuracy of 0.9 between equilibrated and young frames at N = 10,000, and a 90% interval
that covers 0.85 on unseen active runs. The first is missed: the mean of the two rates is 0.81.
"""

import pandas as pd

from glassexplore.learn.age.activity import load_activity_map
from glassexplore.learn.age.equilibrium import load_fictive_temperature_estimator
from glassexplore.studies.history.evaluation import score_activity, score_equilibrium
from glassexplore.studies.history.regions import score_regions
from glassexplore.studies.history.results import load_shipped_frames


def print_table(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.astype(float).round(3).to_string()}")


if __name__ == "__main__":
    frames, activity = load_shipped_frames(), load_activity_map()
    print_table("Equilibrium", score_equilibrium(load_fictive_temperature_estimator(), frames))
    print_table("Active glasses", score_activity(activity, frames))
    for title, model in (("told", activity), ("taken as passive", activity.disable_activity())):
        by_size = score_activity(model, frames).groupby("n")
        print_table(f"Means over those runs, {title}", by_size.agg(["mean", "sem"]))
    print_table("Local age", score_regions().mean("t_quench").to_dataframe())
