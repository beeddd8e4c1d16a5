"""Relaxation measures: self-correlations, cage-relative motion and bond breaking."""
