"""The settings that each tab of the own-data page shows, grouped by heading."""

_READ_GROUPS = {
    "What the file does not say": ["length_unit", "time_unit", "diameters", "potential"],
    "Box": ["periodic", "box", "origin", "closed"],
    "Channel": ["flow", "walls", "obstacle", "drive"],
    "Files and columns": ["several", "dataset", "columns", "ordered", "quasistatic", "flatten"],
}
_MEASURE_GROUPS = {
    "Cutoffs": ["cutoff", "inner", "outer"],
    "Frames compared": ["lag", "from_first"],
}
_GROUPS_BY_VIEW = {
    "Data": _READ_GROUPS,
    "Dynamics": {"Scales": ["wavenumber", "cutoff"], "Frames compared": ["from_first"]},
    "Order": {"Cutoffs": ["cutoff"]},
}
_SPLIT_GROUP = {"Split": ["test_share", "folds", "gap", "seed"]}
_GROUPS_BY_TASK = {
    "plasticity": {"Model": ["task", "estimator", "target", "features", "lag", "cutoff"]}
    | _SPLIT_GROUP,
    "age": {"Model": ["task", "estimator", "edges"]} | _SPLIT_GROUP,
    "shipped": {"Model": ["task", "model", "preset", "target", "fine_tune_on", "lag", "cutoff"]}
    | _SPLIT_GROUP,
    "shipped-age": {"Model": ["task", "t_quench", "active", "fine_tune_on"]},
}

READ_SETTING_NAMES = [name for names in _READ_GROUPS.values() for name in names]


def get_control_groups(view: str, task: str, graph: bool) -> dict[str, list[str]]:
    """Return the setting names of `view` by heading. A `graph` network has no "features"."""
    groups = {**_GROUPS_BY_VIEW, "Learn": _GROUPS_BY_TASK[task]}.get(view, _MEASURE_GROUPS)
    unused = ["features"] if graph else []
    return {title: [n for n in names if n not in unused] for title, names in groups.items()}
