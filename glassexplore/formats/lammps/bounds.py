"""Conversion of a dump's bounds, which should enclose the tilted box, to a cell."""

import numpy as np

from glassexplore.formats.scan import Cell, RawFrame, Scan

_MIN_PARTICLE_COUNT = 20  # fewer do not show the width of the box


def make_cell_from_bounds(
    bounds: list[list[float]], tilts: list[float], periodic: tuple[bool, ...]
) -> Cell:
    """Return the cell within the (3, 2) `bounds`, for the `tilts` xy, xz and yz."""
    (x0, x1), (y0, y1), (z0, z1), (xy, xz, yz) = *bounds, tilts
    lx, ly = x1 - x0 - abs(xy) - abs(xz), y1 - y0 - abs(yz)
    origin = np.array([x0 - min(0, xy) - min(0, xz), y0 - min(0, yz), z0])
    return Cell(np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, z1 - z0]]), origin, periodic)


def correct_bounds(scan: Scan) -> None:
    """Widen the cells of a dump whose writer left the tilt out of the bounds."""
    cells = [entry.cell for entry in scan.entries if entry.cell]
    edges = np.array([cell.edges for cell in cells])
    tilts = np.tril(edges, -1)
    origin_shifts, overhang = tilts.clip(max=0).sum(axis=1), np.abs(tilts).sum(axis=1)
    if not overhang.any() or np.triu(edges, 1).any():
        return
    lengths = edges.diagonal(axis1=1, axis2=2)
    change = np.ptp(overhang, axis=0)
    has_constant_bounds = (np.ptp(lengths + overhang, axis=0) < 1e-3 * change) & (
        change > 1e-5 * lengths[0]
    )
    is_degenerate = (lengths <= 0) & (overhang > 0)
    most_tilted = scan.entries[overhang[:, 0].argmax()]
    if has_constant_bounds.any() or is_degenerate.any() or _exceeds_cell(most_tilted.load()):
        for cell, origin_shift, extra_lengths in zip(cells, origin_shifts, overhang, strict=True):
            cell.edges, cell.origin = (
                cell.edges + np.diag(extra_lengths),
                cell.origin + origin_shift,
            )
        scan.notes.append("The bounds leave out the tilt, unlike LAMMPS's: they are the box's own.")


def _exceeds_cell(raw_frame: RawFrame) -> bool:
    """Return whether wrapped particles are too wide for their cell, but fit the bounds."""
    cell = raw_frame.cell
    if (
        not cell
        or cell.origin is None
        or raw_frame.unwrapped
        or len(raw_frame) < _MIN_PARTICLE_COUNT
    ):
        return False
    (lx, _), (tilt, ly) = cell.edges[:2, :2]
    if not (tilt and ly > 0):
        return False
    x, y = (raw_frame.get_positions("xy") - cell.origin[:2] - (min(0, tilt), 0)).T
    unsheared_x, spacing = x - tilt * y / ly, np.sqrt(lx * ly / len(raw_frame))
    return any(
        min(np.ptp(values), np.ptp(unsheared_x)) > lx + spacing / 2
        and -1e-3 * spacing <= values.min() <= values.max() <= lx + abs(tilt) + 1e-3 * spacing
        for values in (unsheared_x, x)  # wrapped into the tilted box, or into a rectangle
    )
