"""Renders plots and tables to bytes, and saves them as files."""

import io
import threading
from pathlib import Path
from typing import Any

import holoviews as hv
import pandas as pd

from glassexplore.plots.export.tables import extract_table, flatten_index
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike, write_file_atomically

FIGURE_FORMATS = ("svg", "pdf", "png")

_RC_PARAMS = {
    "svg.fonttype": "none",  # text stays text
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "legend.fontsize": 8,
}
_RENDER_LOCK = threading.Lock()  # matplotlib's settings are global


def save_figure(
    plot: hv.core.Dimensioned | pd.DataFrame, path: PathLike, *, overwrite: bool = False
) -> None:
    """Write `plot` in the format that the suffix of `path` names; .csv gives its numbers.

    `plot` is a HoloViews element, overlay or layout, or for .csv also a DataFrame. In .svg and
    .pdf, text stays text. No browser is needed.

    Units: a panel is about 4.8 inches wide, with 9-point text. A .png has 300 dots per inch.

    Limits: it draws the kinds of plot that glassexplore makes, such as curves, points, bars and
    discs. A file is replaced only with `overwrite`.

    >>> import holoviews as hv
    >>> gx.save_figure(hv.Curve([(0, 1), (1, 4)], "t", "msd"), "curve.csv")
    >>> np.loadtxt("curve.csv", delimiter=",", skiprows=1).tolist()
    [[0.0, 1.0], [1.0, 4.0]]
    """
    content = render_figure(plot, Path(path).suffix[1:].lower())
    with write_file_atomically(path, overwrite=overwrite) as staging_path:
        staging_path.write_bytes(content)


def render_figure(plot: hv.core.Dimensioned | pd.DataFrame, format: str, dpi: int = 300) -> bytes:
    """Return the content of an "svg", "pdf", "png" or "csv" file of `plot`."""
    if format == "csv":
        return _encode_csv(plot if isinstance(plot, pd.DataFrame) else extract_table(plot))
    if format not in FIGURE_FORMATS:
        raise InputError(f"The file format must be svg, pdf, png or csv, got {format!r}.")
    if isinstance(plot, pd.DataFrame):
        raise InputError(f"The file format of a table must be csv, got {format!r}.")
    import matplotlib

    from glassexplore.plots.export.matplotlib_renderer import to_matplotlib_figure

    content = io.BytesIO()
    with _RENDER_LOCK, matplotlib.rc_context(_RC_PARAMS):  # type: ignore[arg-type]
        to_matplotlib_figure(plot).savefig(content, format=format, dpi=dpi, bbox_inches="tight")
    return content.getvalue()


def _encode_csv(table: pd.DataFrame) -> bytes:
    """Encode `table` as CSV, with text escaped that a spreadsheet would run as a formula."""
    table = flatten_index(table).rename(columns=_escape_formula)
    for k, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            table.isetitem(k, table.iloc[:, k].map(_escape_formula))
    return table.to_csv(index=False, lineterminator="\n").encode()


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
