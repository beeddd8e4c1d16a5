"""Readers and writers: files to trajectories and back."""

from glassexplore.formats.reading import read
from glassexplore.formats.writing import write

__all__ = ["read", "write"]
