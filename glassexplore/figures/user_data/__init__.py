"""The figures of a user's own runs, for the page Your data and for `glassexplore analyze`."""
