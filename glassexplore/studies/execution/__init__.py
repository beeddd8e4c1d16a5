"""Campaign execution: segments, checkpoints and dask clusters."""
