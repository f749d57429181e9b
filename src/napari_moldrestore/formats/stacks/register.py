"""Bringing the bands of a folder into register, where a filter wheel or a lens has moved them by whole pixels."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from ...progress import Progress
from .planes import Stack

IN_REGISTER = 1.5
"""Up to this many pixels apart, the bands are left as they are. The model of the damage itself corrects a pixel."""
ONLY_SHIFTED = 0.75
"""A band that a shift by whole pixels brings this near is moved so, and keeps its numbers."""
LEADING_NM = 550
SMALLEST_SIDE = 96


def register_bands(
    stack: Stack, bands: Mapping[str, float], register: bool | Mapping[str, Any], progress: Progress
) -> dict[str, Any]:
    """Move the stack's bands in place: as they are found to lie, or as `register` has recorded. Returns that record."""
    if not register:
        return {}
    size = stack.stored.shape[:2]
    if register is True and min(size) < SMALLEST_SIDE:
        return {}
    names = list(bands)
    if register is True:
        found = _matrices(stack.stored, list(bands.values()), progress)
        register = {names[band]: matrix.tolist() for band, matrix in found.items()}
    moved = {name: np.array(register[name], float).reshape(3, 3) for name in names if name in register}
    for name, matrix in moved.items():
        move_band(stack.stored[..., names.index(name)], matrix, stack.no_data)
    if moved:
        furthest = max(np.linalg.norm(_moves(matrix, size), axis=1).max() for matrix in moved.values())
        stack.notes.append(
            f"{len(moved)} of the bands lay up to {furthest:.0f} pixels out of register, and were moved onto the one "
            f"nearest {LEADING_NM} nm. Their outermost pixels are repeated to fill the edge."
        )
    return {name: matrix.tolist() for name, matrix in moved.items()}


def move_band(plane: np.ndarray, matrix: np.ndarray, no_data: float | None) -> None:
    """In place."""
    size = plane.shape[0], plane.shape[1]
    if np.array_equal(matrix, _whole_shift(matrix[:2, 2])):
        rows, columns = ((np.arange(n) + int(by)).clip(0, n - 1) for n, by in zip(size, matrix[:2, 2], strict=True))
        plane[:] = plane[rows][:, columns]
        return
    from ...alignment import Alignment

    known = plane if no_data is None else np.where(plane == no_data, np.nan, plane)
    warped = Alignment(matrix).warp(known, size, extend=True)
    if plane.dtype.kind != "f":
        warped = np.rint(warped).clip(np.iinfo(plane.dtype).min, np.iinfo(plane.dtype).max)
    plane[:] = warped if no_data is None else np.nan_to_num(warped, nan=no_data)


def _matrices(stored: np.ndarray, nm: Sequence[float], progress: Progress) -> dict[int, np.ndarray]:
    """For the bands that must move. Each is matched to its neighbour, which looks most like it."""
    from ...alignment import align_nearby

    order, size = np.argsort(nm, kind="stable").tolist(), stored.shape[:2]
    leading = int(np.argmin(np.abs(np.sort(nm) - LEADING_NM)))
    matrices = {order[leading]: np.eye(3)}
    for outward in (order[leading:], order[leading::-1]):
        anchor = outward[0]
        for band in outward[1:]:
            progress.update(1, "Checking that the bands are in register")
            if found := align_nearby(stored[..., anchor], stored[..., band]):
                matrices[band], anchor = found.matrix @ matrices[anchor], band
    moves = {band: _moves(matrix, size) for band, matrix in matrices.items()}
    return {
        band: _whole_shift(move.mean(axis=0))
        if np.abs(move - np.rint(move.mean(axis=0))).max() <= ONLY_SHIFTED
        else matrices[band]
        for band, move in moves.items()
        if np.abs(move).max() > IN_REGISTER
    }


def _moves(matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(4, 2): how far it moves four places towards the corners."""
    places = np.array([[*place, 1] for place in product(*(np.array([0.15, 0.85]) * side for side in size))])
    moved = places @ matrix.T
    return moved[:, :2] / moved[:, 2:] - places[:, :2]


def _whole_shift(by: np.ndarray) -> np.ndarray:
    matrix = np.eye(3)
    matrix[:2, 2] = np.rint(by)
    return matrix
