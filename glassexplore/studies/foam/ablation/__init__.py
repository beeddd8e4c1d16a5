"""The foam paper's models, with one feature group added at a time."""
