"""The checkpoint files of one unfinished run."""

import glob
from pathlib import Path

import numpy as np
import xarray as xr

from glassexplore.support.storage import load_dataset, save_dataset

# A variable whose first dimension has this suffix only grows: its existing rows never change.
ROW_SUFFIX = "_row"
MAX_ROW_BYTES = 8_000_000  # above this size, rows move from the main file to a part file


class Checkpoint:
    """NAME.checkpoint, and immutable part files NAME.checkpoint.K with the older rows.

    The parts keep the cost of `save` constant, however long the record grows.
    """

    def __init__(self, result_path: Path, kind: str) -> None:
        self.path, self._kind = result_path.with_suffix(".checkpoint"), kind
        self._part_count = 0
        self._row_offsets: dict[str, int] = {}  # number of rows in the parts, by dimension

    def load(self) -> xr.Dataset | None:
        """The record last saved, if any. Call this before the first `save`."""
        if not self.path.exists():
            return None
        record = load_dataset(self.path, self._kind)
        self._part_count = record.attrs.pop("part_count", 0)
        parts = [load_dataset(self._get_part_path(k), self._kind) for k in range(self._part_count)]
        variables = {}
        for name in _list_row_variables(record):
            values = np.concatenate([part[name].values for part in (*parts, record)])
            variables[name] = record[name].dims, values
            self._row_offsets[str(record[name].dims[0])] = len(values) - len(record[name])
        return record.drop_vars(list(variables)).assign(variables)

    def save(self, record: xr.Dataset) -> None:
        rows = self._drop_saved_rows(record)[_list_row_variables(record)].drop_attrs()
        if rows.nbytes > MAX_ROW_BYTES:
            save_dataset(rows, self._get_part_path(self._part_count), self._kind, overwrite=True)
            self._part_count += 1
            dimensions = {str(variable.dims[0]) for variable in rows.values()}
            self._row_offsets = {name: record.sizes[name] for name in dimensions}
        remainder = self._drop_saved_rows(record).assign_attrs(part_count=self._part_count)
        save_dataset(remainder, self.path, self._kind, overwrite=True)

    def delete(self) -> None:
        """Delete the main file last, so that its absence implies that no part remains."""
        for path in self.path.parent.glob(f"{glob.escape(self.path.name)}.*"):
            if path.suffix[1:].isdigit():
                path.unlink()
        self.path.unlink(missing_ok=True)

    def _drop_saved_rows(self, record: xr.Dataset) -> xr.Dataset:
        return record.isel({name: slice(start, None) for name, start in self._row_offsets.items()})

    def _get_part_path(self, index: int) -> Path:
        return self.path.with_name(f"{self.path.name}.{index}")


def _list_row_variables(record: xr.Dataset) -> list[str]:
    return [
        str(name)
        for name, variable in record.items()
        if variable.dims and str(variable.dims[0]).endswith(ROW_SUFFIX)
    ]
