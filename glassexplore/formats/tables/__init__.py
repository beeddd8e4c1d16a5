"""Tables with a row per particle and frame, from trackers, DataFrames and arrays."""
