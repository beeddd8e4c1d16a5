"""Features of the deformation of each disc's neighborhood by a displacement field."""

import numpy as np

from glassexplore.features.foam.shells import (
    INNER_CUTOFF,
    OUTER_CUTOFF,
    Columns,
    Shells,
    average_over_neighbors,
)
from glassexplore.support.jit import kernel


def compute_motion_features(
    shells: Shells, displacements: np.ndarray, detailed: bool = True
) -> Columns:
    """Return features of (N,) complex `displacements`, on log or arcsinh scales."""
    squares, breaking, forming, lost, gained, opening, closing, shear_x, shear_y = (
        _measure_deformation(
            shells.partners, shells.vectors, shells.lengths, shells.sizes, displacements
        )
    )
    d2min = {"D²min": _log(squares)}
    columns = d2min | {"bond breaking": _log(breaking, 0.01), "bond forming": _log(forming, 0.01)}
    if not detailed:
        return columns | average_over_neighbors(shells, d2min)
    contacts = {"contacts lost": _log(lost, 1e-3), "contacts made": _log(gained, 1e-3)}
    averages = average_over_neighbors(shells, d2min | contacts, with_gradient=d2min)
    # Stored models take their columns in this order.
    columns |= {name: values for name, values in averages.items() if name.startswith("D²min")}
    columns |= contacts | averages
    columns |= {"opening": np.arcsinh(50 * opening), "closing": np.arcsinh(50 * closing)}
    columns |= {"shear": _log(shear_x**2 + shear_y**2)}
    columns |= shells.to_mirrored_columns(
        "shear", np.arcsinh(20 * shear_x) + 1j * np.arcsinh(20 * shear_y)
    )
    move = np.arcsinh(3 * displacements.real) + 1j * np.arcsinh(10 * displacements.imag)
    return columns | shells.to_mirrored_columns("move", move)


def compute_softness_features(shells: Shells, displacements: np.ndarray) -> Columns:
    """Return features averaged over the K fields of (K, N) complex `displacements`."""
    squares, breaking, forming = np.mean(
        [
            _measure_deformation(
                shells.partners, shells.vectors, shells.lengths, shells.sizes, field
            )[:3]
            for field in displacements
        ],
        axis=0,
    )
    d2min = {"D²min": _log(squares, 1e-9)}
    bonds = {"bond breaking": _log(breaking, 1e-4), "bond forming": _log(forming, 1e-4)}
    return d2min | bonds | average_over_neighbors(shells, d2min)


def _log(values: np.ndarray, floor: float = 3e-7) -> np.ndarray:
    return np.log10(values + floor)


@kernel
def _measure_deformation(
    partners: np.ndarray,
    vectors: np.ndarray,
    lengths: np.ndarray,
    sizes: np.ndarray,
    displacements: np.ndarray,
) -> np.ndarray:
    """Return (9, N) deformation measures, in the order that `compute_motion_features` unpacks.

    `breaking` and `forming` are the largest progress of any bond towards a neighbor change, which
    is at 1. D²min is regularized, so that it is 0 rather than undefined without neighbors.
    """
    results = np.empty((9, len(displacements)))
    for disc in range(len(displacements)):
        xx, xy, yy, count = 1e-6, 0.0, 1e-6, 0
        by_x = by_y = shear = 0j
        squares = breaking = forming = lost = gained = opening = closing = 0.0
        for rank in range(len(partners)):
            bond, length, size = vectors[rank, disc], lengths[rank, disc], sizes[rank, disc]
            if partners[rank, disc] == disc:
                continue
            change = displacements[partners[rank, disc]] - displacements[disc]
            new_length = np.sqrt((bond + change).real ** 2 + (bond + change).imag ** 2)
            if length < OUTER_CUTOFF:
                xx, xy, yy = xx + bond.real**2, xy + bond.real * bond.imag, yy + bond.imag**2
                by_x, by_y = by_x + change * bond.real, by_y + change * bond.imag
                squares, count = squares + change.real**2 + change.imag**2, count + 1
                elongation = (change * bond.conjugate()).real / length
                shear += bond * bond * (elongation / length**2)
                opening, closing = max(opening, elongation), max(closing, -elongation)
            else:
                forming = max(forming, (length - new_length) / (length - INNER_CUTOFF))
            if length < INNER_CUTOFF:
                breaking = max(breaking, (new_length - length) / (OUTER_CUTOFF - length))
            if length < size:
                lost += max(new_length - size, 0.0)
            else:
                gained += max(size - new_length, 0.0)
        affine = (yy * by_x - 2 * xy * by_y) * by_x.conjugate() + xx * by_y * by_y.conjugate()
        residual = max(squares - affine.real / (xx * yy - xy * xy), 0.0) / max(count, 1)
        measures = (
            residual,
            breaking,
            forming,
            lost,
            gained,
            opening,
            closing,
            shear.real,
            shear.imag,
        )
        for row, value in enumerate(measures):
            results[row, disc] = value
    return results
